"""Turns texts of any length into sentence vectors, through the cache."""

import contextlib
import json
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from tokenizers import Tokenizer

from morelike.errors import MorelikeError
from morelike.search.cache import EmbeddingCache, cache_folder
from morelike.search.language import is_english
from morelike.search.model_files import EncoderError, ModelFiles, find_model
from morelike.search.nearest import Codes, quantize, unit
from morelike.search.pool import Matrix
from morelike.search.runtimes import open_runtime
from morelike.search.tokens import batches

Progress: TypeAlias = Callable[[int, int], None]

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# Wastes a tenth to a half fewer answers, at five times the embedding time: some five minutes of two cores at the upper
# limit. A pool below the lower limit has too few answers to save for a download of 420 MB. Texts of many chunks
# gain nothing, since their words speak for them.
LARGE_ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
LARGE_ENCODER_MIN_TEXTS, LARGE_ENCODER_MAX_CHARACTERS, LARGE_ENCODER_MAX_LENGTH = 1_000, 4_000_000, 1_000

LANGUAGE_SAMPLE = 1_000
# Longer texts are embedded in chunks of this many tokens, or of the model's own limit if that is lower.
CHUNK_TOKENS = 128
# About a second's work: the step between reports of progress, writes to the cache and chances to stop.
STEP_CHARACTERS = 50_000
_BATCH_TOKENS = 1_024


def choose_encoder(encoder: str, texts: Sequence[str], *, pool_size: int = 0) -> str:
    """The model's name or folder; for "auto", the default model for the language of the texts.

    If they are a sample of a pool of `pool_size` texts, English gets the large model where that repays its time.
    """
    if encoder != "auto":
        return encoder
    picks = np.random.default_rng(0).choice(len(texts), min(len(texts), LANGUAGE_SAMPLE), replace=False)
    sample = [texts[pick] for pick in picks.tolist()]
    if not is_english(sample):
        return MULTILINGUAL_ENCODER
    length = sum(map(len, sample)) / max(1, len(sample))
    affordable = length <= LARGE_ENCODER_MAX_LENGTH and length * pool_size <= LARGE_ENCODER_MAX_CHARACTERS
    return LARGE_ENGLISH_ENCODER if affordable and pool_size >= LARGE_ENCODER_MIN_TEXTS else ENGLISH_ENCODER


def embed_texts(
    texts: Sequence[str], encoder: str = "auto", *, cache_dir: Path | None = None, progress: Progress | None = None
) -> Matrix:
    """One unit vector a text. To embed more texts alike later, keep the name that `choose_encoder` gives."""
    return Encoder(choose_encoder(encoder, texts), cache_dir).embed(texts, progress)


class Encoder:
    """A sentence encoder, by hub name or folder. Threads may share one."""

    def __init__(self, name: str, cache_dir: Path | None = None) -> None:
        self.name = name
        self._running = threading.Lock()
        with self._explaining_failures():
            files = find_model(name)
            self._run = open_runtime(files)
            self._tokenizer = _load_tokenizer(files)
            self._opening, self._closing = _special_tokens(self._tokenizer)
            limit = _token_limit(files)
            self._chunk_tokens = limit - len(self._opening) - len(self._closing)
            # The number of layers, and of dimensions in each.
            self.shape: tuple[int, ...] = self._run(np.array([self._tokenizer.encode("a").ids])).shape[1:]
            self._cache = EmbeddingCache(cache_folder(cache_dir), f"{files.fingerprint()}-{limit}")

    def embed(self, texts: Sequence[str], progress: Progress | None = None) -> Matrix:
        """One unit vector a text."""
        return unit(self.codes(texts, progress)[:, 0])

    def codes(self, texts: Sequence[str], progress: Progress | None = None) -> Codes:
        """For each text, a quantized vector from each layer."""
        codes, cached = self.cached(texts)
        missing = np.flatnonzero(~cached)
        done = 0
        for batch in batches([texts[place] for place in missing.tolist()], STEP_CHARACTERS):
            fresh = quantize(self._compute(batch))
            self._cache.put(batch, [code.tobytes() for code in fresh])
            codes[missing[done : done + len(batch)]] = fresh
            done += len(batch)
            if progress:
                progress(len(texts) - len(missing) + done, len(texts))
        return codes

    def cached(self, texts: Sequence[str]) -> tuple[Codes, np.ndarray]:
        """The quantized vectors that the cache has, and a mask of the texts that have one."""
        stored = self._cache.get(texts)
        absent = bytes(math.prod(self.shape))
        codes = np.frombuffer(bytearray().join(vector or absent for vector in stored), np.int8)
        return codes.reshape(len(texts), *self.shape), np.array([vector is not None for vector in stored], bool)

    def _compute(self, texts: Sequence[str]) -> Matrix:
        """For each text, the sum of its chunks' unit vectors. Chunks of one length run together, with no padding."""
        chunks_by_length: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        for owner, text in enumerate(texts):
            ids = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids
            count = max(1, -(-len(ids) // self._chunk_tokens))
            for number in range(count):
                body = ids[len(ids) * number // count : len(ids) * (number + 1) // count]
                chunk = [*self._opening, *body, *self._closing] or [0]
                chunks_by_length[len(chunk)].append((owner, chunk))
        vectors = np.zeros((len(texts), *self.shape), np.float32)
        for length, chunks in chunks_by_length.items():
            size = max(1, _BATCH_TOKENS // length)
            for start in range(0, len(chunks), size):
                owners, ids = zip(*chunks[start : start + size], strict=True)
                with self._running, self._explaining_failures():
                    np.add.at(vectors, list(owners), unit(self._run(np.array(ids, np.int64))))
        return vectors

    @contextlib.contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except MorelikeError:
            raise
        except Exception as error:  # tokenizers and ONNX Runtime raise no narrower type
            raise EncoderError(self.name, error) from error


def _load_tokenizer(files: ModelFiles) -> Any:
    tokenizer = Tokenizer.from_str(json.dumps(files.settings("tokenizer.json") | {"padding": None, "truncation": None}))
    # tokenizers 1.x encodes only once compiled, and the torch extra holds that package at 0.x.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that the tokenizer puts before a text, and after it."""
    wrapped, bare = tokenizer.encode("a").ids, tokenizer.encode("a", add_special_tokens=False).ids
    start = wrapped.index(bare[0])
    return wrapped[:start], wrapped[start + len(bare) :]


def _token_limit(files: ModelFiles) -> int:
    limits = (
        files.settings("sentence_bert_config.json").get("max_seq_length"),
        files.settings("tokenizer_config.json").get("model_max_length"),
        files.settings("config.json").get("max_position_embeddings"),
    )
    return int(min(limit for limit in (CHUNK_TOKENS, *limits) if limit))
