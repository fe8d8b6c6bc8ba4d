"""Writes one input, with its right answer in expected.json. The answer comes from how the rows were drawn."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import duckdb
import jinja2
import xlsxwriter

from benchmarks.inputs import Input

_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("sql")))
_TICKET = dict(id="bigint", station="text", status="text", total="decimal(10,2)", note="text", updated_at="timestamp")  # noqa: C408
_WIDE = 100
Database = duckdb.DuckDBPyConnection


def generate(wanted: Input, seed: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write = {"orders": _orders, "adjustments": _adjustments, "cdc": _cdc}[wanted.flow]
    with duckdb.connect() as database:
        write(database, wanted, seed + wanted.later, folder)
        answer = database.sql("FROM expected")
        expected = dict(zip(answer.columns, answer.fetchall()[0], strict=True))
    (folder / "expected.json").write_text(json.dumps(expected, default=str))


def _run(database: Database, template: str, **values: object) -> None:
    database.execute(_TEMPLATES.get_template(f"{template}.sql").render(values))


def _blocks(database: Database, view: str) -> Iterator[list[tuple[Any, ...]]]:
    database.execute(f"FROM {view}")
    return iter(lambda: database.fetchmany(10_000), [])


def _orders(database: Database, wanted: Input, seed: int, folder: Path) -> None:
    _run(database, "orders", **vars(wanted), seed=seed, terminal=wanted.terminal)
    for (day,) in database.sql("SELECT DISTINCT day FROM orders").fetchall():
        (folder / wanted.terminal / f"dt={day}").mkdir(parents=True, exist_ok=True)
    for block in _blocks(database, "files"):
        for name, document in block:
            (folder / name).write_text(document, "utf-8")


def _cdc(database: Database, wanted: Input, seed: int, folder: Path) -> None:
    extra_count = _WIDE - len(_TICKET) if wanted.shape == "wide" else 0
    extra = {f"extra_{number}": "text" if number % 2 else "bigint" for number in range(extra_count)}
    _run(database, "cdc", **vars(wanted), seed=seed, extra_columns=extra)
    entity = ["[cdc.entities.tickets]", 'format = "debezium"', 'key = ["id"]', "[cdc.entities.tickets.columns]"]
    entity += [f'{name} = "{kind}"' for name, kind in (_TICKET | extra).items()]
    (folder / "entity.toml").write_text("\n".join(entity) + "\n")
    (folder / "tickets").mkdir(exist_ok=True)
    shown = f"{_envelope_schema()} AS schema, event AS payload" if wanted.shape == "schemas" else "*"
    for part in range(wanted.parts):
        file = folder / "tickets" / f"{wanted.later}-{part:05}.jsonl"
        database.execute(f"COPY (SELECT {shown} FROM lines({part}) AS event) TO ? (FORMAT json)", [str(file)])


def _envelope_schema() -> str:
    """As SQL. It is about as long as the one that Debezium writes on every line of such a table."""

    def struct(name: str, members: list[str]) -> dict[str, object]:
        fields = [{"type": "string", "optional": True, "field": member} for member in members]
        return {"type": "struct", "fields": fields, "optional": True, "name": f"kds.tickets.{name}", "field": name}

    source = "version connector name ts_ms snapshot db sequence ts_us ts_ns schema table txId lsn xmin"
    parts = [struct("before", list(_TICKET)), struct("after", list(_TICKET)), struct("source", source.split())]
    return f"json('{json.dumps({'type': 'struct', 'fields': parts, 'name': 'kds.tickets.Envelope'})}')"


def _adjustments(database: Database, wanted: Input, seed: int, folder: Path) -> None:
    _run(database, "adjustments", **vars(wanted), seed=seed)
    (folder / "references").mkdir(exist_ok=True)
    for (table,) in database.sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'reference'").fetchall():
        database.table(f"reference.{table}").to_csv(str(folder / "references" / f"{table}.csv"))
    target = folder / wanted.source
    if wanted.shape == "xlsx":
        _workbook(database, target)
    else:
        kind = "parquet" if wanted.shape == "parquet" else "csv"
        database.execute(f"COPY sheet TO ? (FORMAT {kind})", [str(target)])


def _workbook(database: Database, target: Path) -> None:
    """XlsxWriter makes the frame only: it needs minutes for a million rows."""
    _run(database, "workbook", headers=database.table("sheet").columns)
    frame = io.BytesIO()
    with xlsxwriter.Workbook(frame) as book:
        book.add_worksheet("Adjustments").write(0, 0, "A text, so that the workbook gets a list of them.")
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    height = database.sql("SELECT count(*) FROM numbered").fetchall()[0][0]
    sheet_start = f'<worksheet {namespace}><dimension ref="A1:N{height}"/><sheetData>'
    filled = {
        "xl/sharedStrings.xml": (f"<sst {namespace}>", "shared_strings", "</sst>"),
        "xl/worksheets/sheet1.xml": (sheet_start, "sheet_rows", "</sheetData></worksheet>"),
    }
    with ZipFile(frame) as empty, ZipFile(target, "w", ZIP_DEFLATED, compresslevel=3) as workbook:
        for name in sorted(set(empty.namelist()) - set(filled)):
            workbook.writestr(name, empty.read(name))
        for name, (start, view, end) in filled.items():
            with workbook.open(name, "w") as part:
                part.write(start.encode())
                part.writelines("".join(xml for (xml,) in block).encode() for block in _blocks(database, view))
                part.write(end.encode())


if __name__ == "__main__":
    generate(Input(**json.loads(sys.argv[1])), int(sys.argv[2]), Path(sys.argv[3]))
