"""Reading Debezium's files: values without loss, or a refusal that names the place."""

import codecs
import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from kds_platform.cdc.reading import content, debezium, files, shape_guess
from kds_platform_tests.cdc.streams import event, mysql, note

DECIMAL = "org.apache.kafka.connect.data.Decimal"


def with_value(key, written):
    """`written` is JSON as it stands in the file."""
    return json.dumps(event("c", key, {"id": key, "value": "?"})).replace('"?"', written)


def wrapped(payload, **fields):
    row = [{"field": name} | field for name, field in fields.items()]
    return {"schema": {"fields": [{"field": "after", "fields": row}]}, "payload": payload}


READ = {
    "boolean": {"true": True, "0": False, '"t"': True, "null": None},
    "integer": {"-2147483648": -(2**31), '"12"': 12, "3.0": 3, "1e3": 1000},
    "bigint": {"9223372036854775807": 2**63 - 1, "9007199254740993.0": 2**53 + 1},
    "double": {"3.140000104904175": 3.140000104904175, '"-Infinity"': float("-inf"), "1": 1.0},
    "decimal(10,2)": {
        '"12.340"': Decimal("12.34"),
        "-0.5": Decimal("-0.5"),
        '"1.2E+3"': Decimal(1200),
        '"0E-8"': Decimal(0),
        '{"scale": 3, "value": "MDQ="}': Decimal("12.34"),
    },
    "decimal(38,10)": {"1111111111222222222233333333.1234567891": Decimal("1111111111222222222233333333.1234567891")},
    "text": {
        '""': "",
        '"NULL"': "NULL",
        r'"a\"b\\ \u00e9\n"': 'a"b\\ é\n',
        '"東京 "': "東京 ",
        "7": "7",
        "0.12345678901234567890": "0.12345678901234567890",
        '"ratio: 0.123456789012345678901, \\"x\\""': 'ratio: 0.123456789012345678901, "x"',
    },
    "date": {"19439": date(2023, 3, 23), "-1": date(1969, 12, 31), '"2026-07-08"': date(2026, 7, 8)},
    "timestamp": {
        '"2026-07-08T23:30:00-05:00"': datetime(2026, 7, 9, 4, 30),
        '"2026-07-08 23:30:00.123456000"': datetime(2026, 7, 8, 23, 30, 0, 123456),
        '"2026-07-08T23:30Z"': datetime(2026, 7, 8, 23, 30),
        '"2026-07-08T23:30+02:00"': datetime(2026, 7, 8, 21, 30),
    },
    "json": {r'"{\"a\": 1.10}"': '{"a": 1.10}', '{"a": [0.12345678901234567891]}': '{"a":[0.12345678901234567891]}'},
}
REFUSED = {
    "boolean": ["2", '"maybe"'],
    "integer": ["2147483648", "1.5", '"0x10"', '"1_000"', "true", '""', "1.0000000000000000001"],
    "double": ['"1e999"', '"1,5"', "[1]"],
    "decimal(10,2)": ["1.005", '"123456789.00"', '"BNI="', '"1e-3"', "1e-400", '"NaN"', "1.1000000000000000001"],
    "date": ['"2026-02-30"', '"07/08/2026"', '"2026-07-08T10:00:00Z"', "1783553400000", "1.5"],
    "timestamp": [
        '"2026-07-08T23:30:00.1234567Z"',
        '"infinity"',
        "1783553400000",
        '"0000-00-00 00:00:00"',
        '"2026-07-08T10:00+99:99"',
    ],
    "json": ['"{"'],
}


@pytest.mark.parametrize("kind", READ)
def test_values_are_read_exactly(stream, kind):
    stream.declare({"value": kind})
    stream.apply("a", [with_value(key, written) for key, written in enumerate(READ[kind])])
    assert [value for _, value in stream.rows()] == list(READ[kind].values())


