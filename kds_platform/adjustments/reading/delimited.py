"""Reads text separated by commas, semicolons or tabs.

Arrow reads a file whose rows all have the header's width, and plain quotes. Any other goes to Python's slower reader,
which can pad a short row and name the line of a fault. Both count empty lines as rows, as a spreadsheet does.
"""

import codecs
import csv
import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from kds_platform.adjustments.columns import REQUIRED
from kds_platform.adjustments.reading.cells import BLANKS, Block, Cells, ReadOptions, collect
from kds_platform.adjustments.reading.headers import Header, is_adjustment, likeliest_header
from kds_platform.adjustments.reading.refusals import FileError, empty_file, wrong_type

MAX_LINE_LENGTH = 1_000_000
_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab"}
_SAMPLE_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 22
_BLOCK_ROWS = 10_000


@dataclass
class _Text:
    """One pass over a UTF-8 file."""

    file: Path
    delimiter: str
    strict_from: int | None = None  # A byte offset. The lines before it are then read as empty.
    bytes_read: int = 0
    line: int = 0  # Where the latest record starts.
    spans_lines: bool = False

    def records(self) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
        lines = self._lines()
        if (start := self.strict_from) is not None:
            # Blanks after a closing quote do no harm.
            blanks = re.sub(rf"[{self.delimiter}\r\n]", "", BLANKS)
            closing = re.compile(rf'"[{blanks}]+(?=[{self.delimiter}\r\n]|$)')
            lines = (closing.sub('"', line) if self.bytes_read > start else "\n" for line in lines)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=start is not None)
        self.line = 1
        try:
            for record in reader:
                self.spans_lines |= reader.line_num > self.line
                yield record
                self.line = reader.line_num + 1
        except csv.Error:
            raise _unreadable(
                self.line,
                'opens a quote (") that is not closed at the end of its cell: '
                'text that starts with a quote is written as in """Abbey Road"" reissue"',
            ) from None

    def _lines(self) -> Iterator[str]:
        with self.file.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_LENGTH + 1), ""), 1):
                if len(line) > MAX_LINE_LENGTH:
                    raise _unreadable(number, f"is over {MAX_LINE_LENGTH:,} characters long")
                try:
                    self.bytes_read += len(line.encode())
                except UnicodeEncodeError:
                    raise _undecodable(f"Line {number:,}", "UTF-8") from None
                yield line.removeprefix("\ufeff") if number == 1 else line


def read_delimited(file: Path, options: ReadOptions, scratch: Path) -> Cells:
    if codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
        file = _in_utf8(file, options.encoding, scratch / "utf-8")
    with file.open("rb") as stream:
        start = stream.read(_SAMPLE_BYTES).removeprefix(codecs.BOM_UTF8)
    header, text = _find_header(file, start)
    positions, rows_start = header.positions(), text.bytes_read
    unseen_rows = 1 if start.lower().startswith(b"sep=") else 0  # Excel obeys such a line, and does not show it.
    numbered = replace(header, row_id=header.row_id - unseen_rows)
    with ThreadPoolExecutor(1) as beside:
        has_plain_quotes = beside.submit(_has_plain_quotes, file, rows_start, text.delimiter)
        try:
            table = collect(_even_blocks(text, len(header.cells), positions), numbered, options.max_rows)
        except pa.ArrowInvalid:
            table = None
    if table is None or not has_plain_quotes.result():
        text = _Text(file, text.delimiter)
        table = collect(_uneven_blocks(text, header, positions), numbered, options.max_rows)
    # A quote that is not closed swallows the rows after it, and one that is closed early is dropped from its text.
    if text.spans_lines or not has_plain_quotes.result():
        _refuse_swallowed_rows(_Text(file, text.delimiter, strict_from=rows_start), positions)
    return Cells(table, header.ignored, has_semicolons=text.delimiter == ";")


def _find_header(file: Path, start: bytes) -> tuple[Header, _Text]:
    """The delimiter is the one that gives the best header."""
    if not start.strip(b" \t\r\n,;") and len(start) < _SAMPLE_BYTES - len(codecs.BOM_UTF8):
        raise empty_file()
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _undecodable("The file", "UTF-8")
    if b"\0" in start[:100]:
        raise wrong_type("neither a workbook, Parquet nor UTF-8 text (for other text, give --encoding)")
    found = []
    for delimiter in _DELIMITERS:
        text = _Text(file, delimiter)
        found.append((likeliest_header(text.records()), text))
        if not found[-1][0].missing:
            break
    header, text = min(found, key=lambda each: len(each[0].missing))
    if header.missing and start.lstrip().startswith((b"<", b"{", b"[")):
        raise wrong_type("HTML, XML or JSON")
    return header, text


