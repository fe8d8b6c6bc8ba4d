"""Reads an XLSX workbook: chooses the sheet, and joins its values to the faults that its XML shows."""

import posixpath
import tempfile
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.compute as pc

from kds_platform.adjustments.columns import is_cut_off
from kds_platform.adjustments.reading.cells import Block, Cells, ReadOptions, collect, number_text
from kds_platform.adjustments.reading.headers import ROWS_SEARCHED, Header, likeliest_header
from kds_platform.adjustments.reading.refusals import (
    MAX_COLUMNS,
    FileError,
    damaged,
    empty_file,
    too_large_unpacked,
    too_many_columns,
    wrong_type,
)
from kds_platform.adjustments.reading.sheet_faults import Faults, noting_faults
from kds_platform.adjustments.reading.sheet_halves import halves
from kds_platform.adjustments.reading.sheet_values import Loader, Values, lengthened

_BLOCK_ROWS = 65_536
_MAX_INDEX_BYTES = 10_000_000
_WORTH_HALVING_BYTES = 30_000_000
_NEAR_MISS = 2  # A sheet that lacks only so many headers was meant to be read, and is not passed over in silence.


@dataclass(frozen=True)
class _Sheet:
    name: str
    is_visible: bool
    part: ZipInfo


@dataclass(frozen=True)
class _Loaded:
    name: str
    values: Values
    faults: Faults
    header: Header


@dataclass(frozen=True)
class _Workbook:
    file: Path
    archive: ZipFile
    scratch: Path

    @property
    def unpacked_size(self) -> int:
        return sum(part.file_size for part in self.archive.infolist())

    def sheets(self) -> list[_Sheet]:
        parts = {part.filename.replace("\\", "/").lower(): part for part in self.archive.infolist()}
        index = next((name for name in ("xl/workbook.xml", "workbook.xml") if name in parts), None)
        if index is None:
            raise wrong_type("a ZIP archive, or a workbook of another kind such as .ods, .xlsb or .numbers")
        folder = posixpath.dirname(index)
        links = self._elements(parts[posixpath.join(folder, "_rels/workbook.xml.rels")], "Relationship")
        targets = {link["Id"]: link["Target"] for link in links if link["Type"].endswith("/worksheet")}
        return [
            _Sheet(sheet["name"], sheet.get("state", "visible") == "visible", parts[_part_name(folder, target)])
            for sheet in self._elements(parts[index], "sheet")
            if (target := targets.get(sheet["id"]))
        ]

    @property
    def loader(self) -> Loader:
        return Loader(self.scratch, self.unpacked_size)

    def load(self, sheet: _Sheet) -> _Loaded:
        faults: Faults = defaultdict(dict)
        with self.archive.open(sheet.part) as xml:
            values = self.loader.load(self._pieces(sheet, noting_faults(xml, sheet.name, faults)), sheet.name)
        if len(values.columns) > MAX_COLUMNS:
            raise too_many_columns(f"The sheet {sheet.name!r}")
        top = zip(*(column[:ROWS_SEARCHED].to_pylist() for column in values.columns), strict=True)
        return _Loaded(sheet.name, values, faults, likeliest_header(top))

    def _pieces(self, sheet: _Sheet, blocks: Iterator[bytes]) -> Iterator[Path]:
        """The workbooks to load. Either way, all the blocks are read meanwhile."""
        if sheet.part.file_size < _WORTH_HALVING_BYTES:
            yield self.file
            deque(blocks, maxlen=0)
            return
        of_sheets = {each.part.filename for each in self.sheets()}
        others = [part for part in self.archive.infolist() if part.filename not in of_sheets]
        yield from halves(self.archive, sheet.part, others, blocks, Path(tempfile.mkdtemp(dir=self.scratch)))

    def _elements(self, part: ZipInfo, tag: str) -> list[dict[str, str]]:
        """Their attributes, whatever the namespaces."""
        if part.file_size > _MAX_INDEX_BYTES:
            raise damaged("workbook")
        found = ElementTree.fromstring(self.archive.read(part)).iterfind(f".//{{*}}{tag}")
        return [{key.rpartition("}")[2]: value for key, value in element.items()} for element in found]


