"""Runs one worker's queries over chunks of a change file's rows, which they read as the table `chunk`.

A typing query takes as long to plan as ten megabytes do to type, and DuckDB plans even a prepared one anew each time.
So each is started once, over an endless stream, and left open for the chunks that follow.
"""

from collections import deque
from collections.abc import Iterator

import duckdb
import pyarrow as pa

from kds_platform.templates import Sql
from kds_platform.warehouse.duckdb.session import DuckDbSession, translated_errors
from kds_platform.warehouse.interface import Row

_OPEN_QUERIES = 3
_BATCH_ROWS = 4096
_PADDING_ROWS = 2048
_PASSING_ERRORS = {"Out of Memory Error": duckdb.OutOfMemoryException, "IO Error": duckdb.IOException}


class Engine:
    def __init__(self, database: DuckDbSession) -> None:
        self._database = database
        self._open: dict[Sql, _OpenQuery] = {}  # The one used last comes last.

    def summarize(self, template: str, chunk: pa.Table) -> list[Row]:
        with self._database.connection.cursor() as connection:
            connection.register("chunk", chunk)
            return DuckDbSession(connection).run(template)

    def transform(self, template: str, chunk: pa.Table, /, **values: object) -> pa.Table:
        """The query must give one row for each of the chunk's, in order, with its `file` as `_etl_file`."""
        text = self._database.render(template, **values)
        with translated_errors():
            query = self._open.pop(text, None) or _OpenQuery(self._database, text, chunk.schema)
            rows = query.rows_for(chunk)  # One that fails is not kept.
        self._open[text] = query
        if len(self._open) > _OPEN_QUERIES:
            del self._open[next(iter(self._open))]
        return rows


class _OpenQuery:
    def __init__(self, database: DuckDbSession, text: Sql, schema: pa.Schema) -> None:
        self._waiting: deque[pa.RecordBatch] = deque()
        self._session = DuckDbSession(database.connection.cursor())
        self._session.execute(Sql("SET streaming_buffer_size = '1B'"))  # Or it would run far ahead, through padding.
        stream = pa.RecordBatchReader.from_batches(schema, _endless(self._waiting, schema))
        # As a capsule: DuckDB would hand a reader to Arrow's scanner, which reads ahead on threads of its own.
        self._session.connection.register("chunk", stream.__arrow_c_stream__())
        self._results = self._session.connection.sql(text).to_arrow_reader(_BATCH_ROWS)

    def rows_for(self, chunk: pa.Table) -> pa.Table:
        self._waiting.extend(batch for batch in chunk.to_batches() if len(batch))
        batches, count = [], 0
        while count < len(chunk):
            batch = self._next_batch()
            files = batch["_etl_file"]
            batches.append(batch.filter(files.is_valid()) if files.null_count else batch)
            count += len(batches[-1])
        return pa.Table.from_batches(batches, self._results.schema)

    def _next_batch(self) -> pa.RecordBatch:
        try:
            return self._results.read_next_batch()
        except OSError as error:  # Only the text of DuckDB's error comes through Arrow.
            kind = _PASSING_ERRORS.get(str(error).partition(":")[0], duckdb.Error)
            raise kind(str(error)) from None


def _endless(waiting: deque[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Rows of nulls push a chunk's last rows through, since DuckDB gives only full batches."""
    padding = pa.record_batch([pa.nulls(_PADDING_ROWS, field.type) for field in schema], schema=schema)
    while True:
        yield waiting.popleft() if waiting else padding
