"""Speeds up what Dagster has no setting for. This is the one module that reaches past its public interface.

Left alone, its SQLite event log builds an engine and commits twice for every event, which makes a year of partitions
cost more than the data in them.
"""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

import dagster as dg
import sqlalchemy as sa
from alembic.script import ScriptDirectory
from dagster._core.instance import InstanceRef

T = TypeVar("T")
_EVENTS_IN_ONE_TRANSACTION = 250  # Other writers wait for each.
_BUSY_TIMEOUT_SECONDS = 60
_BACKFILL_POLL_SECONDS = 3


class TunedInstance(dg.DagsterInstance):
    """Named in dagster.yaml, so that the daemon and the web server use it too."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._planned: dict[str, list[dg.EventLogEntry]] = defaultdict(list)

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    config_defaults = staticmethod(InstanceRef.config_defaults)

    def handle_new_event(self, event: dg.EventLogEntry, *, batch_metadata: Any = None) -> None:
        """A new run announces each partition of each asset, in one batch that nothing subscribes to."""
        is_planned = event.dagster_event_type in (
            dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED,
            dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED,
        )
        if not (is_planned and batch_metadata and _is_sqlite(self.event_log_storage)):
            super().handle_new_event(event, batch_metadata=batch_metadata)
            return
        self._planned[batch_metadata.id].append(event)
        if batch_metadata.is_end:
            with self.event_log_storage.run_connection(event.run_id):  # type: ignore[attr-defined]
                pass  # The first connection makes the run's tables.
            log = copy.copy(self.event_log_storage)  # The daemon's other threads go on using the original.
            for chunk in in_transactions(self._planned.pop(batch_metadata.id)):
                with one_transaction(log, event.run_id):
                    log.store_event_batch(chunk)

    def get_backfill_settings(self) -> Mapping[str, Any]:
        """The daemon asks as it starts. By itself it would look for new backfills only twice a minute."""
        from dagster._daemon import controller

        controller.DEFAULT_DAEMON_INTERVAL_SECONDS = _BACKFILL_POLL_SECONDS
        return super().get_backfill_settings()


def read_migrations_once() -> None:
    """Dagster has Alembic load all its migration scripts twice for each SQLite file that it makes, as each run does."""
    from_config = ScriptDirectory.from_config
    by_location: dict[str | None, ScriptDirectory] = {}
    ScriptDirectory.from_config = staticmethod(  # type: ignore[method-assign]
        lambda config: by_location.setdefault(config.get_main_option("script_location"), from_config(config))
    )


def in_transactions(events: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(events), _EVENTS_IN_ONE_TRANSACTION):
        yield events[start : start + _EVENTS_IN_ONE_TRANSACTION]


@contextmanager
def one_transaction(log: Any, run_id: str) -> Iterator[None]:
    """Events that the block stores in this event log are committed together."""
    if not _is_sqlite(log):
        yield
        return
    with ExitStack() as held:
        index, run = (held.enter_context(_writing(log.conn_string_for_shard(shard))) for shard in ("index", run_id))
        log.index_connection = lambda: nullcontext(index)
        log.run_connection = lambda run_id: nullcontext(run)
        try:
            yield
        finally:
            del log.index_connection, log.run_connection


def _is_sqlite(log: object) -> bool:
    return hasattr(type(log), "conn_string_for_shard")


@contextmanager
def _writing(url: str) -> Iterator[sa.Connection]:
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args={"timeout": _BUSY_TIMEOUT_SECONDS})
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection
