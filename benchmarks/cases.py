"""Every case, under the table that shows it."""

from dataclasses import dataclass, field, replace

from benchmarks.inputs import Input
from benchmarks.jobs import Job, check, command, from_slow_s3, import_dagster, load, load_after, peer, trace


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    job: Job
    rivals: dict[str, Job] = field(default_factory=dict)


ORDERS, CSV, EVENTS = Input("orders", 100_000, parts=30), Input("adjustments", 10**6), Input("cdc", 10**6, parts=20)
XLSX = replace(CSV, shape="xlsx")
ORDERS_10X, CSV_10X = replace(ORDERS, rows=10**6), replace(CSV, rows=10**7)
EVENTS_10X = Input("cdc", 10**7, parts=200)
DAY, FEW_ROWS, FEW_EVENTS = Input("orders", 3000, "day"), Input("adjustments", 1000), Input("cdc", 1000)
YEARS, ON_S3 = Input("orders", 11_000, "years", parts=1096), Input("orders", 2000, parts=3)
TINY_FILES, WIDE = Input("cdc", 50_000, "tiny", parts=5000), Input("cdc", 100_000, "wide", parts=10)
MANY_FILES = Input("cdc", 100_000, "tiny", parts=25_000)
FULL = [ORDERS, CSV, EVENTS]
_REPLAY = ("replay", "entity", "--entity", "tickets")


def _validators(sheet: Input) -> dict[str, Job]:
    return {"Pandera": peer("adjustments_pandera", sheet), "Polars by hand": peer("adjustments_polars", sheet)}


def _plan(events: Input) -> Job:
    return command([events], *_REPLAY, "--last", "1", "--plan", gives=lambda plan: len(plan["files"]) == 1)


# fmt: off
TABLES = {
    "peers": [
        Case("orders", "`orders import`, 100,000 orders", load(ORDERS), {"dlt": peer("orders_dlt", ORDERS)}),
        Case("check-csv", "`adjustments check --out`, 1,000,000 rows, CSV", check(CSV), _validators(CSV)),
        Case("check-xlsx", "`adjustments check --out`, 1,000,000 rows, XLSX", check(XLSX), _validators(XLSX)),
        Case("submit-xlsx", "`adjustments submit`, 1,000,000 rows, XLSX", load(XLSX),
             {"Pandera, validating only": peer("adjustments_pandera", XLSX)}),
        Case("cdc", "`cdc ingest`, 1,000,000 events", load(EVENTS), {"dlt on Arrow": peer("cdc_dlt", EVENTS)}),
        Case("cdc-10m", "`cdc ingest`, 10,000,000 events", load(EVENTS_10X),
             {"dlt on Arrow": peer("cdc_dlt", EVENTS_10X)}),
        Case("s3", "`orders import`, 2,000 orders, S3 with 20 ms added", from_slow_s3(ON_S3),
             {"boto3, reading one by one": from_slow_s3(ON_S3, one_by_one=True)}),
        Case("check-small", "`adjustments check --out`, 1,000 rows", check(FEW_ROWS),
             {"`import dagster`": import_dagster}),
    ],
    "growth": [
        Case("orders-10x", "`orders import`, 1,000,000 orders", load(ORDERS_10X), {"100,000": load(ORDERS)}),
        Case("check-10x", "`adjustments check --out`, 10,000,000 rows", check(CSV_10X), {"1,000,000": check(CSV)}),
        Case("submit-10x", "`adjustments submit`, 10,000,000 rows", load(CSV_10X), {"1,000,000": load(CSV)}),
        Case("cdc-10x", "`cdc ingest`, 10,000,000 events", load(EVENTS_10X), {"1,000,000": load(EVENTS)}),
        Case("orders-day", "A day's 3,000 orders into 1,000,000", load_after(ORDERS_10X, DAY),
             {"Into a nearly empty home": load_after(Input("orders", 100), DAY)}),
        Case("cdc-few", "1,000 events into a log of 10,000,000", load_after(EVENTS_10X, FEW_EVENTS),
             {"Into a nearly empty home": load_after(FEW_EVENTS, FEW_EVENTS)}),
        Case("plan", "`replay --plan` over 25,000 files (100,000 batches)", _plan(MANY_FILES),
             {"Over one file": _plan(FEW_EVENTS)}),
    ],
    "shapes": [
        Case("orders-small", "`orders import`, 100 orders", load(Input("orders", 100))),
        Case("orders-years", "`orders import`, 11,000 orders over 3 years of dates", load(YEARS)),
        Case("submit-small", "`adjustments submit`, 1,000 rows", load(FEW_ROWS)),
        Case("submit-csv", "`adjustments submit`, 1,000,000 rows, CSV", load(CSV)),
        Case("check-parquet", "`adjustments check --out`, 1,000,000 rows, Parquet",
             check(replace(CSV, shape="parquet"))),
        Case("check-gzip", "`adjustments check --out`, 1,000,000 rows, gzip", check(replace(CSV, shape="gzip"))),
        Case("check-invalid", "`adjustments check --out --report`, 1,000,000 rows, all invalid",
             check(replace(CSV, shape="invalid"), report=True)),
        Case("cdc-small", "`cdc ingest`, 1,000 events", load(FEW_EVENTS)),
        Case("cdc-tiny-files", "`cdc ingest`, 5,000 files of 10 events", load(TINY_FILES)),
        Case("cdc-schemas", "`cdc ingest`, 1,000,000 events, each with its schema",
             load(replace(EVENTS, shape="schemas"))),
        Case("cdc-wide", "`cdc ingest`, 100,000 events of 100 columns", load(WIDE)),
    ],
    "home": [
        Case("status", "`status`", command(FULL, "status")),
        Case("batches", "`batches`", command(FULL, "batches")),
        Case("sql", "`sql`, sales by date", command(FULL, "sql", "SELECT business_date, sum(total) "
             "FROM curated.pos_orders GROUP BY 1")),
        Case("trace", "`trace` of a change", trace(FULL)),
        Case("verify", "`verify`",
             command(FULL, "verify", gives=lambda found: not found["drift"] + found["unchecked"])),
        Case("replay", "`replay entity --all`", command(FULL, *_REPLAY, "--all", gives=lambda done: not any(
            done["changes"][kind] for kind in ("added", "changed", "removed")))),
    ],
}
# fmt: on

# These start servers of their own, and print their figures as sentences.
PROGRAMS = {
    "sensor-latency": ["benchmarks.sensors", "latency"],
    "sensor-idle": ["benchmarks.sensors", "idle"],
    "backfill": ["benchmarks.sensors", "backfill"],
    "mysql-staging": ["benchmarks.mysql_staging"],
}
