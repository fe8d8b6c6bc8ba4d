"""Reads the CSV files of AWS DMS: full loads and changes, with or without a header."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from kds_platform.cdc.coordinates import FULL_LOAD_NAME
from kds_platform.cdc.declaration import Declaration
from kds_platform.cdc.reading.csv_rows import first_record, records, rows_of
from kds_platform.cdc.reading.engine import Engine
from kds_platform.cdc.reading.reader import Blocks
from kds_platform.cdc.reading.report import FileReport, UnreadableError

_OP, _SEQUENCE = "op", "ar_h_change_seq"


@dataclass(frozen=True)
class DmsReader:
    declaration: Declaration
    max_text_bytes: int | None
    earlier_layouts: Collection[list[str]]  # `dms_columns` as it was before columns were appended to it.

    def pieces(self, report: FileReport, blocks: Blocks) -> Iterator[pa.Table]:
        names: list[str] = []
        for first_line, block in records(blocks):
            has_header = False
            if not names:
                if not (first := first_record(block, first_line)):
                    continue
                names, has_header = self._layout(report.name, first)
                self._note_columns(report, names)
            rows = rows_of(block, first_line, len(names), self.declaration.settings.dms_null)
            if has_header:
                rows = rows[pc.index(pc.greater(rows["width"], 0), True).as_py() + 1 :]
            yield self._cells(report.name, rows, names)

    def no_rows(self) -> pa.Table:
        return self._cells("", pa.schema({"line": pa.int64(), "width": pa.int64()}).empty_table(), [])

    def typed(self, engine: Engine, chunk: pa.Table, reports: Mapping[int, FileReport]) -> pa.Table:
        return engine.transform(
            "cdc/reading/dms", chunk, declaration=self.declaration, max_text_bytes=self.max_text_bytes
        )

    def _layout(self, file_name: str, first: list[str]) -> tuple[list[str], bool]:
        """The name of each field, and whether the first record is the header that gave them."""
        header = [name.strip() for name in first]
        listed = self.declaration.settings.dms_columns
        if self._is_header([name.lower() for name in header]):
            return header, True
        if not listed:
            raise UnreadableError(
                1,
                "the first line is not a comma-separated header that names the key; "
                "if the file has no header, list its columns in the entity's dms_columns",
                self.declaration.key[0].name,
            )
        is_full_load = bool(FULL_LOAD_NAME.match(file_name))
        layouts = []
        for names in (listed, *self.earlier_layouts):
            without_op = [name for name in names if name.lower() != _OP]
            with_op = names if len(without_op) < len(names) else [_OP, *names]
            at = [name.lower() for name in with_op].index(_OP)
            has_op = first[at : at + 1] in (["I"], ["U"], ["D"])
            if len(first) == len(with_op) and has_op:
                return with_op, False
            # A change whose last field is missing must not pass for a row of a full load.
            if len(first) == len(without_op) and (is_full_load or not has_op):
                return without_op, False
            layouts.append(without_op if is_full_load and not has_op else with_op)
        return layouts[0], False

    def _is_header(self, fields: list[str]) -> bool:
        """Where files may lack a header, a row must not pass for one because a value is the key's name."""
        settings = self.declaration.settings
        known = {name.lower() for name in (*settings.columns, *settings.dms_columns, _OP, _SEQUENCE)}
        is_mostly_names = 2 * sum(field in known for field in fields) > len(fields)
        return all(name.lower() in fields for name in settings.key) and (is_mostly_names or not settings.dms_columns)

    def _note_columns(self, report: FileReport, names: list[str]) -> None:
        declared = {column.name.lower(): column.name for column in self.declaration.columns}
        report.source_columns.update(name for name in names if name.lower() not in {_OP, _SEQUENCE, ""} - set(declared))
        report.shadowed_columns.update(name for name in names if name != declared.get(name.lower()) in names)

    def _cells(self, file_name: str, rows: pa.Table, names: list[str]) -> pa.Table:
        def field(wanted: str) -> pa.ChunkedArray | None:
            places = [at for at, name in enumerate(names) if name == wanted]
            places = places or [at for at, name in enumerate(names) if name.lower() == wanted.lower()]
            if len(places) > 1:
                raise UnreadableError(1, "the column is given more than once", wanted)
            return rows[str(places[0])] if places else None

        def or_null(values: pa.ChunkedArray | None) -> pa.ChunkedArray:
            return pa.nulls(len(rows), pa.string()) if values is None else values

        op = field("Op")
        is_full_load = op is None or bool(FULL_LOAD_NAME.match(file_name))
        return pa.table(
            {
                "line": rows["line"],
                "width": rows["width"],
                "full_width": pa.repeat(len(names), len(rows)),
                "is_full_load": pa.repeat(is_full_load, len(rows)),
                "has_op": pa.repeat(op is not None, len(rows)),
                "op": or_null(op),
                "has_sequence": pa.repeat(field(_SEQUENCE) is not None, len(rows)),
                "sequence": or_null(field(_SEQUENCE)),
            }
            | {f"text_{at}": or_null(field(column.name)) for at, column in enumerate(self.declaration.columns)}
        )
