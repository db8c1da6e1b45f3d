"""The similarities between all pairs of a class's texts. Most of them are those of its last turn."""

import numpy as np

from morelike.ranking.auto.space import Points
from morelike.search.pool import Matrix, Rows

MOST_NEW = 0.3  # with a larger share of new texts, it is faster to start afresh


class Pairs:
    """Remembers only the last matrices, since a team stays on one class for many pages."""

    def __init__(self) -> None:
        self._last: tuple[int, Points, list[Matrix]] | None = None

    def of(self, points: Points, epoch: int) -> list[Matrix]:
        """What `points.similarities()` gives. The caller must leave the matrices unchanged."""
        matrices = self._updated(points, epoch) or points.similarities()
        self._last = epoch, points, matrices
        return matrices

    def kept_points(self, rows: Rows, epoch: int) -> Points | None:
        """The points of these rows, if the last ones began with them."""
        if self._last is None or self._last[0] != epoch or not np.array_equal(self._last[1].rows[: len(rows)], rows):
            return None
        return self._last[1][: len(rows)]

    def _updated(self, points: Points, epoch: int) -> list[Matrix] | None:
        if self._last is None or self._last[0] != epoch:
            return None
        _, known, matrices = self._last
        order = np.argsort(known.rows)
        lines = order.take(np.searchsorted(known.rows, points.rows, sorter=order), mode="clip")
        vector_arrived = (known.vectors[lines, :1] != points.vectors[:, :1]).any(axis=1)
        new = np.flatnonzero((known.rows[lines] != points.rows) | vector_arrived)
        if len(new) > MOST_NEW * len(lines):
            return None
        matrices = [matrix[lines].take(lines, axis=1) for matrix in matrices]
        if len(new):
            for matrix, columns in zip(matrices, points.similarities(new), strict=True):
                matrix[:, new], matrix[new] = columns, columns.T
        return matrices
