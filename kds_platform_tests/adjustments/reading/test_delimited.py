import pytest

from kds_platform_tests.adjustments.files import HEADERS, row, write_csv

ROWS = [row(amount="10.5", client_facing_comments='Zoë, "live"; tour'), row(amount=5, internal_note="two\nlines")]
HEAD = ",".join(HEADERS[:11]) + "\n"
LINE = "1,10,,10,USD,3,2026,6,2026,Advance,"


@pytest.fixture
def typed(tmp_path):
    def typed(text):
        (tmp_path / "typed.csv").write_bytes(text.encode())
        return tmp_path / "typed.csv"

    return typed


@pytest.mark.parametrize(
    "saved",
    [
        {"delimiter": ";"},
        {"delimiter": "\t", "lineterminator": "\n"},
        {"lineterminator": "\r", "quoting": 1},
        {"encoding": "utf-8-sig"},
        {"header": [f" {header.upper().replace(' ', '_')} *" for header in HEADERS]},
    ],
)
def test_a_file_as_saved_gives_the_result_of_a_clean_one(check, tmp_path, saved):
    assert check(write_csv(tmp_path / "saved.txt", ROWS, **saved)) == check(ROWS)


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(check, tmp_path):
    lines = [["Adjustments, June\n2026"], [], ["", "Owner", *HEADERS[::-1]], ["", "x", *ROWS[1][::-1]], []]
    checked = check(write_csv(tmp_path / "a.csv", [*lines, [""] * 16, ["", "", *ROWS[0][::-1]]], header=None))
    assert checked.column("row_id") == ["4", "7"]
    assert checked.column("amount") == ["5", "10.5"]
    assert checked.summary["ignored_columns"] == ["Owner"]


def test_hand_typed_text_with_blanks_short_rows_and_a_separator_line(check, typed):
    checked = check(typed(f'sep=,\n{HEAD[:-1]},Internal Note\n{LINE} "a, b" ,c\n  \n{LINE}12" vinyl'))
    assert checked.column("client_facing_comments") == ["a, b", '12" vinyl']
    assert checked.column("row_id") == ["2", "4"]


@pytest.mark.parametrize("comments", [['"', '"'], ['"Big deal', "b", '12"']])
def test_two_stray_quotes_swallow_no_rows(refusal, typed, comments):
    file = typed(HEAD + "".join(f"{LINE}{comment}\n" for comment in ["a", *comments, "z"]))
    assert refusal(file).startswith('FILE_PARSING_ERROR: Line 3 opens a quote (") that takes the next rows')


@pytest.mark.parametrize("cell", ['"Abbey Road" reissue', '"Live," she said', '""x', ' "A" side', '   "A" side'])
def test_text_after_a_closing_quote_loses_no_quotes(refusal, typed, cell):
    file = typed(f'{HEAD}{LINE}12" vinyl\n{LINE}{cell}\n{LINE}z\n')
    assert refusal(file).startswith('FILE_PARSING_ERROR: Line 3 opens a quote (") that is not closed at the end')


def test_quotes_inside_a_cell_are_text(check, typed):
    cells = ['"""Abbey Road"" reissue"', 'the "A" side', 'the  "B" side', '12"', '"a, b" ']
    checked = check(typed(HEAD + "\n".join(LINE + cell for cell in cells)))
    assert checked.column("client_facing_comments") == ['"Abbey Road" reissue', *cells[1:4], "a, b"]


def test_a_blank_before_an_opening_quote_is_passed_over_however_late_it_comes(check, typed):
    checked = check(typed(HEAD + f"{LINE}a\n" * 3000 + f'{LINE} "b"\n'))
    assert checked.column("client_facing_comments")[-2:] == ["a", "b"]


@pytest.mark.parametrize("blank", [" ", "\t", "\u00a0"])
def test_blanks_around_a_quoted_cell_and_quotes_in_a_title_do_no_harm(check, typed, blank):
    checked = check(typed(f'"June" adjustments\n{HEAD}{LINE} "a, b"{blank}\n'))
    assert (checked.column("row_id"), checked.column("client_facing_comments")) == (["3"], ["a, b"])


def test_a_line_break_in_the_first_column_is_no_swallowed_row(check, tmp_path):
    file = write_csv(tmp_path / "a.csv", [["Two\nlines", *row()]], ["Owner", *HEADERS])
    assert check(file).codes == [[]]


def test_a_utf8_file_under_another_encoding_is_told_so(refusal, typed):
    assert "Give --encoding utf-8" in refusal(typed(f"\ufeff{HEAD}{LINE}é"), "--encoding", "cp1252")


def test_words_for_nothing_are_text(check):
    checked = check([row(client_facing_comments=text) for text in ["None", "N/A", "NULL", "nan"]])
    assert checked.column("client_facing_comments") == ["None", "N/A", "NULL", "nan"]
    assert checked.summary["valid_row_count"] == 4


@pytest.mark.parametrize(
    ("rest", "named"),
    [
        (f"{LINE}one, two\n{LINE}one, two\n", "Line 4 has 12 cells"),
        (f"{LINE}one,\n", "Line 4 has 12 cells"),
        (f'{LINE}"never closed\n{LINE}next\n', "Line 4 opens a quote"),
        (f'{LINE}"never closed\n{LINE}"next"\n', "Line 4 opens a quote"),
        (f'{LINE}"cut sho', "Line 4 opens a quote"),
        ("x" * 1_000_001, "Line 4 is over 1,000,000 characters"),
    ],
    ids=range(6),
)
def test_no_row_vanishes_and_the_faulty_line_is_named(refusal, typed, rest, named):
    assert refusal(typed(f'{HEAD}{LINE}"two\nlines"\n{rest}')).startswith(f"FILE_PARSING_ERROR: {named}")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(check, refusal, home, tmp_path, encoding):
    file, clean = write_csv(tmp_path / "a.csv", ROWS, encoding=encoding), check(ROWS)
    assert "--encoding" in refusal(file)
    assert check(file, "--encoding", encoding) == clean
    (home / "kds.toml").write_text(f'[tenants.acme.adjustments]\nencoding = "{encoding}"\n')
    assert check(file, "--tenant", "acme") == clean


def test_an_unknown_encoding_is_wrong_usage(refusal, typed):
    assert "not a text encoding" in refusal(typed(HEAD), "--encoding", "base64", exit_code=2)
