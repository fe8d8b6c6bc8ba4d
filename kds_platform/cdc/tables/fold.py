"""Folds the change log into the curated table. The caller holds the transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kds_platform.cdc.declaration import Declaration
from kds_platform.cdc.tables.schema import Tables
from kds_platform.cdc.tables.winners import KEYS, fill_unavailable, horizon_of, winners
from kds_platform.runtime.request import Changes
from kds_platform.templates import Sql


@dataclass(frozen=True)
class Folded:
    changes: Changes = field(default_factory=Changes)
    unavailable_values: int = 0
    live_rows: dict[int, int] = field(default_factory=dict)  # By file number, of the keys that were folded.
    possible_resets: frozenset[int] = frozenset()


def fold(tables: Tables, tenant: str, numbers: Sequence[int], *, every_key: bool = False) -> Folded:
    """Fold the keys that these files touch, or touched before they were replaced or removed."""
    horizon, state = horizon_of(tables), tables.read_state()
    keys = None if every_key or state is None or state.folded_horizon != horizon.identity else KEYS
    if keys:
        tables.run("fold/touched_keys", numbers=numbers)
    with winners(tables, horizon, keys):
        unavailable_values = fill_unavailable(tables, horizon)
        rows = tables.render("fold/rows", tenant=tenant)
        live_rows: dict[int, int] = dict(tables.run("fold/wins"))
        if tables.run("fold/any_row"):
            changes = compare(tables, rows, tables.render("fold/rows_in_scope", keys=keys), tables.declaration)
        else:
            changes = Changes(added=sum(live_rows.values()))
        tables.run("fold/delete_keys" if keys else "log/delete_all", table=tables.curated)
        tables.run("fold/insert", rows=rows)
        losers = [number for number in numbers if number not in live_rows]
        resets = tables.run("fold/possible_resets", numbers=losers, horizon=horizon) if losers else []
    tables.run("log/delete_of_files", table=tables.touched, column="_etl_file", numbers=numbers)
    if not keys:
        tables.write_state(horizon.identity)
    return Folded(changes, unavailable_values, live_rows, frozenset(row[0] for row in resets))


def compare(tables: Tables, new: Sql, old: Sql, old_declaration: Declaration | None) -> Changes:
    """Both are queries for curated rows. With no declaration of the old ones, none of them counts as kept."""
    declaration = tables.declaration
    was = {column.name.lower(): column for column in old_declaration.columns} if old_declaration else {}
    old_columns = {column: was[column.name.lower()] for column in declaration.columns if column.name.lower() in was}
    [(added, changed, growth)] = tables.run(
        "fold/changes", declaration=declaration, new=new, old=old, old_columns=old_columns
    )
    return Changes(added=added, changed=changed, removed=max(0, added - growth))
