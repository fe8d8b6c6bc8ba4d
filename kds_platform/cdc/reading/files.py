"""Reads many change files at once: small ones share a chunk, large ones take several, and chunks run in parallel."""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from kds_platform.cdc.declaration import Declaration
from kds_platform.cdc.reading.content import blocks
from kds_platform.cdc.reading.debezium import DebeziumReader
from kds_platform.cdc.reading.dms import DmsReader
from kds_platform.cdc.reading.engine import Engine
from kds_platform.cdc.reading.event_file import EventFile
from kds_platform.cdc.reading.reader import Reader
from kds_platform.cdc.reading.report import FileReport, UnreadableError
from kds_platform.runtime.platform import TenantSpace
from kds_platform.runtime.progress import Progress
from kds_platform.storage.parallel import in_groups
from kds_platform.templates import Sql
from kds_platform.warehouse.duckdb.session import DuckDbSession, scratch_session

CHUNK_BYTES = 8 * 1024 * 1024
_COLUMNS_FOR_EACH_CHUNK_SIZE = 20
_MAX_CHUNK_SIZES = 8
_FAULTS_WORTH_COUNTING = 10_000
_WORKERS = min(os.cpu_count() or 1, 8)


class _Piece(NamedTuple):
    report: FileReport
    rows: pa.Table


def read_files(
    tenant: TenantSpace, declaration: Declaration, reports: Sequence[FileReport], scratch: Path, progress: Progress
) -> None:
    """Fill in each report from its raw artifact. Unless it has faults, its `parquet` then holds the events."""
    reader = _reader(tenant, declaration)
    # What a chunk costs beyond its rows grows with its columns.
    chunk_bytes = CHUNK_BYTES * min(1 + len(declaration.columns) // _COLUMNS_FOR_EACH_CHUNK_SIZE, _MAX_CHUNK_SIZES)
    # Once it has freed this much at a stroke, glibc reuses each block's memory and does not ask the kernel for new.
    bytes(30 * 1024 * 1024)
    done, file = 0, None
    with scratch_session(scratch, tenant.settings.warehouse.memory_limit) as session:
        session.execute(Sql("SET threads = 1"))  # Each chunk runs on the worker that asked for it.
        session.execute(Sql("SET disabled_optimizers = 'in_clause'"))  # It makes joins, which need not keep order.
        chunks = in_groups(_pieces(tenant, reader, reports), lambda piece: piece.rows.nbytes, chunk_bytes)
        for report, rows in _typed(session, reader, chunks):
            if file is None or file.report is not report:
                if file:
                    file.close()
                progress("Reading events", done, len(reports))
                done, file = done + 1, EventFile(declaration, report)
            file.add(rows)
        if file:
            file.close()


def _reader(tenant: TenantSpace, declaration: Declaration) -> Reader:
    max_text_bytes = tenant.warehouse.max_text_bytes
    if declaration.settings.format == "debezium":
        return DebeziumReader(declaration, max_text_bytes)
    listed = declaration.settings.dms_columns
    layouts = {tuple(earlier.settings.dms_columns) for earlier in declaration.history(tenant.artifacts)}
    shorter = [list(layout) for layout in sorted(layouts, reverse=True) if list(layout) == listed[: len(layout)]]
    return DmsReader(declaration, max_text_bytes, [layout for layout in shorter if layout])


def _pieces(tenant: TenantSpace, reader: Reader, reports: Sequence[FileReport]) -> Iterator[_Piece]:
    for report in reports:
        has_rows = False
        with tenant.artifacts.reading(report.raw_key) as path:
            try:
                for rows in reader.pieces(report, blocks(path, tenant.settings.cdc.max_unpack_ratio)):
                    has_rows = True
                    yield _Piece(report, rows.append_column("file", pa.repeat(report.number, len(rows))))
                    if report.fault_count > _FAULTS_WORTH_COUNTING:
                        break
            except UnreadableError as error:
                report.add_fault(error.line, error.reason, error.column)
        if not has_rows:
            yield _Piece(report, reader.no_rows().append_column("file", pa.array([], pa.int64())))


def _typed(session: DuckDbSession, reader: Reader, chunks: Iterator[list[_Piece]]) -> Iterator[_Piece]:
    """The same rows in the same order, typed, in one piece for each file of a chunk."""
    engines: dict[int, Engine] = defaultdict(lambda: Engine(session))

    def type_chunk(chunk: list[_Piece]) -> list[_Piece]:
        reports = {piece.report.number: piece.report for piece in chunk}
        rows = reader.typed(engines[threading.get_ident()], pa.concat_tables(piece.rows for piece in chunk), reports)
        typed, start = [], 0
        for number, own in groupby(chunk, lambda piece: piece.report.number):
            count = sum(len(piece.rows) for piece in own)
            typed.append(_Piece(reports[number], rows.slice(start, count)))
            start += count
        return typed

    waiting: deque[Future[list[_Piece]]] = deque()
    with ThreadPoolExecutor(_WORKERS) as pool:
        for chunk in chunks:
            waiting.append(pool.submit(type_chunk, chunk))
            if len(waiting) > 2 * _WORKERS:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
