"""The fourteen columns of an adjustment file. The readers, the SQL, the template and the report all come from this."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    header: str
    sql_type: str  # In `curated.adjustments`. Redshift counts a VARCHAR in bytes, up to four a character.
    hint: str
    required: bool = True
    max_length: int | None = None

    @property
    def name(self) -> str:
        return self.header.lower().replace(" ", "_")


def _text(header: str, hint: str, max_length: int, *, required: bool) -> Column:
    return Column(
        header, f"VARCHAR({4 * max_length})", f"{hint}, up to {max_length:,} characters.", required, max_length
    )


MONEY = "DECIMAL(22, 9)"  # Rounding can carry into a thirteenth digit.

COLUMNS = (
    Column("Account ID", "BIGINT", "The account's number."),
    Column("Contract ID", "BIGINT", "The number of one of the account's contracts."),
    Column("UPC", "VARCHAR(64)", "One of the account's barcodes: 8 to 14 digits, as text.", required=False),
    Column("Amount", MONEY, "Positive or negative, never zero."),
    Column("Currency", "VARCHAR(64)", "A currency code, such as USD."),
    Column("Activity Month", "INTEGER", "The month that the adjustment is about: 1 to 12, or its English name."),
    Column("Activity Year", "INTEGER", "The year of that month, in four digits."),
    Column("Statement Month", "INTEGER", "The month to book it in, which must be open: 1 to 12, or its English name."),
    Column("Statement Year", "INTEGER", "The year to book it in, in four digits."),
    Column("Adjustment Type", "VARCHAR(1024)", "One of your company's adjustment types."),
    _text("Client Facing Comments", "What the client will read", 1000, required=True),
    _text("Distribution Type", "Free text", 100, required=False),
    _text("Internal Note", "For your colleagues", 1000, required=False),
    Column("Apply to Flowthrough", "BOOLEAN", "Y or N.", required=False),
)
NAMES = [column.name for column in COLUMNS]
REQUIRED = [column for column in COLUMNS if column.required]
BY_NAME = {column.name: column for column in COLUMNS}

PREPARED_COLUMNS = ["batch_id", "row_id", *NAMES, "rounded_amount", "validation_errors"]
POSTED_TYPES = {
    "batch_id": "VARCHAR(64)",
    "row_id": "BIGINT",
    **{column.name: column.sql_type for column in COLUMNS},
    "rounded_amount": MONEY,
}
CURATED_TYPES = POSTED_TYPES | {"tenant_name": "VARCHAR(64)", "_etl_batch_id": "VARCHAR(64)"}

REPORT_SHEET, REPORT_HEADERS = "Rejected rows", ["Row", "Problems"]


def is_cut_off(sheet: str | None, other_headers: list[str]) -> bool:
    """Whether the file is a report or a result, and so lacks the spellings that could settle an amount."""
    # Either sign of a report is enough, since people delete its own columns, or save it as CSV.
    return sheet == REPORT_SHEET or set(REPORT_HEADERS) <= set(other_headers) or is_result(other_headers)


def is_result(other_headers: list[str]) -> bool:
    """Whether the file is a `prepared.csv` or an `--out`, in whatever format it has been saved since."""
    return {"rounded_amount", "validation_errors"} <= set(other_headers)


def header_key(header: str) -> str:
    """What is left to compare once letter case, blanks, underscores and a trailing `*` are set aside."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", header).rstrip("*").casefold()


_BY_KEY = {header_key(column.header): column for column in COLUMNS}


def column_headed(header: str | None) -> Column | None:
    return _BY_KEY.get(header_key(header or ""))
