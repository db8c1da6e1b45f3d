"""What rankers need from a pool of texts, wherever it lives.

A row is an integer that stands for one text and all its copies. A row is askable while its text may be shown.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Rows: TypeAlias = NDArray[np.int64]
RowsLike: TypeAlias = Rows | Sequence[int]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = NDArray[np.float32]

# More-Like-This as both pools run it. A server's own defaults find nothing for most single short texts.
MAX_QUERY_TERMS = 25
MIN_DOC_FREQ = 2


class Hits(NamedTuple):
    """Rows and their scores, best first."""

    rows: Rows
    scores: NDArray[np.float32]


class Vectors(NamedTuple):
    """Unit sentence vectors, one line a row. A line is zero unless `ready`; with no encoder there are no columns."""

    matrix: Matrix
    ready: Mask


class Layers(NamedTuple):
    """Like `Vectors`, with a matrix for each layer that the encoder gives: the last, and perhaps a middle one."""

    matrices: list[Matrix]
    ready: Mask


class Features(NamedTuple):
    """TF-IDF of word and of character n-grams, one unit line a row."""

    words: csr_array
    characters: csr_array


class Pool(Protocol):
    """A searchable set of texts."""

    @property
    def version(self) -> int:
        """Changes when features or ready vectors that were handed out earlier no longer hold."""

    def __len__(self) -> int:
        """The number of askable rows."""

    def register(self, texts: Sequence[str]) -> Rows:
        """Rows for any texts, such as seeds and descriptions, without making them askable."""

    def fetch(self, rows: RowsLike) -> list[str]:
        """The text of each row."""

    def askable(self, rows: RowsLike) -> Mask:
        """Which of the rows may be shown."""

    def like(self, rows: RowsLike, n: int, exclude: RowsLike = ()) -> Hits:
        """Up to `n` More-Like-This hits for the rows, which are themselves never hits."""

    def sample(self, n: int, rng: np.random.Generator, exclude: RowsLike = ()) -> Rows:
        """`n` askable rows in random order, or all that are left."""

    def features(self, rows: RowsLike) -> Features:
        """The rows' lexical features."""

    def vectors(self, rows: RowsLike) -> Vectors:
        """The rows' sentence vectors, as far as they are ready."""

    def layers(self, rows: RowsLike) -> Layers:
        """The same, and the rows' vectors from within the encoder."""

    def nearest(self, vectors: Matrix, n: int, exclude: RowsLike = ()) -> Hits:
        """Up to `n` askable rows by their best cosine to any of the vectors. Approximate in a large pool."""


def as_rows(rows: RowsLike) -> Rows:
    return np.asarray(rows, dtype=np.int64)


def no_hits() -> Hits:
    return Hits(np.empty(0, np.int64), np.empty(0, np.float32))


def best_hits(rows: Rows, scores: NDArray[np.floating], n: int) -> Hits:
    """The `n` best rows; the lower row wins a tie."""
    if 0 < n < len(rows):
        contenders = scores >= np.partition(scores, -n)[-n]
        rows, scores = rows[contenders], scores[contenders]
    order = np.lexsort((rows, -scores))[:n]
    return Hits(rows[order], scores[order].astype(np.float32))
