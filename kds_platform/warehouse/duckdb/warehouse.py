"""A tenant's warehouse in one DuckDB file."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from kds_platform.errors import PermanentError, TransientError, UsageError
from kds_platform.settings.warehouse import WarehouseSettings
from kds_platform.templates import Sql
from kds_platform.warehouse.duckdb.session import BASE_CONFIG, DuckDbSession, translated_errors
from kds_platform.warehouse.interface import QueryResult, Warehouse, not_one_query


class DuckDbWarehouse(Warehouse):
    def __init__(self, path: Path, settings: WarehouseSettings) -> None:
        if re.search(r"[\\\ud800-\udfff]", path.as_posix()):  # DuckDB would open another path: it reads \ as /.
            raise UsageError(
                "INVALID_SETTINGS", f"DuckDB cannot open {path}: the path has a \\ or is not UTF-8. Move the home."
            )
        self.path = path
        self._settings = settings

    @contextmanager
    def connect(self, *, read_only: bool) -> Iterator[DuckDbSession]:
        with translated_errors():
            if not read_only and not self.path.exists():
                self._create()
            connection = self._open(read_only) if self.path.exists() else duckdb.connect(config=BASE_CONFIG)
        # Readers share the file, so each session spills to a folder of its own.
        with tempfile.TemporaryDirectory(prefix="kds-spill-") as spill, connection:
            session = DuckDbSession(connection)
            if read_only:
                session.run("warehouse/duckdb/spill_to", folder=spill)
            yield session

    def query(self, text: str) -> QueryResult:
        with self.reading() as session:
            assert isinstance(session, DuckDbSession)
            session.execute(Sql("SET enable_external_access = false"))
            session.execute(Sql("SET lock_configuration = true"))
            try:
                statements = session.connection.extract_statements(text)
                kinds = [statement.type for statement in statements]
                if kinds not in ([duckdb.StatementType.SELECT], [duckdb.StatementType.EXPLAIN]):
                    raise not_one_query()
                cursor = session.connection.execute(statements[0])
                return QueryResult([column[0] for column in cursor.description], cursor.fetchall())
            except duckdb.Error as error:
                raise PermanentError("INVALID_QUERY", str(error)) from None

    def _create(self) -> None:
        """Made aside and linked in, so that a crash or a race never leaves half a database."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=self.path.parent) as aside:
            draft = Path(aside) / self.path.name
            duckdb.connect(draft, config=BASE_CONFIG).close()
            with suppress(FileExistsError):
                self.path.hardlink_to(draft)

    def _open(self, read_only: bool) -> duckdb.DuckDBPyConnection:
        timeout = self._settings.lock_timeout_seconds
        patiently = Retrying(
            retry=retry_if_exception(_is_in_use),
            stop=stop_after_delay(timeout),
            wait=wait_random(0.02, 0.2),
            reraise=True,
        )
        # A row group is compressed sooner while it is still in the processor's cache.
        config = BASE_CONFIG | {"memory_limit": self._settings.memory_limit, "write_buffer_row_group_count": 1}
        try:
            return patiently(duckdb.connect, self.path, read_only=read_only, config=config)
        except duckdb.Error as error:
            if not _is_in_use(error):
                raise
            raise TransientError(
                "WAREHOUSE_BUSY",
                f"{self.path} was in use for {timeout:g} s (warehouse.lock_timeout_seconds). "
                "Close any program that has it open, or wait for the running work, and try again.",
            ) from None


def _is_in_use(error: BaseException) -> bool:
    """By another process, or by another thread of this one in the other mode."""
    return isinstance(error, duckdb.ConnectionException) or "Could not set lock" in str(error)
