"""Where published files go, and how readers are switched to them."""

from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from kds_platform.extras import needing_extra
from kds_platform.orders.snapshot import folder_of
from kds_platform.orders.tables import Table
from kds_platform.runtime.platform import TenantSpace
from kds_platform.storage import ObjectStore

if TYPE_CHECKING:
    from kds_platform.orders.glue import GlueCatalog

PUBLISHED_FOLDER = "published"


def table_folder(table: Table) -> str:
    return f"{PUBLISHED_FOLDER}/{table.short_name}"


class Catalog(Protocol):
    def switch(self, table: Table, files: Mapping[date, Path | None]) -> None:
        """Make each local file the whole of its date, in one step for that date. None removes the date."""


class NoCatalog:
    """Readers go by the folder, so each date has one fixed key, which a finished file replaces atomically."""

    def __init__(self, artifacts: ObjectStore, check_lease: Callable[[], None]) -> None:
        self._artifacts, self._check_lease = artifacts, check_lease

    def switch(self, table: Table, files: Mapping[date, Path | None]) -> None:
        for day, file in files.items():
            folder = f"{table_folder(table)}/{folder_of(day)}"
            self._check_lease()
            if file:
                self._artifacts.move_in(f"{folder}/data.parquet", file)
            else:
                self._artifacts.delete(folder)


def open_catalog(tenant: TenantSpace, check_lease: Callable[[], None]) -> Catalog:
    return open_glue(tenant, check_lease) if tenant.settings.catalog.glue else NoCatalog(tenant.artifacts, check_lease)


def open_glue(tenant: TenantSpace, check_lease: Callable[[], None] = lambda: None) -> "GlueCatalog":
    with needing_extra("aws", "The Glue catalog"):
        from kds_platform.orders.glue import GlueCatalog
    return GlueCatalog(tenant, check_lease)
