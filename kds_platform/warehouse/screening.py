"""Finds the objects that are not exactly one strict JSON object. No engine's own loader finds them all."""

import codecs
from collections.abc import Iterator, Sequence

import jiter

from kds_platform.storage import ObjectStore, StoredObject
from kds_platform.warehouse.documents import MAX_DOCUMENT_BYTES


def screened(source: ObjectStore, objects: Sequence[StoredObject]) -> Iterator[tuple[bytes, str | None, bool]]:
    """For each object in turn: its document, what is wrong with it, and whether a byte-order mark came before it."""
    contents = source.read_listed([each for each in objects if each.size <= MAX_DOCUMENT_BYTES])
    for each in objects:
        if each.size > MAX_DOCUMENT_BYTES:
            yield b"", "is over 4 MB", False
        else:
            document = next(contents).removeprefix(codecs.BOM_UTF8)
            yield document, _fault(document), len(document) < each.size


def _fault(document: bytes) -> str | None:
    try:
        parsed = jiter.from_json(document, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        what, _, where = str(error).rpartition(" at line ")
        if not document.strip():
            return "is empty"
        if "recursion limit" in what:
            return "is nested over 200 deep"
        if "duplicate key" in what:
            return f"repeats a key at line {where}"  # The parser's own words would quote it.
        return f"is not one JSON value in UTF-8 ({error})"
    return None if isinstance(parsed, dict) else "is not a JSON object"
