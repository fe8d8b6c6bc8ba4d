"""What every reader gives, and the steps that they share: trimming, numbering rows, and the row limit."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from kds_platform.adjustments.columns import NAMES
from kds_platform.adjustments.reading.headers import Header
from kds_platform.adjustments.reading.refusals import MAX_UNPACK_RATIO, empty_file, huge_cell, too_many_rows

BLANKS = " \t\r\n\v\f\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
_MAX_EMPTY_ROWS = 2_000_000  # More than a spreadsheet has.
_MAX_CELL_BYTES = 1_000_000
_ALWAYS_UNPACKED_BYTES = 250_000_000
_DIGITS_IN_A_DOUBLE = 15

SCHEMA = pa.schema([("row_id", pa.int64()), *((name, pa.string()) for name in NAMES), ("amount_is_number", pa.bool_())])


@dataclass(frozen=True)
class ReadOptions:
    max_rows: int
    max_bytes: int
    encoding: str = "utf-8"
    sheet: str | None = None

    @property
    def max_unpacked_bytes(self) -> int:
        return 10 * self.max_bytes

    def unpacked_limit(self, packed: Path) -> int:
        """Rows, however alike, never pack as well as mere padding, which is refused before it fills a disk."""
        return min(self.max_unpacked_bytes, max(_ALWAYS_UNPACKED_BYTES, MAX_UNPACK_RATIO * packed.stat().st_size))


@dataclass(frozen=True)
class Cells:
    table: pa.Table  # As `SCHEMA`, in file order, less empty rows. A blank cell is null.
    ignored_columns: list[str]
    sheet: str | None = None
    has_semicolons: bool = False


@dataclass(frozen=True)
class Block:
    """Consecutive rows below the header, as text."""

    columns: dict[str, pa.Array]
    amount_is_number: pa.Array | bool = False

    def __len__(self) -> int:
        return len(self.columns["amount"])


def collect(blocks: Iterable[Block], header: Header, max_rows: int) -> pa.Table:
    """One block is tidied while the next is read. Reading stops as soon as there are too many rows."""
    tidied: list[pa.RecordBatch] = []
    waiting: deque[Future[pa.RecordBatch]] = deque()
    seen = kept = 0

    def take(down_to: int) -> None:
        nonlocal kept
        while len(waiting) > down_to:
            tidied.append(waiting.popleft().result())
            kept += len(tidied[-1])
        if kept > max_rows or seen > max_rows + _MAX_EMPTY_ROWS:
            raise too_many_rows(max_rows)

    with ThreadPoolExecutor(2) as pool:
        for block in blocks:
            waiting.append(pool.submit(_tidy, block, header.row_id + 1 + seen))
            seen += len(block)
            take(down_to=2)
        take(down_to=0)
    if not kept:
        raise empty_file()
    return pa.Table.from_batches([batch for batch in tidied if len(batch)], SCHEMA)


def _tidy(block: Block, first_row_id: int) -> pa.RecordBatch:
    size = len(block)
    columns = [trimmed(block.columns[n]) if n in block.columns else pa.nulls(size, pa.string()) for n in NAMES]
    for column in (each for each in columns if each.nbytes > _MAX_CELL_BYTES):
        is_huge = pc.greater(pc.binary_length(column), _MAX_CELL_BYTES)
        if is_huge.true_count:
            raise huge_cell(first_row_id + pc.index(is_huge, True).as_py(), _MAX_CELL_BYTES)
    is_number = block.amount_is_number
    is_number = pa.repeat(is_number, size) if isinstance(is_number, bool) else is_number
    if "rounded_amount" in block.columns:  # In a result, an amount that was rounded is one that the platform spelt.
        has_point = pc.match_substring_regex(columns[NAMES.index("amount")], r"^-?\d+\.\d+$").fill_null(False)
        is_number = pc.or_(is_number, pc.and_(has_point, trimmed(block.columns["rounded_amount"]).is_valid()))
    batch = pa.record_batch([pa.arange(first_row_id, first_row_id + size), *columns, is_number], schema=SCHEMA)
    if any(column.null_count == 0 for column in columns):
        return batch
    return batch.filter(reduce(pc.or_, map(pc.is_valid, columns)))


def trimmed(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim(text, BLANKS)
    is_blank = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(is_blank, None, text) if is_blank.true_count else text


def number_text(numbers: pa.Array) -> pa.Array:
    """Plain digits. A double keeps the 15 that a spreadsheet shows, as the rest is noise from binary fractions."""
    is_float = pa.types.is_floating(numbers.type)
    if is_float:
        numbers = pc.if_else(pc.is_nan(numbers), None, numbers)
    text = numbers.cast(pa.string())
    is_odd = pc.match_substring_regex(text, "[eE]")
    if is_float:
        is_odd = pc.or_(is_odd, pc.greater(pc.binary_length(text), _DIGITS_IN_A_DOUBLE + 1))
    is_odd = is_odd.fill_null(False)
    spelled = [_plain_digits(each, is_float) for each in text.filter(is_odd).to_pylist()]
    return pc.replace_with_mask(text, is_odd, pa.array(spelled, pa.string()))


def _plain_digits(text: str, is_float: bool) -> str:
    is_noisy = is_float and not float(text).is_integer()
    return f"{Decimal(f'{float(text):.{_DIGITS_IN_A_DOUBLE}g}' if is_noisy else text):f}"
