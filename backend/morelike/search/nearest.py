"""Sentence vectors by row, and a search for the nearest whose time barely grows with their number."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from morelike.search.arrays import with_room
from morelike.search.pool import Hits, Layers, Mask, Matrix, Rows, Vectors, best_hits, no_hits

Codes: TypeAlias = NDArray[np.int8]

# Up to this many vectors, a search reads them all. Beyond, it reads the nearest cells of a k-means partition.
EXACT_LIMIT = 20_000
ROWS_READ = 6_000
_BLOCK = 512


def unit(vectors: NDArray[np.number]) -> Matrix:
    """A copy with each line scaled to length one; zero lines stay zero."""
    matrix = vectors.astype(np.float32)
    matrix *= 1 / np.maximum(np.sqrt(np.vecdot(matrix, matrix)), 1e-12)[..., None]
    return matrix


def quantize(vectors: Matrix) -> Codes:
    """The vectors' directions in a byte a dimension, which moves a cosine by under 0.001."""
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=-1, keepdims=True, initial=1e-12))).astype(np.int8)


@dataclass
class _Cells:
    centres: Matrix
    members: list[Rows]
    trained_on: int

    def add(self, rows: Rows, codes: Codes) -> None:
        cells = _nearest_centres(codes, self.centres)
        order = np.argsort(cells, kind="stable")
        touched, starts = np.unique(cells[order], return_index=True)
        for cell, new in zip(touched.tolist(), np.split(rows[order], starts[1:]), strict=False):
            self.members[cell] = np.concatenate([self.members[cell], new])


class VectorIndex:
    """Holds one encoder's vectors, of `shape` (layers, dimensions) a row, and searches the first layer.

    Any thread may read while others write.
    """

    def __init__(self, shape: tuple[int, ...] = (1, 0)) -> None:
        self._codes: Codes = np.zeros((0, *shape), np.int8)
        self._scales: Matrix = np.zeros((0, shape[0]), np.float32)  # what brings each row's codes to length one
        self._ready: Mask = np.zeros(0, bool)
        self._cells: _Cells | None = None
        self._writing = threading.Lock()

    def reserve(self, size: int) -> None:
        """Makes room for the rows below `size`, so that storing them never copies the others."""
        with self._writing:
            self._codes = with_room(self._codes, size)
            self._scales = with_room(self._scales, size)
            self._ready = with_room(self._ready, size)

    def put(self, rows: Rows, codes: Codes) -> None:
        self.reserve(int(rows.max(initial=-1)) + 1)
        with self._writing:
            new = ~self._ready[rows]
            rows, codes = rows[new], codes[new]
            self._codes[rows] = codes
            self._scales[rows] = 1 / np.maximum(np.linalg.norm(codes.astype(np.float32), axis=2), 1)
            self._ready[rows] = True
            if self._cells:
                self._cells.add(rows, codes[:, 0])

    def has(self, rows: Rows) -> Mask:
        ready = self._ready
        return (rows < len(ready)) & ready.take(rows, mode="clip") if len(ready) else np.zeros(len(rows), bool)

    def get(self, rows: Rows) -> Vectors:
        ready = self.has(rows)
        return Vectors(self._layer(0, rows, ready), ready)

    def layers(self, rows: Rows) -> Layers:
        ready, (count, dimensions) = self.has(rows), self._codes.shape[1:]
        return Layers([self._layer(layer, rows, ready) for layer in range(count) if dimensions], ready)

    def _layer(self, layer: int, rows: Rows, ready: Mask) -> Matrix:
        if not ready.any():
            return np.zeros((len(rows), self._codes.shape[2]), np.float32)
        rows = np.where(ready, rows, 0)
        matrix = self._codes[rows, layer].astype(np.float32)
        matrix *= (self._scales[rows, layer] * ready)[:, None]
        return matrix

    def partition(self) -> None:
        """Clusters the vectors anew if they have doubled in number. Slow, but readers and writers go on meanwhile."""
        rows = np.flatnonzero(self._ready)
        if len(rows) <= max(EXACT_LIMIT, 2 * self._cells.trained_on if self._cells else 0):
            return
        rng = np.random.default_rng(0)
        count = int(2 * np.sqrt(len(rows)))
        centres = _kmeans(unit(self._codes[rng.choice(rows, min(len(rows), 30 * count), replace=False), 0]), count)
        cells = _Cells(centres, [rows[:0]] * count, len(rows))
        for block in np.array_split(rows, len(rows) // 50_000 + 1):
            cells.add(block, self._codes[block, 0])
        with self._writing:
            late = np.setdiff1d(np.flatnonzero(self._ready), rows, assume_unique=True)
            cells.add(late, self._codes[late, 0])
            self._cells = cells

    def nearest(self, vectors: Matrix, n: int, allowed: Callable[[Rows], Mask]) -> Hits:
        """The `n` allowed rows with the best cosine to any of the vectors."""
        # Vectors of another size come from the encoder that this index has just replaced.
        if not vectors.size or n <= 0 or vectors.shape[-1] != self._codes.shape[2]:
            return no_hits()
        queries = unit(np.atleast_2d(vectors))
        rows = self._candidates(queries, max(ROWS_READ, 3 * n), allowed)
        scores = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            scores[block] = (queries @ self._codes[rows[block], 0].astype(np.float32).T).max(axis=0)
        return best_hits(rows, scores * self._scales[rows, 0], n)

    def _candidates(self, queries: Matrix, wanted: int, allowed: Callable[[Rows], Mask]) -> Rows:
        cells = self._cells
        if cells is None:
            rows = np.flatnonzero(self._ready)
            return rows[allowed(rows)]
        closeness = queries @ cells.centres.T
        # Measured from each query's own best cell, so that a query far from every centre still gets its share.
        order = np.argsort(-(closeness - closeness.max(axis=1, keepdims=True)).max(axis=0), kind="stable").tolist()
        found: list[Rows] = []
        for start in range(0, len(order), 8):
            rows = np.concatenate([cells.members[cell] for cell in order[start : start + 8]])
            found.append(rows[allowed(rows)])
            wanted -= len(found[-1])
            if wanted <= 0:
                break
        return np.concatenate(found)


def _nearest_centres(vectors: Codes | Matrix, centres: Matrix) -> NDArray[np.intp]:
    blocks = np.array_split(vectors, len(vectors) // _BLOCK + 1)
    return np.concatenate([(block.astype(np.float32) @ centres.T).argmax(axis=1) for block in blocks])


def _kmeans(sample: Matrix, count: int, steps: int = 5) -> Matrix:
    """Spherical k-means, started from the first vectors of a shuffled sample."""
    centres = sample[:count]
    for _ in range(steps):
        places = (_nearest_centres(sample, centres), np.arange(len(sample)))
        centres = unit(csr_array((np.ones(len(sample), np.float32), places), (count, len(sample))) @ sample)
    return centres