@pytest.mark.parametrize("kind", ["text", "json"])
def test_a_bare_number_kept_as_text_keeps_its_spelling(stream, kind):
    stream.declare({"value": kind})
    spellings = ["1.10", "2.00", "1e3", "-1.5E-2", "0.00001", "1.5", '{"a":[1.50]}']
    for key, written in enumerate(spellings):
        stream.apply(f"{key}", [with_value(key, written)])
    assert [value for _, value in stream.rows()] == spellings


@pytest.mark.parametrize("kind", REFUSED)
def test_values_that_would_lose_something_are_refused(stream, kind):
    stream.declare({"value": kind})
    for at, written in enumerate(REFUSED[kind]):
        stream.write(f"{at}", [with_value(1, "null"), with_value(2, written)])
    error = stream.ingest(stream.landing).error
    places = [(each["file"], each["line"], each["column"]) for each in error.problems[0].samples]
    assert places == [(f"{at}", 2, "value") for at in range(len(REFUSED[kind]))]
    assert stream.rows() == []


def test_the_entity_says_how_values_are_encoded_where_there_is_no_schema(stream):
    stream.declare({"total": "decimal(10,2)", "at": "timestamp"}, decimal_encoding="base64", timestamp_unit="us")
    totals = ["BNI=", "+y4=", "AIA=", 7.5]
    stream.apply("a", [event("c", at, {"id": at, "total": total, "at": 1500}) for at, total in enumerate(totals)])
    moment = datetime(1970, 1, 1, 0, 0, 0, 1500)
    assert [row[1:] for row in stream.rows()] == [
        (Decimal(each), moment) for each in ("12.34", "-12.34", "1.28", "7.5")
    ]


def test_a_unit_is_never_guessed(stream):
    stream.declare({"value": "timestamp"})
    assert "timestamp_unit" in stream.refusal("a", [with_value(1, "1783553400000")])["reason"]


def test_each_event_is_read_by_its_own_schema(stream):
    stream.declare({"total": "decimal(10,2)", "at": "timestamp"}, timestamp_unit="ms")

    def line(key, scale, unit):
        total = {"name": DECIMAL, "parameters": {"scale": str(scale)}}
        row = {"id": key, "total": "BNI=", "at": 2000}
        return wrapped(event("c", key, row), total=total, at={"name": f"io.debezium.time.{unit}Timestamp"})

    bare = event("c", 3, {"id": 3, "total": "1234", "at": 2000})
    stream.apply("a", [line(1, 2, "Micro"), line(2, 1, "Nano"), bare, {"schema": None, "payload": None}])
    assert stream.rows() == [
        (1, Decimal("12.34"), datetime(1970, 1, 1, 0, 0, 0, 2000)),
        (2, Decimal("123.4"), datetime(1970, 1, 1, 0, 0, 0, 2)),
        (3, Decimal(1234), datetime(1970, 1, 1, 0, 0, 2)),
    ]
    assert stream.refusal("b", [line(4, 3, "Micro")])["column"] == "total"


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_schema_that_lines_repeat_governs_those_lines_alone(stream, separators):
    stream.declare({"é": "decimal(10,2)"})

    def line(key, scale):
        field = {"name": DECIMAL, "parameters": {"scale": str(scale)}}
        whole = wrapped(event("c", key, {"id": key, "é": "BNI="}), é=field)
        return json.dumps(whole, separators=separators, ensure_ascii=False)

    assert stream.apply("a", ["null", line(1, 2), line(2, 1), "", line(3, 2)]).passed_over == 2
    assert stream.rows() == [(1, Decimal("12.34")), (2, Decimal("123.4")), (3, Decimal("12.34"))]
    assert stream.refusal("b", [line(4, 2), line(5, 2)[:-1]])["line"] == 2
    assert stream.refusal("c", [line(4, 2)[:30], line(5, 2)])["line"] == 1
    assert stream.refusal("d", [line(4, 2).replace("after", "\\ud800", 1)])["line"] == 1


