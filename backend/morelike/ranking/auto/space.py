"""Texts as points with a lexical and a semantic part, and the similarity between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from morelike.search.arrays import Scalar, dense_product, with_room
from morelike.search.features import COLUMNS
from morelike.search.nearest import unit
from morelike.search.pool import Matrix, Pool, Rows, as_rows

# Similarity is a blend of the TF-IDF cosine of words and characters, and exp(SHARPNESS x (cosine - 1)) of the vectors
# from each layer of the encoder. The weights add up to SELF_SIMILARITY, and a class starts from the usual ones.
SELF_SIMILARITY, SHARPNESS = 3.2, 2.0
# The weights move from the first values to the second with the pool's median length in characters. A long text has
# words enough to speak for it, while the mean of its chunks' vectors is blurred. The layers share the rest evenly.
LENGTHS, WORD_WEIGHTS, CHARACTER_WEIGHTS = (200, 1_000), (0.85, 2.5), (0.6, 0.1)

BACKGROUND_SIZE = 600
# Vectors are used once this share of the background has one; sooner, having one would itself look like evidence.
READY_SHARE = 0.9
MAX_CACHED_TERMS = 12_000_000  # about 100 MB
SMALL_POOL, SWEPT_ROWS, SWEPT_TERMS = 20_000, 200, 2_000_000
CACHED_COLUMNS = 1 << 19


@dataclass(frozen=True)
class Points:
    """One line a row. `terms` has unit lines. `layers` holds centred unit vectors, once they are in use."""

    rows: Rows
    terms: csr_array
    layers: tuple[Matrix, ...]

    def __getitem__(self, lines: slice | NDArray[np.intp]) -> "Points":
        return Points(self.rows[lines], self.terms[lines], tuple(layer[lines] for layer in self.layers))

    @property
    def vectors(self) -> Matrix:
        """The sentence vectors, or no columns."""
        return self.layers[0] if self.layers else np.zeros((len(self.rows), 0), np.float32)

    def similarities(self, lines: NDArray[np.intp] | None = None) -> list[Matrix]:
        """Of each point to all, or to those on `lines`: a matrix for the terms, and one for each layer."""
        semantic = (_closeness(layer, layer if lines is None else layer[lines]) for layer in self.layers)
        return [_cosines(self.terms, lines), *semantic]

    def overlaps(self, lines: NDArray[np.intp] | None = None) -> Matrix:
        """Like the lexical similarity, but by the share of terms in common. A rare number does not hide a near-copy."""
        counts = np.diff(self.terms.indptr)
        values = np.repeat(1 / np.sqrt(np.maximum(counts, 1), dtype=np.float32), counts)
        return _cosines(csr_array((values, self.terms.indices, self.terms.indptr), self.terms.shape), lines)

    def weighted_similarity(self, others: "Points", weights: Matrix, blend: Matrix) -> Matrix:
        """For each point, the weighted sum of its similarities to the others, without their lexical matrix."""
        semantic = (_closeness(own, other) @ weights for own, other in zip(self.layers, others.layers, strict=True))
        return blend @ np.stack([self.terms @ (others.terms.T @ weights), *semantic])


class Space:
    """Makes points of a pool's rows, and keeps a random sample of it as the background that classes stand out from."""

    def __init__(self, pool: Pool, seed: int) -> None:
        self._pool, self._seed = pool, seed
        self.background = as_rows([])
        self._centres: list[Matrix] = []
        self.length = 0.0  # the median of the background's texts, in characters
        self.epoch = 0  # changes when points made earlier no longer hold
        self._terms = _TermCache(pool, self._weights)
        self._pool_size = 0
        self._pool_version = -1

    def refresh(self) -> None:
        """Catches up with the pool: new texts, new features, and vectors that have arrived."""
        size = len(self._pool)
        if self._pool.version != self._pool_version or abs(size - self._pool_size) > 0.2 * self._pool_size:
            self._pool_version, self._pool_size = self._pool.version, size
            self.background = self._pool.sample(BACKGROUND_SIZE, np.random.default_rng(self._seed))
            self._centres = []
            self.length = float(np.median([len(text) for text in self._pool.fetch(self.background)] or [0]))
            self._terms = _TermCache(self._pool, self._weights)
            self.epoch += 1
        elif self._terms.size > MAX_CACHED_TERMS:
            self._terms = _TermCache(self._pool, self._weights)
        if not self._centres and len(self.background):
            layers, ready = self._pool.layers(self.background)
            if layers and ready.mean() >= READY_SHARE:
                # Shrunk, so that a tiny pool's texts are not their own centre.
                self._centres = [layer.sum(axis=0) / np.float32(ready.sum() + 5) for layer in layers]
                self.epoch += 1

    @property
    def usual_blend(self) -> Matrix:
        """The weight of each kind of similarity, before a class's answers say otherwise."""
        semantic = [(SELF_SIMILARITY - sum(self._weights)) / len(self._centres) for _ in self._centres]
        return np.array([SELF_SIMILARITY - sum(semantic), *semantic], np.float32)

    def points(self, rows: Rows) -> Points:
        return Points(rows, self._terms.of(rows), self._layers_of(rows))

    def lexical_scores(self, examples: Points, votes: Matrix) -> tuple[Rows, Matrix]:
        """The rows met so far by any class, and the weighted sum of each one's lexical cosines to the examples.

        Each call also meets some more of a small pool, so that the search soon becomes exact.
        """
        if self._pool_size <= SMALL_POOL and self._terms.size < SWEPT_TERMS:
            self._terms.of(self._pool.sample(SWEPT_ROWS, np.random.default_rng(self._seed), self._terms.rows))
        return self._terms.rows, self._terms.times(examples.terms.T @ votes)

    @property
    def _weights(self) -> tuple[float, float]:
        """Those of words and of characters."""
        words, characters = (np.interp(self.length, LENGTHS, ends) for ends in (WORD_WEIGHTS, CHARACTER_WEIGHTS))
        return float(words), float(characters)

    def _layers_of(self, rows: Rows) -> tuple[Matrix, ...]:
        layers, ready = self._pool.layers(rows)
        if [layer.shape[1] for layer in layers] != [len(centre) for centre in self._centres]:
            # Vectors are not in use yet, or the encoder has just changed and the next refresh follows it.
            return tuple(np.zeros((len(rows), len(centre)), np.float32) for centre in self._centres)
        for layer, centre in zip(layers, self._centres, strict=True):
            layer -= centre
            layer[~ready] = 0
        return tuple(map(unit, layers))


