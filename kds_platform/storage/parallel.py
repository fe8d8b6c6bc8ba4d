"""Work on many files at once."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_FILES_AT_ONCE = 8


def for_each_file(action: Callable[[T], R], files: Sequence[T]) -> Generator[R, None, None]:
    """Results in order. Copying, hashing and flushing mostly wait, so they overlap well."""
    size = len(files) // (4 * _FILES_AT_ONCE) + 1  # A task for each tiny file would cost more than the file.
    groups = (files[start : start + size] for start in range(0, len(files), size))
    with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
        for results in pool.map(lambda group: list(map(action, group)), groups):
            yield from results


def in_groups(items: Iterable[T], size_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """In order, each group as soon as its sizes add up to `enough`."""
    group, size = [], 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if size >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group
