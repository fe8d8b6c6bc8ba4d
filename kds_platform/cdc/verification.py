"""Rebuilds an entity from its raw artifacts in scratch space, and compares that with curated. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from kds_platform.cdc.artifacts import damaged
from kds_platform.cdc.chains import FLOW, Chain, chains_of
from kds_platform.cdc.declaration import Declaration, declared
from kds_platform.cdc.events import file_number
from kds_platform.cdc.preparation import Draft, draft_batches
from kds_platform.cdc.tables import change_log
from kds_platform.cdc.tables.fold import compare, fold
from kds_platform.cdc.tables.schema import Tables
from kds_platform.errors import counted
from kds_platform.ledger import BatchStatus, Layer
from kds_platform.runtime.audit import Finding, Verdict
from kds_platform.runtime.platform import TenantSpace
from kds_platform.runtime.progress import Progress, no_progress
from kds_platform.runtime.request import Changes
from kds_platform.storage.folder import FolderStore
from kds_platform.templates import Sql
from kds_platform.warehouse.duckdb.session import scratch_session


@dataclass(frozen=True)
class Comparison:
    entity: str
    file_count: int = 0
    drift: Changes = field(default_factory=Changes)  # What a replay of those files would do to curated.
    unchecked: list[str] = field(default_factory=list)  # If there is any reason here, nothing was compared.


def verify(tenant: TenantSpace, progress: Progress) -> list[Finding]:
    loaded = {
        str(each.entity) for each in tenant.platform.ledger.batches.find(tenant.name, flow=FLOW, layer=Layer.CURATED)
    }
    entities = sorted(loaded | set(tenant.settings.cdc.entities))
    return [finding for entity in entities for finding in _findings(tenant, entity, progress)]


def _findings(tenant: TenantSpace, entity: str, progress: Progress) -> Iterator[Finding]:
    if entity not in tenant.settings.cdc.entities:
        yield Finding(FLOW, entity, Verdict.UNCHECKED, "The entity is no longer declared.")
        return
    with TemporaryDirectory(prefix="kds-verify-") as scratch:
        found = verify_entity(tenant, entity, Path(scratch), progress)
    if found.unchecked:
        yield from (Finding(FLOW, entity, Verdict.UNCHECKED, reason) for reason in found.unchecked)
    elif (drift := found.drift).added or drift.changed or drift.removed:
        detail = f"Rows missing: {drift.added:,}. Altered: {drift.changed:,}. In no file: {drift.removed:,}."
        command = declared(tenant.settings, entity).rebuild_command(tenant.name)
        yield Finding(FLOW, entity, Verdict.DRIFT, detail, command)
    elif found.file_count:
        yield Finding(FLOW, entity, Verdict.MATCHES, f"{counted(found.file_count, 'file')}.")


def verify_entity(tenant: TenantSpace, entity: str, scratch: Path, progress: Progress = no_progress) -> Comparison:
    """`scratch` is an empty folder. Hold the flow's lease, or a writer may be seen halfway."""
    declaration, ledger = declared(tenant.settings, entity), tenant.platform.ledger
    raws = ledger.batches.find(tenant.name, flow=FLOW, entity=entity, layer=Layer.RAW, status=BatchStatus.COMPLETE)
    chains = [chain for chain in chains_of(ledger, raws) if chain.has(Layer.STAGED)]
    if reasons := _obstacles(tenant, declaration, chains):
        return Comparison(entity, unchecked=reasons)
    if not chains:
        return Comparison(entity)
    drafts = draft_batches(tenant, declaration, chains, scratch, progress)
    if reasons := [draft.batch.error["message"] for draft in drafts if draft.batch.error]:
        return Comparison(entity, unchecked=reasons)
    progress("Comparing with curated")
    return Comparison(entity, len(chains), _drift(tenant, declaration, drafts, scratch))


def _obstacles(tenant: TenantSpace, declaration: Declaration, chains: list[Chain]) -> list[str]:
    if any(chain.batches[Layer.STAGED].fingerprint != declaration.fingerprint for chain in chains):
        return [f"The declaration has changed; run `{declaration.rebuild_command(tenant.name)}` first."]
    lost = damaged(tenant, [chain.raw for chain in chains])
    return [f"The raw artifact of batch {batch.batch_id} is gone or altered." for batch in lost] + [
        f"Batch {chain.raw.batch_id} is staged but not yet in curated."
        for chain in chains
        if not chain.is_current(Layer.CURATED)
    ]


def _drift(tenant: TenantSpace, declaration: Declaration, drafts: list[Draft], scratch: Path) -> Changes:
    store = FolderStore(scratch)
    for draft in drafts:
        store.move_in(str(draft.batch.artifact_key), draft.parquet)
    chains = [Chain({Layer.RAW: draft.chain.raw, Layer.PREPARED: draft.batch}) for draft in drafts]
    with tenant.warehouse.reading() as session:
        live = Tables(session, declaration)
        query = live.render("fold/rows_in_scope", keys=None)
        copy = session.export_parquet(query, scratch / "curated")[""] if live.exists("curated") else None
    with scratch_session(scratch, tenant.settings.warehouse.memory_limit) as session:
        for schema in ("staging", "curated"):
            session.run("warehouse/create_schema", schema=schema)
        tables = Tables(session, declaration)
        tables.provide()
        change_log.load(tables, store, chains, {declaration.fingerprint: declaration})
        folded = fold(tables, tenant.name, [file_number(chain.raw.batch_id) for chain in chains])
        if copy is None:
            return folded.changes
        with session.parquet_table("live", store, [str(copy.relative_to(scratch))], tables.types(declaration.columns)):
            return compare(tables, tables.render("fold/rows_in_scope", keys=None), Sql("FROM live"), declaration)
