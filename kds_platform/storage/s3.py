"""An object store under one prefix of an S3 bucket. As in AWS's own tools, an `s3://` URI is not percent-encoded."""

import errno
import io
import os
import shutil
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from operator import length_hint
from pathlib import Path
from typing import Any, BinaryIO

from boto3.s3.transfer import TransferConfig
from botocore.exceptions import ClientError

from kds_platform import aws
from kds_platform.storage.interface import StoredObject, is_passed_over, source_changed
from kds_platform.storage.s3_helper import MOST_WAITING, Helper

_BYTES_IN_FLIGHT = 64 * 1024 * 1024
_OBJECTS_WORTH_A_HELPER = 1_000
_MAX_HELPERS = min((os.cpu_count() or 1) - 1, 3)
_TRANSFER_RETRIES = 2
_UNAVAILABLE = "STORAGE_UNAVAILABLE"
# It covers a whole object even when that is uploaded in parts. A reader cannot verify the default, CRC32, if so.
_CHECKSUM = {"ChecksumAlgorithm": "CRC64NVME"}
_TRANSFER = TransferConfig(preferred_transfer_client="classic")


class S3Store:
    def __init__(self, uri: str) -> None:
        self._client = aws.open_client("s3")
        self._uri = uri.rstrip("/")
        self._bucket, _, self._prefix = f"{self._uri}/".removeprefix("s3://").partition("/")

    def uri(self, key: str = "") -> str:
        return f"{self._uri}/{key}" if key else self._uri

    def key_of(self, uri: str) -> str | None:
        return uri[len(self._uri) + 1 :].rstrip("/") if f"{uri}/".startswith(f"{self._uri}/") else None

    def objects(self, folder: str = "") -> list[StoredObject]:
        start = _as_prefix(folder)
        return self._objects_on(self._pages(start), start)

    def folders(self, folder: str = "") -> list[str]:
        return self.contents(folder)[0]

    def contents(self, folder: str = "") -> tuple[list[str], list[StoredObject]]:
        start = _as_prefix(folder)
        pages = list(self._pages(start, Delimiter="/"))
        found = (entry for page in pages for entry in page.get("CommonPrefixes", []))
        names = (entry["Prefix"][len(self._prefix + start) : -1] for entry in found)
        return sorted(name for name in names if name and not is_passed_over(name)), self._objects_on(pages, start)

    def stat(self, key: str) -> StoredObject | None:
        # By a listing, since HEAD cannot tell a missing key from a missing bucket.
        first = next(self._pages(key, MaxKeys=1)).get("Contents", [])
        return next((found for found in map(self._describe, first) if found.key == key), None)

    def read(self, key: str) -> bytes:
        content = io.BytesIO()
        self._fetch(key, content)
        return content.getvalue()

    def read_listed(self, objects: Iterable[StoredObject]) -> Iterator[bytes]:
        ahead: deque[tuple[StoredObject, Future[bytes | None]]] = deque()
        held = 0

        def oldest() -> bytes:
            nonlocal held
            listed, reading = ahead.popleft()
            held -= listed.size
            return self.read_as_listed(listed) if (content := reading.result()) is None else content

        with ExitStack() as started:
            readers = ThreadPoolExecutor(aws.REQUESTS_IN_FLIGHT)
            started.callback(readers.shutdown, cancel_futures=True)
            helper_count = min(length_hint(objects) // _OBJECTS_WORTH_A_HELPER, _MAX_HELPERS)
            helpers = [started.enter_context(closing(Helper(self._uri))) for _ in range(helper_count)]
            most_ahead = 4 * aws.REQUESTS_IN_FLIGHT + helper_count * MOST_WAITING
            for listed in objects:
                while ahead and (held + listed.size > _BYTES_IN_FLIGHT or len(ahead) >= most_ahead):
                    yield oldest()
                taken = next(filter(None, (helper.offer(listed) for helper in helpers)), None)
                ahead.append((listed, taken or readers.submit(self.read_as_listed, listed)))
                held += listed.size
            while ahead:
                yield oldest()

    def read_as_listed(self, listed: StoredObject) -> bytes:
        content = io.BytesIO()
        self._fetch(listed.key, content, listed.version)
        return content.getvalue()

    def download(self, listed: StoredObject, target: Path) -> None:
        with target.open("wb") as file:
            self._fetch(listed.key, file, listed.version)

    @contextmanager
    def reading(self, key: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="kds-s3-") as folder:
            # The end of the name, which says what kind of file it is; a whole one can be too long for a disk.
            copy = Path(folder) / key.rpartition("/")[2][-60:]
            with copy.open("wb") as file:
                self._fetch(key, file)
            yield copy

    def write(self, key: str, content: bytes) -> None:
        with self._errors("write", key):
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=content, **_CHECKSUM)

    def move_in(self, key: str, file: Path) -> None:
        with self._errors("write", key), file.open("rb") as content:
            self._client.upload_fileobj(content, self._bucket, self._prefix + key, dict(_CHECKSUM), Config=_TRANSFER)
        file.unlink()

    def delete(self, key: str) -> None:
        with self._errors("delete", key):
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)
            for page in self._pages(_as_prefix(key)):
                if doomed := [{"Key": entry["Key"]} for entry in page.get("Contents", [])]:
                    answer = self._client.delete_objects(Bucket=self._bucket, Delete={"Objects": doomed, "Quiet": True})
                    if failures := answer.get("Errors"):
                        raise aws.refusal(failures[0]["Code"], f"Could not delete {self.uri(key)}", _UNAVAILABLE)

    def _errors(self, verb: str, key: str) -> AbstractContextManager[None]:
        return aws.translated_errors(verb, self.uri(key), unavailable=_UNAVAILABLE)

    def _pages(self, start: str, **options: object) -> Iterator[dict[str, Any]]:
        listing = self._client.get_paginator("list_objects_v2")
        with self._errors("list", start):
            yield from listing.paginate(Bucket=self._bucket, Prefix=self._prefix + start, **options)

    def _objects_on(self, pages: Iterable[dict[str, Any]], start: str) -> list[StoredObject]:
        listed = (self._describe(entry) for page in pages for entry in page.get("Contents", []))
        return sorted(
            each
            for each in listed
            if (each.size or not f"/{each.key}".endswith("/"))  # Consoles make an empty object for each folder.
            and not any(map(is_passed_over, each.key[len(start) :].split("/")))
        )

    def _describe(self, entry: dict[str, Any]) -> StoredObject:
        key = entry["Key"][len(self._prefix) :]
        return StoredObject(key, entry["Size"], entry["ETag"].strip('"'), entry["LastModified"].timestamp())

    def _fetch(self, key: str, target: BinaryIO, version: str | None = None) -> None:
        condition = {"IfMatch": f'"{version}"'} if version else {}
        with self._errors("read", key):
            try:
                for _ in range(_TRANSFER_RETRIES):  # Tenacity would add a twentieth to each small read.
                    with suppress(*aws.BROKEN_TRANSFERS):
                        return self._transfer(key, target, condition)
                return self._transfer(key, target, condition)
            except ClientError as error:
                if aws.error_code(error) not in ("NoSuchKey", "PreconditionFailed"):
                    raise
                if version:
                    raise source_changed(self.uri(key)) from None
                raise FileNotFoundError(errno.ENOENT, "No such object", self.uri(key)) from None

    def _transfer(self, key: str, target: BinaryIO, condition: dict[str, str]) -> None:
        """Reading the body to its end verifies its length and its checksum."""
        target.seek(0)
        target.truncate()
        answer = self._client.get_object(
            Bucket=self._bucket, Key=self._prefix + key, ChecksumMode="ENABLED", **condition
        )
        with closing(answer["Body"]) as body:
            shutil.copyfileobj(body, target)


def _as_prefix(folder: str) -> str:
    return f"{folder.strip('/')}/".removeprefix("/")
