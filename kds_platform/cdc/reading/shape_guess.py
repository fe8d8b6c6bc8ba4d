"""Which shapes are worth trying on the next chunk. A wrong guess costs only time, so workers share one with no lock."""

from collections.abc import Iterator

import pyarrow as pa

from kds_platform.cdc.reading.shapes import Shape, seen_shape

_SAMPLE_LINES = 400


class ShapeGuess:
    def __init__(self) -> None:
        self._last: Shape | None = None
        self._misfits_in_a_row = 0

    def shapes_for(self, lines: pa.ChunkedArray) -> Iterator[Shape]:
        # Where events have no one shape, the tries grow ever rarer: after 1, 2, 4, 8 and so on.
        if self._misfits_in_a_row.bit_count() > 1:
            return
        if last := self._last:
            yield last
        if (sampled := _shape_of_sample(lines)) and sampled != last:
            yield sampled

    def note_fit(self, shape: Shape) -> None:
        self._last, self._misfits_in_a_row = shape, 0

    def note_misfit(self, unlike_lines: pa.ChunkedArray) -> None:
        """Given a line of each kind, among them any that is too rare for a sample, such as a delete may be."""
        self._last = _shape_of_sample(unlike_lines)
        self._misfits_in_a_row += 1


def _shape_of_sample(lines: pa.ChunkedArray) -> Shape | None:
    step = len(lines) // _SAMPLE_LINES + 1
    return seen_shape(lines[at].as_py() for at in range(0, len(lines), step))
