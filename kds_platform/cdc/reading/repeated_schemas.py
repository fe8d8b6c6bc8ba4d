"""Debezium repeats its schema on every line, where it is most of the bytes. A short stand-in is parsed in its place."""

import hashlib
import json
import re

import jiter
import pyarrow as pa
import pyarrow.compute as pc

_START = '{"schema":'
_BEFORE_THE_SCHEMA = re.compile(r'\{"schema": ?(?=\{)')


class RepeatedSchemas:
    def __init__(self) -> None:
        self._fields_by_stand_in: dict[str, str] = {}

    def shortened(self, lines: pa.Array) -> pa.Array:
        """The same events. Those that start with the same schema as the first have a stand-in for its `fields`."""
        at = pc.index(pc.starts_with(lines, _START), True).as_py()
        if at < 0 or not (before := _BEFORE_THE_SCHEMA.match(line := lines[at].as_py())):
            return lines
        try:
            _, end = json.JSONDecoder().raw_decode(line, before.end())
            # Strictly, so that a schema which DuckDB would read otherwise, or refuse, is left to it.
            schema = jiter.from_json(line[before.end() : end].encode(), catch_duplicate_keys=True)
            fields = json.dumps(schema.get("fields"))
        except (ValueError, RecursionError):
            return lines
        stand_in, start = hashlib.sha256(fields.encode()).hexdigest()[:24], line[:end].encode()
        self._fields_by_stand_in[stand_in] = fields
        raw = lines.view(pa.binary())
        short = pc.binary_replace_slice(raw, 0, len(start), _START + json.dumps({"fields": stand_in}))
        return pc.if_else(pc.starts_with(raw, start), short, raw).view(pa.string())

    def fields(self, found: str) -> str:
        """The JSON of a schema's `fields`, given what a line holds there."""
        return self._fields_by_stand_in.get(found, found)
