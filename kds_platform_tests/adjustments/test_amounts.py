import random
from decimal import ROUND_HALF_UP, Decimal

import pytest

from kds_platform_tests.adjustments.files import row, write_csv, write_xlsx

AMBIGUOUS = ["AMBIGUOUS_AMOUNT"]
SPELLINGS = {
    "1,234.50": "1234.5",
    "1.234,50": "1234.5",
    "1 234,50": "1234.5",
    "1\u202f234,50": "1234.5",
    "1'234.50": "1234.5",
    "12,34,567.50": "1234567.5",
    "1.234.567": "1234567",
    "(12.50)": "-12.5",
    "12.50-": "-12.5",
    "−12.50": "-12.5",
    "+12": "12",
    "$12": "12",
    "-$12": "-12",
    "$ (1,200.00)": "-1200",
    "($12)": "-12",
    "12 USD": "12",
    "US$12": "12",
    "2.149674E+04": "21496.74",
    "-1e-05": "-0.00001",
    "１２．５": "12.5",
    ".5": "0.5",
    "0,125": "0.125",
    "007.10": "7.1",
    "100": "100",
    "29.020000000000003": "29.02",
    "-0.0000000005": "-0.000000001",
    "0.12345678949": "0.123456789",
    "999999999999.999999999": "999999999999.999999999",
}
NOT_AMOUNTS = [
    *(
        "0",
        "-0.00",
        "0.0000000001",
        "1000000000000",
        "1.23457E+11",
        "0x10",
        "1_000",
        "NaN",
        "inf",
        "-",
        "$",
        ".",
        "12%",
    ),
    *("1,23,4", "1.2.3", "1 2", "--5", "(-5)", "(5", "-5-", "1$5", "$$5", "5 5", "5 CR", "١٢", "1,234.5,6", "5-5"),
]


def test_amounts_as_people_write_them(check):
    checked = check([row(amount=text) for text in SPELLINGS])
    assert dict(zip(SPELLINGS, checked.column("amount"), strict=True)) == SPELLINGS
    assert checked.summary["invalid_row_count"] == 0


def test_what_is_no_amount(check):
    checked = check([row(amount=text) for text in NOT_AMOUNTS])
    assert dict(zip(NOT_AMOUNTS, checked.codes, strict=True)) == {text: ["INVALID_AMOUNT"] for text in NOT_AMOUNTS}


@pytest.mark.parametrize(
    ("delimiter", "others", "expected"),
    [
        (",", ["10.50"], ["25000", "1.234"]),
        (",", ["1,000,000"], ["25000", "1.234"]),
        (",", ["10,50"], ["25", "1234"]),
        (",", ["10"], [AMBIGUOUS, "1.234"]),
        (",", ["10.50", "10,50"], [AMBIGUOUS, AMBIGUOUS]),
        (";", [], [AMBIGUOUS, AMBIGUOUS]),
        (";", ["10.50"], ["25000", "1.234"]),
    ],
)
def test_other_amounts_settle_the_decimal_mark(check, tmp_path, delimiter, others, expected):
    rows = [row(amount=text) for text in ["25,000", "1.234", *others]]
    checked = check(write_csv(tmp_path / "a.csv", rows, delimiter=delimiter))
    assert [codes or amount for codes, amount in zip(checked.codes, checked.column("amount"), strict=True)][
        :2
    ] == expected


@pytest.mark.parametrize(
    ("amounts", "delimiter", "ambiguous"),
    [
        (["25,000", "1.234", "10,50", "10.50"], ";", 2),
        (["1.234"], ";", 1),
        (["25,000", "1.234"], ",", 1),
        (["1,234", "€10,50"], ";", 0),
    ],
)
def test_a_result_that_is_sent_again_reads_as_it_did(check, tmp_path, amounts, delimiter, ambiguous):
    first = check(write_csv(tmp_path / "a.csv", [row(amount=text) for text in amounts], delimiter=delimiter))
    assert first.codes.count(["AMBIGUOUS_AMOUNT"]) == ambiguous
    cells = [list(first.rows[0]), *(list(each.values()) for each in first.rows)]
    for file in ((tmp_path / "out.csv").rename(tmp_path / "b.csv"), write_xlsx(tmp_path / "b.xlsx", Sheet1=cells)):
        again = check(file)
        assert (again.codes, again.column("amount")) == (first.codes, first.column("amount"))


def test_rounding_and_totals_are_exact_at_every_size(check):
    chance, places = random.Random(1), {"USD": 2, "JPY": 0, "KWD": 3}
    amounts = [Decimal(text) for text in ["0.005", "-0.005", "2.5", "-0.0004", "99999999.9995", "999999999999.9995"]]
    for _ in range(300):
        scale = chance.randint(0, 9)
        digits = chance.randint(1, 10 ** (scale + chance.randint(1, 12)) - 1)
        amounts.append(Decimal(chance.choice([1, -1]) * digits).scaleb(-scale))
    cases = [(amount, currency) for amount in amounts for currency in places]
    rounded = [amount.quantize(Decimal(10) ** -places[currency], ROUND_HALF_UP) for amount, currency in cases]
    checked = check([row(amount=f"{amount:f}", currency=currency) for amount, currency in cases])
    assert [Decimal(text) for text in checked.column("rounded_amount")] == rounded
    assert Decimal(checked.summary["total_file_amount_multicurrency"]) == sum(amounts) * len(places)
    assert Decimal(checked.summary["total_rounded_amount_multicurrency"]) == sum(rounded)
    assert Decimal(checked.summary["totals_by_currency"]["JPY"]["rounded_amount"]) == sum(rounded[1::3])


def test_any_jumble_gets_a_verdict(check):
    chance = random.Random(2)
    jumbles = ["".join(chance.choices("0123456789.,' -+()$€eE\\", k=chance.randint(1, 25))) for _ in range(3000)]
    checked = check([row(amount=text, account_id=text, upc=text, activity_month=text) for text in jumbles])
    assert len(checked.rows) == len(jumbles)