def read_workbook(file: Path, options: ReadOptions, scratch: Path) -> Cells:
    named = scratch / "workbook.xlsx"  # fastexcel goes by the name's ending.
    named.unlink(missing_ok=True)
    named.symlink_to(file.absolute())
    try:
        with ZipFile(file) as archive:
            workbook = _Workbook(named, archive, scratch)
            if any(part.flag_bits & 1 for part in archive.infolist()):
                raise wrong_type("a ZIP archive with a password")
            if workbook.unpacked_size > (limit := options.unpacked_limit(file)):
                raise too_large_unpacked(limit)
            sheet = _choose(workbook, options.sheet)
    except (BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, UnicodeError, ElementTree.ParseError):
        raise damaged("workbook") from None
    return Cells(collect(_blocks(workbook, sheet), sheet.header, options.max_rows), sheet.header.ignored, sheet.name)


def _choose(workbook: _Workbook, wanted: str | None) -> _Loaded:
    sheets = workbook.sheets()
    if wanted is None:
        candidates = [sheet for sheet in sheets if sheet.is_visible]
    elif not (candidates := [sheet for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]):
        listed = ", ".join(repr(sheet.name) for sheet in sheets)
        raise FileError("SHEET_NOT_FOUND", f"The workbook has no sheet {wanted!r}. Give --sheet one of: {listed}.")
    loaded = [each for each in map(workbook.load, candidates) if each.values.height]
    if not loaded:
        raise empty_file()
    if len(headed := [each for each in loaded if len(each.header.missing) <= _NEAR_MISS]) > 1:
        listed = ", ".join(repr(each.name) for each in headed)
        raise FileError("AMBIGUOUS_SHEET", f"Several sheets have the headers: {listed}. Choose one with --sheet.")
    return min(loaded, key=lambda each: len(each.header.missing))


def _blocks(workbook: _Workbook, sheet: _Loaded) -> Iterator[Block]:
    positions = sheet.header.positions()
    faults = {name: sheet.faults.get(sheet.values.first_column + position, {}) for name, position in positions.items()}
    height = max(sheet.values.height, *(max(rows, default=0) + 1 for rows in faults.values()))
    columns = {name: sheet.values.columns[position] for name, position in positions.items()}
    columns["amount"], is_number = _amounts(workbook, sheet, positions["amount"])
    columns = {name: _with_faults(lengthened(column, height), faults[name]) for name, column in columns.items()}
    is_number = lengthened(is_number, height).fill_null(False)
    for start in range(sheet.header.row_id, height, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        yield Block({name: column[rows] for name, column in columns.items()}, is_number[rows])


def _amounts(workbook: _Workbook, sheet: _Loaded, position: int) -> tuple[pa.Array, pa.Array]:
    """The amounts, and which are numeric cells. That takes a second reading, so it is asked only where it matters.

    It matters if a comma, or points between thousands, could unsettle `1.234`, as a report or a result always
    does; and for a large number, whose text shows the noise of its binary fraction.
    """
    text = sheet.values.columns[position]
    below_header = text[sheet.header.row_id :]
    matters = r"\d,|,\d|\.\d+\.|\d{7}\.\d{4}" + (r"|\.\d{3}$" if is_cut_off(sheet.name, sheet.header.ignored) else "")
    if not pc.match_substring_regex(below_header, matters).true_count:
        return text, pa.repeat(False, len(text))
    as_booleans = workbook.loader.load(sheet.values.pieces, sheet.name, "boolean", sheet.values.first_column + position)
    converts = lengthened(as_booleans.columns[0], len(text)).is_valid()  # Only numbers and booleans do.
    is_number = pc.and_(converts, pc.match_substring_regex(text, r"\d$")).fill_null(False)
    numbers = number_text(text.filter(is_number).cast(pa.float64()))
    return pc.replace_with_mask(text, is_number, numbers), is_number


def _with_faults(column: pa.Array, faults: dict[int, str]) -> pa.Array:
    if not faults:
        return column
    rows = sorted(faults)
    is_faulty = pc.is_in(pa.arange(0, len(column)), pa.array(rows))
    return pc.replace_with_mask(column, is_faulty, pa.array([faults[row] for row in rows], column.type))


def _part_name(folder: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))).lstrip("/").lower()
