"""What DuckDB's parser is to take from each line of a chunk, as nested names and types."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from kds_platform.cdc.declaration import Column, Declaration
from kds_platform.templates import Sql, identifier

Shape = dict[str, Any]
SOURCE_FIELDS = "connector db schema table snapshot lsn sequence file pos row commit_lsn change_lsn event_serial_no"
_PARTS = ("payload", "before", "after", "source")
MEMBERS_READ = {"op", *_PARTS, *SOURCE_FIELDS.split()}
_EVENT_DEPTH = 3
_MAX_MEMBERS = 4_000


def wanted_shapes(
    declaration: Declaration, spellings: Mapping[Column, list[str]], as_json: set[Column], is_wrapped: bool
) -> list[Shape]:
    """A shape cannot hold two spellings of one name, so each further spelling takes a further shape."""
    types = {column: "JSON" if column in as_json else "VARCHAR" for column in declaration.columns}
    shapes = []
    for at in range(max(map(len, spellings.values()))):
        names = {column: own[at] for column, own in spellings.items() if at < len(own)}
        event: Shape = {
            "op": "VARCHAR",
            "source": dict.fromkeys(SOURCE_FIELDS.split(), "VARCHAR"),
            "before": {names.get(column, column.name): types[column] for column in declaration.key},
            "after": {name: types[column] for column, name in names.items()},
        }
        shapes.append(event | {"payload": event} if is_wrapped else event)
    return shapes


def seen_shape(lines: Iterable[str]) -> Shape | None:
    """The members that these lines have between them, each with its cheapest type, unless they are no plain events."""
    seen: Shape = {}
    try:
        for line in lines:
            _merge(seen, json.loads(line) or {}, _EVENT_DEPTH)
    except (ValueError, RecursionError):
        return None
    return seen or None


def _merge(seen: Shape, members: object, depth: int) -> None:
    if not isinstance(members, dict) or len(seen) + len(members) > _MAX_MEMBERS or not "".join(members).isprintable():
        raise ValueError
    for name, value in members.items():
        if isinstance(value, dict) and depth > 1 and name in _PARTS:
            if not isinstance(seen.get(name), dict):
                seen[name] = {}
            _merge(seen[name], value, depth - 1)
        elif seen.get(name) is None:
            seen[name] = None if value is None else "DOUBLE" if type(value) in (int, float) else "JSON"


def row_names(seen: Shape, images: Iterable[str]) -> list[str]:
    event = seen["payload"] if isinstance(seen.get("payload"), dict) else seen
    return list(dict.fromkeys(name for at in images if isinstance(event.get(at), dict) for name in event[at]))


def whole_shape(seen: Shape, wanted: Shape) -> Shape:
    """Every member that was seen, with the wanted type where there is one."""
    whole: Shape = {}
    for name, value in seen.items():
        if not isinstance(own := wanted.get(name), dict):
            whole[name] = own or (value if isinstance(value, str) else "JSON")
        elif isinstance(value, dict) and value:
            whole[name] = whole_shape(value, own)
        else:  # Only null was seen, so anything else must fail the cast.
            whole[name] = {"kds:never": "JSON"}
    return whole


def struct_type(shape: Shape) -> Sql:
    members = (f"{identifier(name)} {struct_type(k) if isinstance(k, dict) else k}" for name, k in shape.items())
    return Sql(f"STRUCT({', '.join(members)})")


def has_member(shape: Shape, path: Iterable[str]) -> bool:
    for name in path:
        if name not in shape:
            return False
        shape = shape[name]
    return True
