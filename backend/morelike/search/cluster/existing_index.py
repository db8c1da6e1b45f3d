"""A pool that stays in the cluster: an existing index, only ever read."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morelike.errors import InputError
from morelike.search.cluster import queries
from morelike.search.cluster.base import ClusterPool
from morelike.search.cluster.queries import Json
from morelike.search.encoders import Progress
from morelike.search.nearest import VectorIndex
from morelike.search.pool import Rows, RowsLike, as_rows
from morelike.search.servers import SearchError, SearchServer

RECOUNT_SECONDS = 60
# Samples are drawn from this many texts of one random order, so that most need no request and no new vector.
SAMPLE_WINDOW = 2_000


class Document(NamedTuple):
    index_name: str
    id: str


class ExactField(NamedTuple):
    """A keyword field that holds the same texts whole, if they are no longer than `limit`."""

    name: str
    limit: int


class ExistingIndexPool(ClusterPool):
    """A document gets its row when a search first returns it, so memory follows the work done, not the index.

    Only the texts whose vectors are asked for are embedded, and `nearest` searches those alone.
    """

    read_only = True

    def __init__(
        self,
        server: SearchServer,
        index: str,
        text_field: str,
        *,
        encoder: str | None = "auto",
        cache_dir: Path | None = None,
    ) -> None:
        if not index.strip() or not text_field.strip():
            raise InputError("A pool in the cluster needs both --pool-index NAME and --text-field FIELD.")
        super().__init__(server, index, encoder, cache_dir)
        self.text_field = text_field
        self._exact_field: ExactField | None = None
        self._documents: dict[int, Document] = {}
        self._copies: dict[int, set[Document | str]] = defaultdict(set)
        self._sought: set[int] = set()
        self._count = 0
        self._counted_at = -np.inf
        self._shuffled = as_rows([])
        self._shuffled_after: list | None = None
        self._shuffled_all = False

    def __len__(self) -> int:
        """The documents with a text, copies included, as last counted."""
        if not self._count:
            self._recount_if_due()
        return self._count

    def document_id(self, row: int) -> str | None:
        """The id of a document with the row's text; None if the index has none, as for a typed seed."""
        if row not in self._documents and row not in self._sought:
            self._recount_if_due()
            match = {"match": {self.text_field: {"query": queries.sendable(self.fetch([row])[0][:500])}}}
            self._rows_of_hits(next(self._pages(match, 20), []))
            self._sought.add(row)
        return self._documents[row].id if row in self._documents else None

    def sample(self, n: int, rng: np.random.Generator, exclude: RowsLike = ()) -> Rows:
        with self._lock:
            while len(rows := self._shuffled[self._allowing(exclude)(self._shuffled)]) < n and not self._shuffled_all:
                self._shuffle_more(max(SAMPLE_WINDOW, n - len(rows)))
        rows = rows[: max(SAMPLE_WINDOW, n)]
        return rng.choice(rows, min(n, len(rows)), replace=False)

    def _vectors_with(self, rows: Rows) -> VectorIndex:
        with self._lock:
            encoder, vectors = self._encoder, self._vectors
        missing = np.unique(rows[~vectors.has(rows)])
        if encoder and len(missing):
            vectors.put(missing, encoder.codes(self.fetch(missing)))
            vectors.partition()
        return vectors

    @property
    def embedded(self) -> tuple[int, int]:
        return 0, 0

    def embed(self, progress: Progress | None = None, stop: threading.Event | None = None) -> None:
        """Only loads the encoder."""
        if self._encoder_setting is not None:
            self._load_encoder(self._encoder_setting)

    def _pages_like(self, examples: Rows, unwanted: Rows, size: int) -> Iterator[list[Json]]:
        self._recount_if_due()
        # Each shard chooses the terms by its own counts, and most shards do not hold the example itself.
        query = queries.more_like_this(self.text_field, self.fetch(examples), min_doc_freq=1)
        return self._pages(queries.without(query, self._queries_for(unwanted)), size)

    def _pages(self, query: Json, size: int, after: list | None = None) -> Iterator[list[Json]]:
        return queries.hit_pages(self.connection, self.index, query, size, fields=[self.text_field], after=after)

    def _rows_of_hits(self, hits: list[Json]) -> Rows:
        if hits and not any("fields" in hit for hit in hits):
            raise InputError(
                f"The index {self.index!r} does not keep {self.text_field!r} in _source, so its texts cannot be shown. "
                "Give --text-field a field that it keeps."
            )
        values = (hit.get("fields", {}).get(self.text_field, ()) for hit in hits)
        texts = [queries.sendable("\n".join(map(str, parts))) for parts in values]
        exact = self._exact_field
        rows = self.add(texts)
        for row, text, hit in zip(rows.tolist(), texts, hits, strict=True):
            document = Document(hit["_index"], hit["_id"])
            if self._documents.setdefault(row, document) != document:
                # Naming the text excludes all its copies at once, however many a log holds.
                self._copies[row].add(text if exact and len(text.encode("utf-16")) <= 2 * exact.limit else document)
        return rows

    def _queries_for(self, rows: Rows) -> list[Json]:
        """Queries that match those documents of the rows that have been seen."""
        seen = [row for row in rows.tolist() if row in self._documents]
        names = [*(self._documents[row] for row in seen), *(copy for row in seen for copy in self._copies.get(row, ()))]
        texts, ids = [], defaultdict(list)
        for name in names[: queries.MAX_EXCLUDED]:
            if isinstance(name, str):
                texts.append(name)
            else:
                ids[name.index_name].append(name.id)
        # Behind an alias or a pattern, an id is unique only within its own index.
        found = [
            {"bool": {"filter": [{"term": {"_index": index}}, queries.any_of("_id", own)]}}
            for index, own in islice(ids.items(), queries.MAX_EXCLUDED_INDICES)
        ]
        return [*found, queries.any_of(self._exact_field.name, texts)] if self._exact_field and texts else found

    def _shuffle_more(self, size: int) -> None:
        self._recount_if_due()
        hits = next(self._pages(queries.random_order(self.text_field), size, self._shuffled_after), [])
        rows = np.concatenate([self._shuffled, self._rows_of_hits(hits)])
        self._shuffled = rows[np.sort(np.unique(rows, return_index=True)[1])]
        self._shuffled_all = len(hits) < min(size, queries.MAX_HITS)
        self._shuffled_after = None if self._shuffled_all else hits[-1]["sort"]

    def _recount_if_due(self) -> None:
        """Also checks the field, so that a wrong one is named before any search fails on it."""
        if time.monotonic() < self._counted_at + RECOUNT_SECONDS:
            return
        self._exact_field = self._read_mapping()
        body = {"query": {"exists": {"field": self.text_field}}, "size": 0, "track_total_hits": True}
        count = queries.search(self.connection, self.index, body)["total"]["value"]
        if not count:
            raise InputError(
                f"No document of the index {self.index!r} has a text in {self.text_field!r}. "
                "Fill the index, or give --text-field another field; one inside the type nested cannot be searched."
            )
        self._shuffled_all &= count == self._count
        self._count, self._counted_at = count, time.monotonic()

    def _read_mapping(self) -> ExactField | None:
        """Checks the text field, and returns the keyword twin that default mappings give it."""
        name, twin = self.text_field, f"{self.text_field}.keyword"
        response = self.connection.call("indices.get_field_mapping", index=self.index, fields=[name, twin])
        if not response:
            raise SearchError(f"No index at {self.connection.server.address} matches {self.index!r}. Check the name.")
        mappings = [
            {field: next(iter(found["mapping"].values())) for field, found in index["mappings"].items()}
            for index in response.values()
        ]
        types = {mapping[name]["type"] for mapping in mappings if name in mapping}
        if types != {"text"}:  # More-Like-This refuses its kin, such as match_only_text
            problem = f"is of type {', '.join(sorted(types))}" if types else "does not exist"
            raise InputError(
                f"The field {name!r} of the index {self.index!r} {problem}. Give --text-field a field of type text."
            )
        twins = [mapping.get(twin, {}) for mapping in mappings]
        if any(found.get("type") != "keyword" or found.get("index") is False for found in twins):
            return None
        return ExactField(twin, min(found.get("ignore_above", 8_191) for found in twins))
