"""Sentence vectors on disk, by text and model. Whatever goes wrong with the cache costs only time."""

import contextlib
import hashlib
import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs

log = logging.getLogger(__name__)

FORMAT = 2
_KEYS_A_QUERY = 900


def cache_folder(chosen: Path | None) -> Path:
    return Path(chosen or os.environ.get("MORELIKE_CACHE_DIR") or platformdirs.user_cache_dir("morelike")).expanduser()


class EmbeddingCache:
    """One SQLite file a model, shared by any number of threads and processes. It holds hashes of texts, not texts.

    The format is in the file's name, so releases that differ in it never read each other's files.
    """

    def __init__(self, folder: Path, model: str) -> None:
        self.path = folder / f"embeddings-v{FORMAT}" / f"{model}.sqlite"
        self._warned = False

    def get(self, texts: Sequence[str]) -> list[bytes | None]:
        keys = [_identify(text) for text in texts]
        stored: dict[int, tuple[bytes, int]] = {}
        with self._tolerating_faults(), self._connect() as database:
            for start in range(0, len(keys), _KEYS_A_QUERY):
                wanted = [key for key, _ in keys[start : start + _KEYS_A_QUERY]]
                marks = ",".join("?" * len(wanted))
                query = f"SELECT key, CAST(vector AS BLOB), checksum FROM vectors WHERE key IN ({marks})"
                stored |= {key: (vector, checksum) for key, vector, checksum in database.execute(query, wanted)}
        found: list[bytes | None] = []
        for key, salt in keys:
            vector, checksum = stored.get(key, (b"", 0))
            found.append(vector if vector and zlib.crc32(vector, salt) == checksum else None)
        return found

    def put(self, texts: Sequence[str], vectors: Sequence[bytes]) -> None:
        records = [
            (key, vector, zlib.crc32(vector, salt))
            for (key, salt), vector in zip(map(_identify, texts), vectors, strict=True)
        ]
        with self._tolerating_faults(), self._connect() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", records)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        with contextlib.closing(sqlite3.connect(self.path, timeout=5)) as database, database:
            # The journal still survives a killed process; damage from a power cut is found and repaired.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB, checksum INT)")
            yield database

    @contextlib.contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if not self._warned:
                log.warning("Cannot use the embedding cache %s (%s), so texts are embedded anew.", self.path, error)
                self._warned = True
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                with contextlib.suppress(OSError):
                    self.path.unlink()


def _identify(text: str) -> tuple[int, int]:
    """The text's key, and a salt for the checksum that ties a vector to its text."""
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8], signed=True), int.from_bytes(digest[8:12])
