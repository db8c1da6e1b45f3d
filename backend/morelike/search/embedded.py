"""The pool that lives in the backend's own memory, and needs no server."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morelike.search.arrays import with_room
from morelike.search.encoders import LANGUAGE_SAMPLE, STEP_CHARACTERS, Encoder, Progress, choose_encoder
from morelike.search.features import IDF_SAMPLE_TEXTS, Vectorizer
from morelike.search.lexical import LexicalIndex
from morelike.search.nearest import VectorIndex
from morelike.search.pool import Features, Hits, Layers, Mask, Matrix, Rows, RowsLike, Vectors, as_rows
from morelike.search.tokens import BLANK_KEY, Tokens, batches

log = logging.getLogger(__name__)

# Who is embedded first: seeds and answered texts, then what ranking has looked at, then the rest.
CANDIDATE, _EXAMPLE = 1, 2
_ROWS_A_STEP = 4_096


class EmbeddedPool:
    """A `Pool` whose lexical search works at once, and whose sentence vectors arrive through `embed`.

    Threads may share one.
    """

    read_only: bool = False

    def __init__(self, encoder: str | None = "auto", cache_dir: Path | None = None) -> None:
        self._texts: list[str] = []
        self._row_of_key: dict[int, int] = {}
        self._askable: Mask = np.zeros(0, bool)
        self._urgency: NDArray[np.int8] = np.zeros(0, np.int8)
        self._lexical = LexicalIndex()
        self._vectorizer: Vectorizer | None = None
        self._vectorizer_size = 0
        self._encoder_setting = encoder
        self._cache_dir = cache_dir
        self._encoder: Encoder | None = None
        self._vectors = VectorIndex()
        self._encoder_size = 0
        self._lock = threading.RLock()
        self._embedding = threading.Lock()
        self.version = 0

    def __len__(self) -> int:
        return int(np.count_nonzero(self._askable))

    def add(self, texts: Sequence[str]) -> Rows:
        """Rows for the texts, askable from now on unless blank."""
        rows = self._rows_of(texts)
        with self._lock:
            # Show a text of the pool, not the seed or the deleted copy that first took its row.
            revived = np.flatnonzero(~self._askable[rows])[::-1]
            for row, place in zip(rows[revived].tolist(), revived.tolist(), strict=True):
                self._texts[row] = texts[place]
            self._askable[rows[rows != self._row_of_key.get(BLANK_KEY, -1)]] = True
            if self._vectorizer and len(self) > 1.5 * self._vectorizer_size:
                self._vectorizer = None
                self.version += 1
        return rows

    def discard(self, rows: RowsLike) -> None:
        """Makes the rows no longer askable, until they are added again."""
        with self._lock:
            self._askable[as_rows(rows)] = False

    def register(self, texts: Sequence[str]) -> Rows:
        rows = self._rows_of(texts)
        self._hasten(rows, _EXAMPLE)
        return rows

    def fetch(self, rows: RowsLike) -> list[str]:
        return [self._texts[row] for row in as_rows(rows).tolist()]

    def askable(self, rows: RowsLike) -> Mask:
        return self._askable[as_rows(rows)]

    def like(self, rows: RowsLike, n: int, exclude: RowsLike = ()) -> Hits:
        examples = Tokens(self.fetch(rows)).terms()
        with self._lock:
            hits = self._lexical.like(examples, n, self._allowing(np.concatenate([as_rows(rows), as_rows(exclude)])))
        self._hasten(hits.rows, CANDIDATE)
        return hits

    def sample(self, n: int, rng: np.random.Generator, exclude: RowsLike = ()) -> Rows:
        size, allowed = len(self._texts), self._allowing(exclude)
        draws = 2 * n + 16
        while True:
            rows = rng.choice(size, min(draws, size), replace=False)
            rows = rows[allowed(rows)]
            if len(rows) >= n or draws >= size:
                return rows[:n]
            draws *= 4

    def features(self, rows: RowsLike) -> Features:
        with self._lock:
            if self._vectorizer is None:
                self._vectorizer = Vectorizer(self._sample_texts(IDF_SAMPLE_TEXTS))
                self._vectorizer_size = len(self)
            vectorizer = self._vectorizer
        return vectorizer.transform(self.fetch(rows))

    def vectors(self, rows: RowsLike) -> Vectors:
        return self._vectors_with(as_rows(rows)).get(as_rows(rows))

    def layers(self, rows: RowsLike) -> Layers:
        return self._vectors_with(as_rows(rows)).layers(as_rows(rows))

    def nearest(self, vectors: Matrix, n: int, exclude: RowsLike = ()) -> Hits:
        return self._vectors.nearest(vectors, n, self._allowing(exclude))

    @property
    def encoder_name(self) -> str | None:
        """The model in use; None until one is loaded."""
        return self._encoder.name if self._encoder else None

    @property
    def embedded(self) -> tuple[int, int]:
        """How many askable rows have their vector, and how many need one."""
        if self._encoder_setting is None:
            return 0, 0
        rows = np.flatnonzero(self._askable)
        return int(np.count_nonzero(self._vectors.has(rows))), len(rows)

    def embed(self, progress: Progress | None = None, stop: threading.Event | None = None) -> None:
        """Loads the encoder and embeds what is missing, likeliest texts first. All else may go on meanwhile."""
        if self._encoder_setting is None or not self._texts:
            return
        with self._embedding:
            encoder = self._load_encoder(self._encoder_setting)
            for _ in self._embedding_steps(encoder):
                if progress:
                    progress(*self.embedded)
                if stop and stop.is_set():
                    return

    def _vectors_with(self, rows: Rows) -> VectorIndex:
        """Once the encoder is loaded, a text from outside the pool, such as a description, is embedded on the spot."""
        with self._lock:
            encoder, vectors = self._encoder, self._vectors
        missing = np.unique(rows[~vectors.has(rows)])
        self._hasten(missing, CANDIDATE)
        outsiders = missing[~self._askable[missing]]
        if encoder and len(outsiders):
            vectors.put(outsiders, encoder.codes(self.fetch(outsiders)))
        return vectors

    def _embedding_steps(self, encoder: Encoder) -> Iterator[None]:
        vectors = self._vectors
        vectors.reserve(len(self._texts))
        missing = self._missing()
        for start in range(0, len(missing), _ROWS_A_STEP):
            rows = missing[start : start + _ROWS_A_STEP]
            codes, cached = encoder.cached(self.fetch(rows))
            vectors.put(rows[cached], codes[cached])
            yield
        vectors.partition()
        if len(self._missing()) > _ROWS_A_STEP:
            for example in np.flatnonzero(self._urgency == _EXAMPLE)[-200:]:
                self.like([example], 50)
        while len(missing := self._missing()):
            texts = next(batches(self.fetch(missing[:_ROWS_A_STEP]), STEP_CHARACTERS))
            vectors.put(missing[: len(texts)], encoder.codes(texts))
            vectors.partition()
            yield

    def _missing(self) -> Rows:
        """The rows that need a vector, most urgent first."""
        with self._lock:
            rows = np.flatnonzero(self._askable | (self._urgency == _EXAMPLE))
        rows = rows[~self._vectors.has(rows)]
        return rows[np.argsort(-self._urgency[rows], kind="stable")]

    def _load_encoder(self, setting: str) -> Encoder:
        """The encoder, chosen again whenever the pool has grown by half, since its language may have changed."""
        size = len(self)
        if self._encoder and size <= 1.5 * self._encoder_size:
            return self._encoder
        # A read-only pool embeds its candidates while someone waits, so it always takes a small model.
        sample = self._sample_texts(LANGUAGE_SAMPLE) or self._texts
        name = choose_encoder(setting, sample, pool_size=0 if self.read_only else size)
        if self._encoder is None or self._encoder.name != name:
            encoder = Encoder(name, self._cache_dir)
            log.info("Embedding with %s", name)
            with self._lock:
                self._encoder, self._vectors = encoder, VectorIndex(encoder.shape)
                self.version += 1
        self._encoder_size = size
        return self._encoder

    def _sample_texts(self, n: int) -> list[str]:
        return self.fetch(self.sample(n, np.random.default_rng(0)))

    def _hasten(self, rows: Rows, urgency: int) -> None:
        with self._lock:
            self._urgency[rows] = np.maximum(self._urgency[rows], urgency)

    def _allowing(self, exclude: RowsLike) -> Callable[[Rows], Mask]:
        allowed = self._askable.copy()
        allowed[as_rows(exclude)] = False
        return lambda rows: (rows < len(allowed)) & allowed.take(rows, mode="clip")

    def _rows_of(self, texts: Sequence[str]) -> Rows:
        """Finds each text's row, indexing the new ones. The lock is taken a batch at a time, so searches go on."""
        rows: list[int] = []
        for batch in batches(texts):
            tokens = Tokens(batch)
            with self._lock:
                first = len(self._texts)
                fresh = np.zeros(len(batch), bool)
                self._askable = with_room(self._askable, first + len(batch))
                self._urgency = with_room(self._urgency, first + len(batch))
                for place, key in enumerate(tokens.copy_keys().tolist()):
                    rows.append(self._row_of_key.setdefault(key, len(self._texts)))
                    if rows[-1] == len(self._texts):
                        self._texts.append(batch[place])
                        fresh[place] = True
                if fresh.any():
                    self._index(tokens, fresh)
        return as_rows(rows)

    def _index(self, tokens: Tokens, fresh: Mask) -> None:
        self._lexical.append(tokens.terms().of(fresh), int(fresh.sum()))
