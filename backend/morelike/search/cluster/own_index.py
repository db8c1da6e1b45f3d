"""A pool of given texts, searched in an index that morelike makes and fills."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from morelike.errors import InputError
from morelike.search.arrays import with_room
from morelike.search.cluster import queries
from morelike.search.cluster.base import ClusterPool
from morelike.search.cluster.connection import RefusedError
from morelike.search.cluster.queries import Json
from morelike.search.embedded import CANDIDATE
from morelike.search.pool import MIN_DOC_FREQ, Hits, Mask, Rows, RowsLike, as_rows
from morelike.search.servers import SearchError, SearchServer
from morelike.search.tokens import batches, copy_keys, fold

FORMAT = 1
FIELD = "text"
BULK_CHARACTERS = 500_000

_SOUTHEAST_ASIAN = r"[\p{IsThai}\p{IsLao}\p{IsKhmer}\p{IsMyanmar}]"
# Made of parts that need no plugin. Texts are folded before they are sent, since only the ICU plugin knows NFKC.
ANALYSIS: Json = {
    "char_filter": {
        "split_at_punctuation": {"type": "pattern_replace", "pattern": r"\p{P}", "replacement": " "},
        "southeast_asian_pairs": {
            "type": "pattern_replace",
            "pattern": f"({_SOUTHEAST_ASIAN})(?=({_SOUTHEAST_ASIAN}))",
            "replacement": "$1$2 ",
        },
    },
    "filter": {"cjk_pairs": {"type": "cjk_bigram", "output_unigrams": True}},
    "analyzer": {
        "any_script": {
            "type": "custom",
            "char_filter": ["split_at_punctuation", "southeast_asian_pairs"],
            "tokenizer": "standard",
            "filter": ["cjk_width", "lowercase", "cjk_pairs"],
        }
    },
}
INDEX_DEFINITION: Json = {
    # One shard holds any Label Studio project, and keeps the statistics that choose a query's terms whole.
    "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-1", "analysis": ANALYSIS},
    "mappings": {
        "_meta": {"morelike_format": FORMAT},
        "_source": {"enabled": False},
        "dynamic": "strict",
        "properties": {FIELD: {"type": "text", "analyzer": "any_script", "index_options": "freqs"}},
    },
}


class OwnIndexPool(ClusterPool):
    """A document's id is its text's copy key, so the index outlives the process, and may be deleted at any time.

    `add` and `discard` never wait for the server: the next search sends what has changed.
    """

    def __init__(
        self, server: SearchServer, index: str, *, encoder: str | None = "auto", cache_dir: Path | None = None
    ) -> None:
        if not regex.fullmatch(r"[a-z0-9][a-z0-9._-]{0,200}", index):
            raise InputError(f"{index!r} cannot name an index. Use lower-case letters, digits, '.', '_' and '-'.")
        super().__init__(server, index, encoder, cache_dir)
        self._sent: Mask = np.zeros(0, bool)
        self._id_of_row: dict[int, str] = {}
        self._in_step = False  # whether the index is known to exist, and to show what was sent
        self._syncing = threading.Lock()

    def like(self, rows: RowsLike, n: int, exclude: RowsLike = ()) -> Hits:
        try:
            return super().like(rows, n, exclude)
        except RefusedError as error:
            if not error.is_missing_index:
                raise
            self._in_step = False
            return super().like(rows, n, exclude)

    def sync(self) -> None:
        """Makes the index hold the askable texts."""
        with self._syncing:
            wanted = self._askable.copy()
            if self._in_step and np.array_equal(wanted, self._sent):
                return
            self._in_step = False
            self._ensure_index()
            self._sent = with_room(self._sent, len(wanted))[: len(wanted)]
            changed = np.flatnonzero(wanted != self._sent)
            for texts in batches(self.fetch(changed), BULK_CHARACTERS):
                rows, changed = changed[: len(texts)], changed[len(texts) :]
                self._sent[rows] = False  # a request that fails may still have deleted them
                self._send(texts, wanted[rows])
                self._sent[rows] = wanted[rows]
            refreshed = self.connection.call("indices.refresh", index=self.index)
            queries.check_shards(self.connection, self.index, refreshed)
            self._in_step = True

    def _pages_like(self, examples: Rows, unwanted: Rows, size: int) -> Iterator[list[Json]]:
        self.sync()
        # A term of an indexed example is in one document already.
        min_doc_freq = MIN_DOC_FREQ if self.askable(examples).all() else 1
        query = queries.more_like_this(FIELD, [fold(text) for text in self.fetch(examples)], min_doc_freq)
        excluded = queries.any_of("_id", self._ids(unwanted[: queries.MAX_EXCLUDED].tolist()))
        return queries.hit_pages(self.connection, self.index, queries.without(query, [excluded]), size)

    def _rows_of_hits(self, hits: list[Json]) -> Rows:
        rows = as_rows([self._row_of_key.get(int(hit["_id"]), -1) for hit in hits])
        self._hasten(rows[rows >= 0], CANDIDATE)
        return rows

    def _ids(self, rows: list[int]) -> list[str]:
        new = [row for row in rows if row not in self._id_of_row]
        self._id_of_row.update(zip(new, map(str, copy_keys(self.fetch(new))), strict=True))
        return [self._id_of_row[row] for row in rows]

    def _ensure_index(self) -> None:
        """Runs before each write, since writing to an index that was deleted would make one with no analyzer."""
        try:
            [index] = self.connection.call("indices.get_mapping", index=self.index).values()
        except RefusedError as error:
            if not error.is_missing_index:
                raise
            self._sent = np.zeros(0, bool)
            self.connection.call("indices.create", index=self.index, body=INDEX_DEFINITION)
        else:
            found = index["mappings"].get("_meta", {}).get("morelike_format")
            if found != FORMAT:
                maker = "another release of morelike" if found else "something other than morelike"
                raise SearchError(
                    f"The index {self.index!r} at {self.connection.server.address} was made by {maker}, so it is left "
                    "alone. If nothing else needs it, delete it, and morelike will build its own."
                )

    def _send(self, texts: Sequence[str], present: Mask) -> None:
        lines: list[Json] = []
        for key, text, keep in zip(copy_keys(texts), texts, present.tolist(), strict=True):
            target = {"_id": str(key)}
            lines += [{"create": target}, {FIELD: queries.sendable(fold(text))}] if keep else [{"delete": target}]
        response = self.connection.call("bulk", index=self.index, body=lines, filter_path="items.*.error")
        errors = [outcome["error"] for item in response.get("items", ()) for outcome in item.values()]
        # A conflict means that the text is there from an earlier run.
        errors = [error for error in errors if error["type"] != "version_conflict_engine_exception"]
        if errors:
            raise SearchError(
                f"The search server at {self.connection.server.address} rejected {len(errors):,} of {len(texts):,} "
                f"texts for {self.index!r}: {errors[0].get('reason') or errors[0]['type']}. See its log."
            )
