"""What the reader of each format supplies."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import pyarrow as pa

from kds_platform.cdc.reading.content import Block
from kds_platform.cdc.reading.engine import Engine
from kds_platform.cdc.reading.report import FileReport

Blocks = Iterator[Block]


class Reader(Protocol):
    def pieces(self, report: FileReport, blocks: Blocks) -> Iterator[pa.Table]:
        """A file's rows as text, with their `line`. The pieces of every file have the same columns."""

    def no_rows(self) -> pa.Table:
        """The piece of an empty file."""

    def typed(self, engine: Engine, chunk: pa.Table, reports: Mapping[int, FileReport]) -> pa.Table:
        """One row, in order, for each in `chunk`, with the columns of `sql/cdc/reading/events.sql`."""
