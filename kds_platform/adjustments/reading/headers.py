"""Finds the header among a file's first rows, and says which column is where."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kds_platform.adjustments.columns import COLUMNS, REQUIRED, column_headed, is_result
from kds_platform.adjustments.reading.refusals import MAX_COLUMNS, FileError, too_many_columns

ROWS_SEARCHED = 100


@dataclass(frozen=True)
class Header:
    row_id: int
    cells: Sequence[str | None]
    rows_above: Sequence[Sequence[str | None]] = ()

    @cached_property
    def names(self) -> list[str | None]:
        return [column.name if column else None for column in map(column_headed, self.cells)]

    @property
    def missing(self) -> list[str]:
        return [column.header for column in REQUIRED if column.name not in self.names]

    @property
    def ignored(self) -> list[str]:
        others = ((cell or "").strip() for cell, name in zip(self.cells, self.names, strict=True) if not name)
        return [cell[:100] for cell in others if cell]

    def positions(self) -> dict[str, int]:
        """Where each known column is, or the reason why this cannot serve as the header."""
        if len(self.cells) > MAX_COLUMNS:
            raise too_many_columns("The header")
        if self.missing:
            where = f"The header in row {self.row_id}" if any(self.names) else f"Each of the first {ROWS_SEARCHED} rows"
            raise FileError(
                "MISSING_HEADERS",
                f"{where} lacks: {', '.join(self.missing)}. Add or rename these columns; "
                "`kds adjustments template` writes a workbook that has them all.",
            )
        if repeated := [column.header for column in COLUMNS if self.names.count(column.name) > 1]:
            raise FileError(
                "DUPLICATE_HEADERS",
                f"The header in row {self.row_id} has more than one column for: {', '.join(repeated)}. "
                "Keep one of each, and rename or delete the others.",
            )
        positions = {name: position for position, name in enumerate(self.names) if name}
        for row_id, cells in enumerate(self.rows_above, 1):
            if is_adjustment(cells, positions):
                raise FileError(
                    "FILE_PARSING_ERROR",
                    f"Row {row_id} looks like an adjustment, and lies above the header in row {self.row_id}, as after "
                    "sorting a sheet with its header. Move the header to the top, or delete that row.",
                )
        if is_result(self.ignored):
            positions["rounded_amount"] = [(cell or "").strip() for cell in self.cells].index("rounded_amount")
        return positions


def is_adjustment(cells: Sequence[str | None], positions: dict[str, int]) -> bool:
    """Unlike a title, a total or a row of hints. One mistake must not disguise it."""
    forms = {"account_id": r"\d+", "contract_id": r"\d+", "activity_year": r"\d{4}", "statement_year": r"\d{4}"}
    found = ((form, cells[positions[name]] or "") for name, form in forms.items() if positions[name] < len(cells))
    return sum(bool(re.fullmatch(rf"\s*{form}(\.0+)?\s*", cell)) for form, cell in found) >= 3


def likeliest_header(rows: Iterable[Sequence[str | None]]) -> Header:
    """The first row with every required column, or else the nearest to it. No row after such a one is read."""
    best = Header(0, [])
    above: list[Sequence[str | None]] = []
    for row_id, cells in zip(range(1, ROWS_SEARCHED + 1), rows, strict=False):
        header = Header(row_id, cells[: MAX_COLUMNS + 1], tuple(above))
        above.append(header.cells)
        if not header.missing:
            return header
        best = min(best, header, key=lambda each: len(each.missing))
    return best
