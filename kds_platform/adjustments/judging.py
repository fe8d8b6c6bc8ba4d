"""Applies the rules to a file's cells, a slice at a time, and gives the rows as `prepared.csv` spells them."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from kds_platform.adjustments import rules, symbols
from kds_platform.adjustments.columns import COLUMNS, MONEY, NAMES, is_cut_off
from kds_platform.adjustments.reading import Cells
from kds_platform.templates import Sql
from kds_platform.warehouse.duckdb.session import DuckDbSession
from kds_platform.warehouse.interface import Row

_ROWS_AT_ONCE = 1_000_000
_ROWS_IN_A_TASK = 30_000
# Needs no tidying and reads one way only, unlike `1.234`. Nearly every amount is such.
_PLAIN_AMOUNT = r"-?(0|[1-9]\d{0,7})(\.(\d{1,2}|\d{4,9}))?"
_MONTH_SPELLINGS = [[month, month[:3], *(["sept"] if month == "september" else [])] for month in rules.MONTHS]
_READ_BY_ROW = ["upc", "amount", *(column.name for column in COLUMNS if column.max_length)]
_READ_BY_SPELLING = [name for name in NAMES if name not in _READ_BY_ROW]


@dataclass(frozen=True)
class JudgedSlice:
    rows: pa.Table  # `row_id`, the fourteen columns and `rounded_amount` as text, and `faults`.
    totals: list[Row]  # Of `check/totals.sql`.
    valid_fingerprints: pa.Array


def judge(session: DuckDbSession, cells: Cells) -> Iterator[JudgedSlice]:
    """The references must be loaded. If the caller lets go of the cells, each slice's are freed once it is judged."""
    session.connection.register("cells", cells.table)
    session.run(
        "adjustments/check/spelled_amounts",
        plain_amount=_PLAIN_AMOUNT,
        symbol_pattern=symbols.SYMBOL_PATTERN,
        has_semicolons=cells.has_semicolons,
        is_cut_off=is_cut_off(cells.sheet, cells.ignored_columns),
    )
    query = session.render(
        "adjustments/check/judge",
        columns=COLUMNS,
        names_read_by_row=_READ_BY_ROW,
        rules=rules.RULES,
        cell_errors=rules.CELL_ERRORS,
        symbol_and_code=symbols.SYMBOL_AND_CODE,
        money=Sql(MONEY),
        minor_units=[row[0] for row in session.execute(Sql("SELECT DISTINCT minor_units FROM currency_code"))] or [0],
    )
    session.connection.unregister("cells")
    waiting = deque(cells.table.slice(start, _ROWS_AT_ONCE) for start in range(0, len(cells.table), _ROWS_AT_ONCE))
    del cells
    while waiting:
        yield _judge_slice(session, query, waiting.popleft())
        if waiting:
            pa.default_memory_pool().release_unused()


def _judge_slice(session: DuckDbSession, query: Sql, typed: pa.Table) -> JudgedSlice:
    offered = {name: typed[name] for name in [*_READ_BY_ROW, "amount_is_number"]} | {"place": pa.arange(0, len(typed))}
    respelled, few_valued = {}, {}
    with ThreadPoolExecutor(1) as beside:
        encoded = beside.map(_encoded, typed.select(_READ_BY_SPELLING).columns)
        for name, column in zip(_READ_BY_SPELLING, encoded, strict=True):
            meanings, canonical = _meanings(session, name, column)
            offered |= meanings | {f"{name}_is_blank": pc.is_null(typed[name])}
            if not name.endswith("_id"):
                few_valued[name] = column, canonical
            elif not canonical.equals(column.dictionary):
                respelled[name] = canonical.take(column.indices)
    session.connection.register("slice", pa.Table.from_batches(pa.table(offered).to_batches(_ROWS_IN_A_TASK)))
    verdicts = session.connection.sql(query).to_arrow_table(_ROWS_IN_A_TASK)
    session.connection.register("verdicts", verdicts)
    totals = session.run("adjustments/check/totals")
    fingerprints = verdicts["fingerprint"].filter(pc.equal(verdicts["faults"], 0)).combine_chunks()

    order = pc.inverse_permutation(verdicts["place"].combine_chunks())
    if len(order) != len(typed) or order.null_count:
        raise RuntimeError("Each row must have exactly one verdict.")
    ordered = verdicts.select(["faults", "upc", "amount", "rounded_amount"]).take(order)
    respelled |= {name: ordered[name] for name in ("upc", "amount") if ordered[name].null_count < len(typed)}
    shown = {name: typed[name] for name in ["row_id", *NAMES]}
    for name, canonical in respelled.items():
        shown[name] = pc.if_else(pc.and_(_passed(ordered, name), pc.is_valid(canonical)), canonical, typed[name])
    for name, (column, canonical) in few_valued.items():
        shown[name] = _still_encoded(column, canonical, _passed(ordered, name))
    rounded = pc.if_else(_passed(ordered, "amount"), ordered["rounded_amount"], None)
    return JudgedSlice(pa.table(shown | {"rounded_amount": rounded, "faults": ordered["faults"]}), totals, fingerprints)


def _encoded(typed: pa.ChunkedArray) -> pa.DictionaryArray:
    return pc.dictionary_encode(typed.combine_chunks(), null_encoding="encode")


def _meanings(session: DuckDbSession, name: str, encoded: pa.DictionaryArray) -> tuple[dict[str, pa.Array], pa.Array]:
    """The columns that the rules read for this one, and the canonical text of each spelling."""
    spellings = encoded.dictionary
    session.connection.register("spellings", pa.table({"typed": spellings, "place": pa.arange(0, len(spellings))}))
    query = session.render(
        "adjustments/check/meanings",
        column=name,
        cell_errors=rules.CELL_ERRORS,
        flags=rules.FLAGS,
        months=_MONTH_SPELLINGS,
    )
    meant = session.connection.sql(query).to_arrow_table()
    found = {field: meant[field].combine_chunks() for field in meant.column_names}
    canonical = found.pop("canonical")
    by_row = {f"{name}_{field}": values.take(encoded.indices) for field, values in found.items()}
    return by_row, canonical


def _still_encoded(typed: pa.DictionaryArray, canonical: pa.Array, passed: pa.ChunkedArray) -> pa.DictionaryArray:
    """Canonical where it passed, and as typed elsewhere. Spelled out, these columns would take twice the memory."""
    if canonical.equals(typed.dictionary):
        return typed
    shift = pc.multiply(passed.combine_chunks().cast(pa.int32()), pa.scalar(len(canonical), pa.int32()))
    return pa.DictionaryArray.from_arrays(pc.add(typed.indices, shift), pa.concat_arrays([typed.dictionary, canonical]))


def _passed(verdicts: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.equal(pc.bit_wise_and(verdicts["faults"], rules.FAULTS_OF[name]), 0)
