"""Reads Debezium's JSON Lines: finds how a chunk's columns are spelt and encoded, and then a query types it.

A connector gives every event the same members. So a guess at their shape is tried first, by a cast that fails on any
line with a member more or less. Only a chunk that fails it is surveyed line by line, which parses it once more.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from kds_platform.cdc.declaration import Column, Declaration
from kds_platform.cdc.events import unavailable_mark
from kds_platform.cdc.reading import shapes
from kds_platform.cdc.reading.content import is_blank_text
from kds_platform.cdc.reading.encodings import encodings_of
from kds_platform.cdc.reading.engine import Engine
from kds_platform.cdc.reading.reader import Blocks
from kds_platform.cdc.reading.repeated_schemas import RepeatedSchemas
from kds_platform.cdc.reading.report import FileReport
from kds_platform.cdc.reading.shape_guess import ShapeGuess
from kds_platform.errors import PermanentError
from kds_platform.warehouse.interface import Row

_MAX_SPELLINGS = 8
Spellings = dict[Column, list[str]]


@dataclass(frozen=True)
class DebeziumReader:
    declaration: Declaration
    max_text_bytes: int | None
    _schemas: RepeatedSchemas = field(default_factory=RepeatedSchemas)
    _guess: ShapeGuess = field(default_factory=ShapeGuess)

    def pieces(self, report: FileReport, blocks: Blocks) -> Iterator[pa.Table]:
        for first_line, _, lines in blocks:
            numbers = pa.arange(first_line, first_line + len(lines))
            rows = pa.table({"line": numbers, "text": self._schemas.shortened(lines)})
            blank = is_blank_text(lines)
            report.blank_lines += blank.true_count
            yield rows.filter(pc.invert(blank)) if blank.true_count else rows

    def no_rows(self) -> pa.Table:
        return pa.schema({"line": pa.int64(), "text": pa.string()}).empty_table()

    def typed(self, engine: Engine, chunk: pa.Table, reports: Mapping[int, FileReport]) -> pa.Table:
        # The same bytes under the type that a cast needs, which DuckDB would parse them to give.
        chunk = chunk.append_column("document", chunk["text"].cast(pa.json_()))
        for seen in self._guess.shapes_for(chunk["text"]):
            with suppress(PermanentError):
                if (events := self._typed_if_uniform(engine, chunk, seen, reports)) is not None:
                    self._guess.note_fit(seen)
                    return events
        survey = engine.summarize("cdc/reading/debezium_survey", chunk)
        unlike_lines = pa.array({line for *_, line in survey}, pa.int64())
        self._guess.note_misfit(chunk["text"].filter(pc.is_in(chunk["line"], unlike_lines)))
        spellings, is_wrapped = self._spellings(survey, reports)
        return self._typed(engine, chunk, spellings, is_wrapped, seen=None)

    def _typed_if_uniform(
        self, engine: Engine, chunk: pa.Table, seen: shapes.Shape, reports: Mapping[int, FileReport]
    ) -> pa.Table | None:
        names = shapes.row_names(seen, ["before", "after"])
        by_lower_case = {name.lower(): name for name in names}
        is_wrapped = "payload" in seen
        if len(by_lower_case) < len(names) or (is_wrapped and seen.keys() & {"before", "after"}):
            return None
        spellings = {each: [by_lower_case.get(each.name.lower(), each.name)] for each in self.declaration.columns}
        events = self._typed(engine, chunk, spellings, is_wrapped, seen)
        source_columns = shapes.row_names(seen, ["after"])
        for file in pc.unique(events["_etl_file"].filter(events["_etl_has_row"])).to_pylist():
            reports[file].source_columns.update(source_columns)
        return events

    def _typed(
        self, engine: Engine, chunk: pa.Table, spellings: Spellings, is_wrapped: bool, seen: shapes.Shape | None
    ) -> pa.Table:
        schemas = sorted(engine.summarize("cdc/reading/debezium_schemas", chunk)) if is_wrapped else []
        encodings = encodings_of(self.declaration, {digest: self._schemas.fields(text) for digest, text in schemas})

        def read(*, keeps_digits: bool) -> pa.Table:
            # Text comes quicker than JSON, but does not say whether it stood in quotes.
            as_json = {
                column
                for column, own in encodings.items()
                if keeps_digits or own.may_be_base64 or column.kind in ("decimal", "date", "timestamp", "json")
            }
            wanted = shapes.wanted_shapes(self.declaration, spellings, as_json, is_wrapped)
            whole = None if seen is None or keeps_digits else shapes.whole_shape(seen, wanted[0])
            return engine.transform(
                "cdc/reading/debezium",
                chunk,
                declaration=self.declaration,
                max_text_bytes=self.max_text_bytes,
                structures=list(map(json.dumps, wanted)),
                whole_type=whole and shapes.struct_type(whole),
                has_member=lambda path: whole is None or shapes.has_member(whole, path),
                spellings=spellings,
                envelopes=[[], ["payload"]] if is_wrapped else [[]],
                source_fields=shapes.SOURCE_FIELDS.split(),
                encodings=encodings,
                as_json=as_json,
                keeps_digits=keeps_digits,
                unavailable_mark=unavailable_mark,
            )

        events = read(keeps_digits=False)
        return read(keeps_digits=True) if pc.any(events["_etl_may_be_rounded"]).as_py() else events

    def _spellings(self, survey: list[Row], reports: Mapping[int, FileReport]) -> tuple[Spellings, bool]:
        """Each column's spellings, the declared one first, and whether any event lies under `payload`."""
        by_name = {column.name.lower(): column for column in self.declaration.columns}
        spellings = {column: [column.name] for column in self.declaration.columns}
        is_wrapped = False
        for file, image, names, line in survey:
            is_wrapped |= image.startswith("/payload")
            if image.endswith("/after"):
                reports[file].source_columns.update(names)
            if not image.endswith(("/before", "/after")):
                for name in sorted({name for name in names if names.count(name) > 1} & shapes.MEMBERS_READ):
                    reports[file].add_fault(line, f"the event has more than one `{name}`")
                continue
            if (column := by_name.get(names[0].lower())) is None:
                continue
            known = list(dict.fromkeys(spellings[column] + names))
            if len(known) > _MAX_SPELLINGS or (len(names) > 1 and names.count(column.name) != 1):
                reports[file].add_fault(line, "the column is given more than once", column.name)
            else:
                spellings[column] = known
                reports[file].shadowed_columns.update(name for name in names if len(names) > 1 and name != column.name)
        return spellings, is_wrapped
