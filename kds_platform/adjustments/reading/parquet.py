"""Reads a Parquet file. Its rows are numbered as they would be under a header in a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from kds_platform.adjustments.reading.cells import Block, Cells, ReadOptions, collect, number_text
from kds_platform.adjustments.reading.headers import Header
from kds_platform.adjustments.reading.refusals import FileError, damaged, too_large_unpacked


def read_parquet(file: Path, options: ReadOptions) -> Cells:
    with file.open("rb") as stream:
        try:
            header = Header(1, ParquetFile(stream).schema_arrow.names)
            sources = {name: str(header.cells[position]) for name, position in header.positions().items()}
            # As dictionaries, one long text that is repeated a million times can be measured before it is spelled out.
            parquet = ParquetFile(stream, read_dictionary=list(sources.values()))
            blocks = _blocks(parquet, sources, options.max_unpacked_bytes)
            return Cells(collect(blocks, header, options.max_rows), header.ignored)
        except (pa.ArrowException, OSError, KeyError, UnicodeDecodeError):
            raise damaged("Parquet file") from None


def _blocks(parquet: ParquetFile, sources: dict[str, str], limit: int) -> Iterator[Block]:
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    if sum(group.total_byte_size for group in groups) > limit:
        raise too_large_unpacked(limit)
    size = 0
    for batch in parquet.iter_batches(columns=list(sources.values())):
        size += sum(map(_unpacked_size, batch.columns))
        if size > limit:
            raise too_large_unpacked(limit)
        columns = {name: as_text(batch[source], source) for name, source in sources.items()}
        yield Block(columns, _is_number(batch[sources["amount"]].type))


def _unpacked_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
    return int(column.nbytes)


def as_text(column: pa.Array, header: str) -> pa.Array:
    try:
        return number_text(column) if _is_number(column.type) else column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise FileError(
            "FILE_PARSING_ERROR", f"The column {header} holds {column.type}. Export it as UTF-8 text or as numbers."
        ) from None


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))
