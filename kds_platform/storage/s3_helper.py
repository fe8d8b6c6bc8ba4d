"""Another process that reads S3 objects. boto3 spends over a millisecond on each, which holds one process to one core.

As a program, this answers each listed object on its input with its content, in order, until the input ends.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Lock, Thread

from kds_platform import aws
from kds_platform.storage.interface import StoredObject

MOST_WAITING = 2 * aws.REQUESTS_IN_FLIGHT


class Helper:
    """Any failure answers None. The caller then reads that object itself, and so meets the real error."""

    def __init__(self, uri: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, uri],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # With no terminal, it cannot ask for a login's code.
        )
        self._waiting: deque[Future[bytes | None]] = deque()
        self._turn = Lock()
        self.is_ready = Event()
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()

    def offer(self, listed: StoredObject) -> Future[bytes | None] | None:
        """None while the helper is starting, has enough to do, or has ended."""
        assert self._process.stdin
        with self._turn:
            if not self.is_ready.is_set() or len(self._waiting) >= MOST_WAITING:
                return None
            self._waiting.append(answer := Future[bytes | None]())
        with suppress(OSError):
            self._process.stdin.write(pickle.dumps(listed))
            self._process.stdin.flush()
        return answer

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with suppress(OSError), self._process:
            pass

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                pickle.load(self._process.stdout)
                self.is_ready.set()
                while True:
                    content = pickle.load(self._process.stdout)
                    self._waiting.popleft().set_result(content)
        finally:
            with self._turn:
                self.is_ready.clear()
                while self._waiting:
                    self._waiting.popleft().set_result(None)


def _serve(uri: str) -> None:
    from kds_platform.storage.s3 import S3Store

    store, readers, writer = S3Store(uri), ThreadPoolExecutor(aws.REQUESTS_IN_FLIGHT), ThreadPoolExecutor(1)

    def answer(reading: Future[bytes] | None) -> None:
        pickle.dump(reading.result() if reading and not reading.exception() else None, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    answer(None)  # Says that it is ready.
    while True:
        writer.submit(answer, readers.submit(store.read_as_listed, pickle.load(sys.stdin.buffer)))


if __name__ == "__main__":
    try:
        _serve(sys.argv[1])
    finally:
        os._exit(0)  # Without waiting for reads that nobody wants.
