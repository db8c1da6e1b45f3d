"""Cuts texts of any script into hashed terms and n-grams, a batch at a time.

The work is done on arrays of code points. That is several times faster than making a string of every word,
and leaves the interpreter free for other threads.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import regex
from numpy.typing import NDArray

Hashes: TypeAlias = NDArray[np.uint64]

BLANK_KEY = 0
BATCH_CHARACTERS = 100_000

# Scripts that put no spaces between words; and Korean, whose particles stick to theirs.
UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")

_UNSEEN, _INVISIBLE, _SPACE, _PUNCTUATION, _SYMBOL, _UNSPACED, _LETTER, _DIGIT = range(8)
_KIND_PATTERNS = [
    (_SPACE, regex.compile(r"[\s\p{Z}\p{Cc}\u200b]")),
    (_INVISIBLE, regex.compile(r"[\p{Cf}\p{Variation_Selector}\u0307]")),  # folding a Turkish İ leaves U+0307 behind
    (_SYMBOL, regex.compile(r"[\p{S}#%]")),  # Unicode calls # and % punctuation, but C# is not C
    (_PUNCTUATION, regex.compile(r"\p{P}")),
    (_DIGIT, regex.compile(r"\p{N}")),
    (_UNSPACED, regex.compile("[ー" + "".join(rf"\p{{{script}}}" for script in UNSPACED_SCRIPTS) + "]")),
    (_LETTER, regex.compile(r"[\p{L}\p{M}]")),
]
_kind_of_code = np.zeros(0x110000, np.uint8)


class Terms(NamedTuple):
    """Every occurrence of a term: its hash, and the position of its text in the batch."""

    hashes: Hashes
    owners: NDArray[np.int32]

    def of(self, chosen: NDArray[np.bool_]) -> "Terms":
        """The terms of the chosen texts, as if the batch held no others."""
        kept = chosen[self.owners]
        return Terms(self.hashes[kept], (np.cumsum(chosen, dtype=np.int32) - 1)[self.owners[kept]])


def fold(text: str) -> str:
    """The text without differences of case and Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def batches(texts: Sequence[str], characters: int = BATCH_CHARACTERS) -> Iterator[Sequence[str]]:
    """Consecutive slices of about that many characters."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= characters or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def copy_keys(texts: Sequence[str]) -> list[int]:
    """A number for each text, shared by those that differ only in case, spacing, punctuation or Unicode form."""
    return [key for batch in batches(texts) for key in Tokens(batch).copy_keys().tolist()]


class Tokens:
    """A batch of texts, cut into tokens: words, symbols such as emoji, and single characters of unspaced scripts.

    Punctuation only separates tokens, except in a text that has nothing else.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        folded = [fold(text) for text in texts]
        codes = np.frombuffer(" ".join([*folded, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)
        sizes = np.array([len(text) + 1 for text in folded], np.int64)
        owners = np.repeat(np.arange(len(texts), dtype=np.int32), sizes)
        kinds = _kinds(codes)
        wordless = np.maximum.reduceat(kinds, np.cumsum(sizes) - sizes) == _PUNCTUATION
        if wordless.any():
            kinds[wordless[owners] & (kinds == _PUNCTUATION)] = _SYMBOL
        visible = kinds != _INVISIBLE
        if not visible.all():
            codes, kinds, owners = codes[visible], kinds[visible], owners[visible]

        kept = kinds >= _SYMBOL
        self._count = len(texts)
        self._codes = codes[kept].astype(np.uint64)
        self._kinds = kinds[kept]
        self._owners = owners[kept]
        self._after_gap = ~_previous(kept)[kept]

    def copy_keys(self) -> Hashes:
        """One hash a text. A gap between digits counts, since 1.5 is not 15."""
        digits = self._kinds == _DIGIT
        split_number = (digits & _previous(digits) & self._after_gap)[1:]
        first = np.ones(len(digits), bool)
        first[1:] = self._owners[1:] != self._owners[:-1]
        codes = self._codes.copy()
        codes[1:][split_number & ~first[1:]] += np.uint64(0x110000)
        starts = np.flatnonzero(first)
        keys = np.full(self._count, BLANK_KEY, np.uint64)
        keys[self._owners[starts]] = _hash_runs(codes, starts)
        return keys

    def terms(self) -> Terms:
        """What More-Like-This searches: the tokens, and adjacent pairs of unspaced characters."""
        starts = self._token_starts()
        unspaced = self._kinds[starts] == _UNSPACED
        return self._with_pairs(starts, (unspaced & _previous(unspaced) & ~self._after_gap[starts])[1:])

    def word_ngrams(self) -> Terms:
        """The tokens and all adjacent pairs of them."""
        starts = self._token_starts()
        return self._with_pairs(starts, np.diff(self._owners[starts]) == 0)

    def character_ngrams(self) -> Terms:
        """3- to 5-grams within words, and 1- to 3-grams within runs of unspaced characters, each padded by a space."""
        unspaced = self._kinds == _UNSPACED
        first = self._after_gap | (unspaced != _previous(unspaced))
        run_of_code = np.cumsum(first) - 1
        starts = np.flatnonzero(first)
        runs = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(first)) + 2)
        codes = np.full(len(runs), ord(" "), np.uint64)
        codes[np.arange(len(first)) + 2 * run_of_code + 1] = self._codes
        owners, spaced, padding = self._owners[starts][runs], ~unspaced[starts][runs], codes == ord(" ")

        found = []
        hashes: Hashes = np.zeros(len(codes), np.uint64)
        for size in range(1, 6):
            last = slice(size - 1, None)
            head = slice(0, len(codes[last]))
            hashes = _mix(hashes[head] + codes[last])
            wanted = np.where(spaced[head], size >= 3, size <= 3) & (runs[head] == runs[last])
            if size == 1:
                wanted &= ~padding
            found.append(Terms(hashes[wanted], owners[head][wanted]))
        return Terms(np.concatenate([part.hashes for part in found]), np.concatenate([part.owners for part in found]))

    def _token_starts(self) -> NDArray[np.intp]:
        in_word = self._kinds >= _LETTER
        return np.flatnonzero(self._after_gap | ~(in_word & _previous(in_word)))

    def _with_pairs(self, starts: NDArray[np.intp], paired: NDArray[np.bool_]) -> Terms:
        hashes, owners = _hash_runs(self._codes, starts), self._owners[starts]
        pairs = _mix(_mix(hashes[:-1][paired]) + hashes[1:][paired])
        return Terms(np.concatenate([hashes, pairs]), np.concatenate([owners, owners[1:][paired]]))


def _kinds(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    kinds = _kind_of_code.take(codes)
    if kinds.all():
        return kinds
    for code in np.unique(codes[kinds == _UNSEEN]).tolist():
        _kind_of_code[code] = next((kind for kind, pattern in _KIND_PATTERNS if pattern.match(chr(code))), _SYMBOL)
    return _kind_of_code.take(codes)


def _previous(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    shifted = np.zeros_like(flags)
    shifted[1:] = flags[:-1]
    return shifted


def _hash_runs(codes: Hashes, starts: NDArray[np.intp]) -> Hashes:
    """One hash for each run of codes, from each code and its place in the run."""
    places = np.arange(len(codes)) - np.repeat(starts, np.diff(starts, append=len(codes)))
    return np.add.reduceat(_mix(codes + (places.view(np.uint64) << np.uint64(22))), starts)


def _mix(values: Hashes) -> Hashes:
    """Scrambles the bits, with the multipliers of SplitMix64."""
    values = values * np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(29)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values