def _even_blocks(text: _Text, width: int, positions: dict[str, int]) -> Iterator[Block]:
    names = [str(position) for position in range(width)]
    with pa.OSFile(os.fsencode(text.file)) as stream:
        stream.seek(text.bytes_read)
        for batch in arrow_csv.open_csv(
            stream,
            arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(delimiter=text.delimiter, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        ):
            text.spans_lines = text.spans_lines or any(map(_has_line_break, batch.columns))
            yield Block({name: batch.column(position) for name, position in positions.items()})


def _has_line_break(column: pa.Array) -> bool:
    content = bytes(column.buffers()[2] or b"")
    return b"\n" in content or b"\r" in content


def _uneven_blocks(text: _Text, header: Header, positions: dict[str, int]) -> Iterator[Block]:
    rows = _padded(text, header)
    while block := list(islice(rows, _BLOCK_ROWS)):
        columns = list(zip(*block, strict=True))
        yield Block({name: pa.array(columns[position], pa.string()) for name, position in positions.items()})


def _padded(text: _Text, header: Header) -> Iterator[list[str]]:
    width = len(header.cells)
    for record in islice(text.records(), header.row_id, None):
        # Even an empty cell too many may mean that the others have shifted.
        if len(record) > width and "".join(record).strip():
            raise _unreadable(
                text.line,
                f"has {len(record)} cells, and the header has {width}: "
                f'text that holds a {_DELIMITERS[text.delimiter]} needs quotes (") around it'
                + ("" if record[-1].strip() else f", and no {_DELIMITERS[text.delimiter]} may follow the last column"),
            )
        yield record[:width] + [""] * (width - len(record))


def _refuse_swallowed_rows(text: _Text, positions: dict[str, int]) -> None:
    """Two stray quotes, such as ditto marks, make one well-formed cell of the rows between them."""
    for record in text.records():
        if not text.spans_lines:
            continue
        text.spans_lines = False
        holds_a_row = any(cell.count(text.delimiter) >= len(REQUIRED) - 1 for cell in record)
        later_lines = text.delimiter.join(record).splitlines()[1:]
        if holds_a_row and any(is_adjustment(line.split(text.delimiter), positions) for line in later_lines):
            raise _unreadable(text.line, 'opens a quote (") that takes the next rows into its cell')


def _has_plain_quotes(file: Path, start: int, delimiter: str) -> bool:
    """Whether from this byte on, each quote either encloses a whole cell or follows other text in an unquoted one."""
    edge = rf"{delimiter}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"| *[^ "{edge}][^{edge}]*|) *'
    with pa.memory_map(os.fsencode(file)) as mapped:
        content = mapped.read_buffer()
        ends = pa.array([start, content.size], pa.int64()).buffers()[1]
        rows = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, content])
        return bool(pc.match_substring_regex(rows, rf"^(?:{cell}[{edge}])*{cell}$")[0].as_py())


def _in_utf8(file: Path, encoding: str, target: Path) -> Path:
    with file.open("rb") as stream:
        if stream.read(3) == codecs.BOM_UTF8:
            raise FileError(
                "FILE_PARSING_ERROR", f"The file is marked as UTF-8 text, not {encoding}. Give --encoding utf-8."
            )
    try:
        with file.open(encoding=encoding, newline="") as source, target.open("w", encoding="utf-8", newline="") as copy:
            shutil.copyfileobj(source, copy)
    except UnicodeError:
        raise _undecodable("The file", encoding) from None
    return target


def _unreadable(line: int, fault: str) -> FileError:
    return FileError("FILE_PARSING_ERROR", f"Line {line:,} {fault}. Mend that line, or save the file as .xlsx.")


def _undecodable(where: str, encoding: str) -> FileError:
    return FileError(
        "FILE_PARSING_ERROR",
        f"{where} is not {encoding} text. Save the file as CSV UTF-8, or name its encoding with --encoding (or the "
        "setting adjustments.encoding): cp1252 for Excel's plain CSV in the West, utf-16 for its Unicode Text.",
    )