class _TermCache:
    """The lexical features of the rows met so far, in one growing matrix.

    Terms are numbered as they are met, which keeps the common ones together in the processor's cache.
    """

    def __init__(self, pool: Pool, weights: tuple[float, float]) -> None:
        self._pool = pool
        self._shares = np.sqrt(np.array(weights, np.float32) / sum(weights))
        self._column_of_term = np.full(2 * COLUMNS, -1, np.int32)
        self._terms_met = 0
        self.rows = as_rows([])
        self._line_of_row: NDArray[np.int32] = np.zeros(0, np.int32)  # line 0 is empty, and stands for a row not met
        self._starts: NDArray[np.int32] = np.zeros(2, np.int32)
        self._columns: NDArray[np.int32] = np.zeros(0, np.int32)
        self._values: Matrix = np.zeros(0, np.float32)
        self._matrix = csr_array((1, CACHED_COLUMNS), dtype=np.float32)

    @property
    def size(self) -> int:
        return self._matrix.nnz

    def times(self, weights: Matrix) -> Matrix:
        return (self._matrix @ weights)[1:]

    def of(self, rows: Rows) -> csr_array:
        self._line_of_row = with_room(self._line_of_row, int(rows.max(initial=0)) + 1)
        if len(missing := np.unique(rows[self._line_of_row[rows] == 0])):
            self._add(missing)
        return self._matrix[self._line_of_row[rows]]

    def _add(self, rows: Rows) -> None:
        words, characters = self._pool.features(rows)
        new = hstack([words * self._shares[0], characters * self._shares[1]], format="csr")
        unmet = np.unique(new.indices[self._column_of_term[new.indices] < 0])
        self._column_of_term[unmet] = (self._terms_met + np.arange(len(unmet))) % CACHED_COLUMNS
        self._terms_met += len(unmet)
        lines, used = self._matrix.shape[0], self._matrix.nnz
        self._line_of_row[rows] = lines + np.arange(len(rows))
        self.rows = np.concatenate([self.rows, rows])
        self._values = _written(self._values, used, new.data)
        self._columns = _written(self._columns, used, self._column_of_term[new.indices])
        self._starts = _written(self._starts, lines, used + new.indptr)
        parts = self._values, self._columns, self._starts[: lines + len(rows) + 1]
        self._matrix = csr_array(parts, (lines + len(rows), CACHED_COLUMNS))


def local_columns(terms: csr_array) -> NDArray[np.int32]:
    """Each entry's term, renumbered by one of its own entries, so that no step takes time for unused columns."""
    entry_of_column = np.empty(terms.shape[1], np.int32)
    entry_of_column[terms.indices] = np.arange(terms.nnz, dtype=np.int32)
    return entry_of_column[terms.indices]


def _written(array: NDArray[Scalar], start: int, values: NDArray[Scalar]) -> NDArray[Scalar]:
    array = with_room(array, start + len(values))
    array[start : start + len(values)] = values
    return array


def _closeness(left: Matrix, right: Matrix) -> Matrix:
    closeness = left @ right.T
    closeness -= 1
    closeness *= SHARPNESS
    return np.exp(closeness, out=closeness)


def _narrowed(terms: csr_array) -> csr_array:
    return csr_array((terms.data, local_columns(terms), terms.indptr), (terms.shape[0], max(terms.nnz, 1)))


def _cosines(terms: csr_array, lines: NDArray[np.intp] | None) -> Matrix:
    terms = _narrowed(terms)
    return _all_cosines(terms) if lines is None else dense_product(terms, terms[lines].T.tocsr())


def _all_cosines(terms: csr_array) -> Matrix:
    """Common terms are multiplied as a dense matrix, which is several times faster for a class's texts."""
    size = terms.shape[0]
    by_column = terms.tocsc()
    counts = np.diff(by_column.indptr)
    is_common = counts > max(1, size // 10)
    common = by_column[:, np.flatnonzero(is_common)].toarray()
    rare = by_column[:, np.flatnonzero((counts > 1) & ~is_common)]
    cosines = common @ common.T
    if rare.nnz:
        cosines += dense_product(rare.tocsr(), rare.T)
    np.fill_diagonal(cosines, 1)  # terms of one text alone were left out
    return cosines
