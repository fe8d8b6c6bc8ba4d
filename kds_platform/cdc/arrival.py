"""The raw layer: finds the files that a request names, and keeps an immutable copy of each."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from kds_platform.cdc.declaration import Declaration
from kds_platform.cdc.requests import MAX_EPOCH, IngestRequest
from kds_platform.errors import PermanentError
from kds_platform.ledger import Batch, Layer
from kds_platform.ledger.tables import now
from kds_platform.runtime.artifacts import is_intact
from kds_platform.runtime.work import Work
from kds_platform.storage import ObjectStore, StoredObject, Stores, sha256_of
from kds_platform.storage.parallel import for_each_file, in_groups

_FILES_IN_ONE_STEP = 500  # Bounds the copies that wait in scratch space.
_BYTES_KEPT_AT_ONCE = 48 * 1024 * 1024  # These go to disk while the next are copied.


class Landed(NamedTuple):
    store: ObjectStore
    listed: StoredObject
    epoch: int

    @property
    def uri(self) -> str:
        return self.store.uri(self.listed.key)

    @property
    def name(self) -> str:
        return os.fsencode(self.listed.key.rpartition("/")[2]).decode(errors="backslashreplace")


class _Copy(NamedTuple):
    landed: Landed
    path: Path
    checksum: str
    identity: str


@dataclass
class Arrival:
    """A source that cannot be taken is noted in `errors`, and holds up no other."""

    work: Work
    declaration: Declaration
    errors: list[PermanentError] = field(default_factory=list)

    def receive(self, request: IngestRequest) -> list[Batch]:
        """The raw batch of each distinct file, whether it is new or was received before."""
        found: dict[str, Landed] = {}
        for source in request.sources:
            with self._noting_refusal():
                found |= {each.uri: each for each in _files_at(self.work.tenant.platform.stores, source, request.epoch)}
        self.work.tenant.refuse_others_files(found)
        files = list(found.values())
        raws: dict[str, Batch] = {}
        for start in range(0, len(files), _FILES_IN_ONE_STEP):
            self.work.progress("Copying to raw", start, len(files))
            numbered = list(enumerate(files[start : start + _FILES_IN_ONE_STEP]))
            with closing(for_each_file(self._copy, numbered)) as copies:
                for group in in_groups(filter(None, copies), lambda each: each.landed.listed.size, _BYTES_KEPT_AT_ONCE):
                    raws |= self._keep(group)
        if self.errors and not raws:
            raise self.errors[0]
        return list(raws.values())

    def _copy(self, numbered: tuple[int, Landed]) -> _Copy | None:
        (number, landed), work = numbered, self.work
        path = work.scratch / f"arrived-{number}"
        with self._noting_refusal():
            landed.store.download(landed.listed, path)
            checksum = sha256_of(path)
            parts = (work.flow, work.tenant.name, self.declaration.entity, str(landed.epoch), landed.name, checksum)
            return _Copy(landed, path, checksum, hashlib.sha256("/".join(parts).encode()).hexdigest())
        return None

    def _keep(self, copies: list[_Copy]) -> dict[str, Batch]:
        work, distinct = self.work, {each.identity: each for each in copies}
        known = {raw.identity: raw for raw in work.ledger.batches.among(work.tenant.name, "identity", distinct)}
        raws = {name: known.get(name) or _new_batch(work, self.declaration, each) for name, each in distinct.items()}

        def store(each: _Copy) -> None:
            raw = raws[each.identity]
            if each.identity not in known or not is_intact(work.tenant, raw):
                work.tenant.artifacts.move_in(str(raw.artifact_key), each.path)

        list(for_each_file(store, list(distinct.values())))
        new = [raw for raw in raws.values() if raw.identity not in known]
        work.ledger.batches.save(*new)
        work.acknowledge(self.declaration.entity, {each.landed.uri: [each.landed.listed] for each in copies})
        for raw in new:
            work.touch(Layer.RAW, raw.date, [raw.batch_id], files=1)
        for each in copies:
            each.path.unlink(missing_ok=True)
        return raws

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        try:
            yield
        except PermanentError as error:
            self.errors.append(error)


def _files_at(stores: Stores, source: str, epoch: int | None) -> list[Landed]:
    store, key = stores.object(source)
    if single := key and store.stat(key):
        listing = [single]
    else:
        store = stores.folder(source)
        listing = store.objects()
    if not listing:
        raise PermanentError("NO_FILES", f"{source} is not a file, or a folder with files in it. Check the path.")
    return [Landed(store, listed, _epoch(store.uri(listed.key), epoch)) for listed in listing]


def _new_batch(work: Work, declaration: Declaration, copy: _Copy) -> Batch:
    plain_name = re.sub(r"[^A-Za-z0-9._-]", "_", copy.landed.name)[-80:]
    return work.raw_batch(
        now().date(),
        entity=declaration.entity,
        identity=copy.identity,
        source_uri=copy.landed.uri,
        artifact_key=f"{declaration.folder}/raw/{copy.identity[:24]}-{plain_name}",
        checksum=copy.checksum,
        detail={"name": copy.landed.name, "epoch": copy.landed.epoch, "source_version": copy.landed.listed.version},
    )


def _epoch(uri: str, asked: int | None) -> int:
    folders = re.findall(r"/epoch=([^/]*)(?=/)", unquote(uri), re.IGNORECASE)
    if not folders:
        return asked or 0
    if not re.fullmatch(r"[0-9]{1,10}", folders[-1]) or int(folders[-1]) > MAX_EPOCH:
        raise PermanentError(
            "INVALID_REQUEST", f"The epoch in {uri} is not a whole number up to {MAX_EPOCH:,}. Rename the folder."
        )
    if asked not in (None, int(folders[-1])):
        raise PermanentError(
            "INVALID_REQUEST", f"--epoch {asked} contradicts the folder of {uri}. Leave it out, or move the file."
        )
    return int(folders[-1])