def test_a_decimal_in_base64_can_be_declared_as_text_or_as_a_whole_number(stream):
    stream.declare({"wide": "text"})
    fields = {name: {"name": DECIMAL, "parameters": {"scale": scale}} for name, scale in [("id", "0"), ("wide", "2")]}
    stream.apply("a", [wrapped(event("c", 1, {"id": "BNI=", "wide": "+y4="}), **fields)])
    assert stream.rows() == [(1234, "-12.34")]
    too_wide = wrapped(event("c", 1, {"id": "BNI=", "wide": "f" * 40}), **fields)
    assert stream.refusal("b", [too_wide])["column"] == "wide"


@pytest.mark.parametrize(
    "saved", [gzip.compress, lambda text: codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n"), bytes.rstrip]
)
def test_lines_that_are_not_changes_are_counted_however_the_file_is_saved(stream, saved):
    lines = [json.dumps(note("c", 1, 1, "é")), "", "null", "  ", json.dumps(event("m", 2))]
    file = stream.apply("a [1]*.json", saved("\n".join([*lines, ""]).encode()))
    assert (file.event_count, file.passed_over) == (1, 4)
    assert stream.rows() == [(1, "é")]


def test_columns_match_in_any_case_and_the_odd_ones_are_reported(stream):
    stream.declare({"note": "text", 'it\'s {a}.b/"c"': "text", "missing": "text"})
    rows = [{"ID": 1, "Note": "a", "extra": 1}, {"Id": 2, "note": "b", 'it\'s {a}.b/"c"': "c"}]
    file = stream.apply("a", [*(event("c", 1, row) for row in rows), event("d", 2, {"iD": 3})])
    assert stream.rows() == [(1, "a", None, None), (2, "b", "c", None)]
    assert (file.undeclared_columns, file.absent_columns) == (["extra"], ["missing"])


def test_a_line_that_the_sample_missed_is_read_as_fully_as_any(stream, monkeypatch):
    monkeypatch.setattr(shape_guess, "_SAMPLE_LINES", 1)
    first = note("c", 1, 1, "a")
    assert stream.apply("a", [first, event("c", 2, {"id": 2, "note": "b", "new": 1})]).undeclared_columns == ["new"]
    stream.apply("b", [first, event("c", 3, {"id": 3, "NOTE": "c"})])
    stream.apply("c", [first, note("d", 4, 2)])
    stream.apply("d", [first, {"payload": note("c", 5, 4, "d")}])
    assert stream.rows() == [(1, "a"), (3, "c"), (4, "d")]
    assert stream.refusal("e", [first, json.dumps(first).replace('"id": 1', '"id": 1, "id": 2')])["line"] == 2
    assert stream.refusal("f", [first, json.dumps(first)[:-1]])["line"] == 2
    assert stream.ingest(stream.write("g", [first, note("c", 6, 1, schema="x", table="y")])).error


def test_files_of_one_shape_need_no_survey_and_each_reports_its_own_columns(stream, monkeypatch):
    monkeypatch.delattr(debezium.DebeziumReader, "_spellings")
    stream.write("a", [event("c", 1, {"ID": 1, "extra": {"deep": [1]}}), "null", event("c", 1, {"ID": 2, "extra": 2})])
    stream.write("b", [event("d", 2, {"ID": 2})])
    read = stream.ingest(stream.landing).result.files
    assert [(file.undeclared_columns, file.absent_columns) for file in read] == [(["extra"], ["note"]), ([], [])]
    assert stream.rows() == [(1, None)]


def test_each_kind_of_unreadable_line_fails_its_own_file_only(stream):
    good = json.dumps(note("c", 1, 1, "secret"))
    bad_lines = [
        good[:-9],
        good + good,
        "[1]",
        "[" * 100_000,
        json.dumps({"id": 1}),
        json.dumps(note("x", 1, 1)),
        json.dumps(note("c", 1, None)),
        json.dumps(event("d", 1)),
        json.dumps(event("u", 1)),
        json.dumps(note("c", "soon", 1)),
        json.dumps(note("c", mysql(1, -4), 1)),
        json.dumps(note("c", {"connector": "oracle", "scn": "5"}, 1)),
        good.replace('"id": 1', '"id": 1, "id": 2'),
        good.replace('"after":', '"after": {"id": 2}, "after":'),
        good.replace('"op":', '"op": "d", "op":'),
        good.replace('"lsn":', '"lsn": 9, "lsn":'),
        f'{{"payload": {good}, "payload": {good}}}',
        good.replace("secret", "\udce9"),
    ]
    for at, line in enumerate(bad_lines):
        stream.write(f"bad-{at:02d}", f"{good}\n\n{line}\n".encode(errors="surrogateescape"))
    stream.write("empty", "")
    stream.write("good", [note("c", 1, 2, "kept")])
    outcome = stream.ingest(stream.landing)
    lines = [file.error and file.error["problems"][0]["samples"][0]["line"] for file in outcome.result.files]
    assert lines == [3] * len(bad_lines) + [None, None]
    assert "secret" not in outcome.result.model_dump_json()
    assert stream.rows() == [(2, "kept")]


def test_damaged_and_oversized_files_are_refused(stream):
    whole = gzip.compress(json.dumps(note("c", 1, 1)).encode())
    assert "cut short" in stream.refusal("cut.gz", whole[:-6])["reason"]
    assert "over 32 MB" in stream.refusal("long.gz", gzip.compress(b"x" * 40_000_000, 1))["reason"]
    spaces = gzip.compress(b" " * 1_000_000 + b"\n")
    assert "max_unpack_ratio" in stream.refusal("bomb.gz", spaces * 5_000)["reason"]


def test_a_file_cut_into_many_chunks_reads_as_one(stream, monkeypatch):
    monkeypatch.setattr(content, "BLOCK_BYTES", 100)
    monkeypatch.setattr(files, "CHUNK_BYTES", 300)
    stream.apply("a", [note("c", 5, 1, "old")])
    events = [note("c", 9, 2, "x"), *(note("r", None, 1, f"read {at}") for at in range(6))]
    stream.apply("b", events)
    assert stream.rows() == [(1, "read 5"), (2, "x")]
    assert stream.refusal("c", [*events, note("c", 1, "one")])["line"] == 8


def test_chunks_of_changing_shapes_each_report_their_own_columns(stream, monkeypatch):
    monkeypatch.setattr(content, "BLOCK_BYTES", 100)
    monkeypatch.setattr(files, "CHUNK_BYTES", 300)
    extras = [{}, {"a": 1}, {"a": "text"}, {"b": None}, {}, {"c": [1]}, {"d": 1}, {}]
    for at, extra in enumerate(extras):
        stream.write(f"{at}", [event("c", 1, {"id": 10 * at + n, "note": f"{at}"} | extra) for n in range(9)])
    read = stream.ingest(stream.landing).result.files
    assert [file.undeclared_columns for file in read] == [list(extra) for extra in extras]
    assert stream.rows() == [(10 * at + n, f"{at}") for at in range(len(extras)) for n in range(9)]


def test_an_entity_keeps_to_one_source_table_unless_several_are_listed(stream):
    other = note("c", 2, 2, "b", table="refunds")
    mixed = stream.write("mixed", [note("c", 1, 1, "a"), other])
    assert "mixes events of shop.refunds and shop.tickets" in stream.ingest(mixed).error.message
    stream.apply("a", [note("c", 1, 1, "a")])
    assert stream.ingest(stream.write("b", [other])).error.code == "SOURCE_MISMATCH"
    assert "--epoch" in stream.ingest(stream.write("c", [note("c", mysql(1, 4), 3)])).error.message
    stream.declare(source_tables=["tickets", "shop.refunds"])
    assert stream.ingest(mixed).error is None
    assert stream.rows() == [(1, "a"), (2, "b")]
