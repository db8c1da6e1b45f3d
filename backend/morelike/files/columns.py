"""Which column holds the texts and which the labels."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from morelike.errors import InputError
from morelike.files.options import ReadOptions

# The first name of each wins over the rest, which have equal rank.
TEXT_NAMES = (
    *("text", "message", "utterance", "sentence", "body", "content", "comment", "question", "query", "review"),
    *("tweet", "example", "phrase", "document", "abstract", "description", "title", "feedback", "undefined"),
    *("texte", "texto", "testo", "tekst", "nachricht", "mensaje", "текст", "テキスト", "本文", "文本", "텍스트"),
)
LABEL_NAMES = (
    *("label", "class", "category", "categories", "intent", "topic", "tag", "sentiment", "choice", "target"),
    *("kategorie", "klasse", "catégorie", "categoría", "categoria", "classe", "etiqueta", "метка", "ラベル", "标签"),
)
_SAMPLE_ROWS = 1000


def name_key(name: str) -> str:
    """The same for names that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(names: Sequence[str], wanted: str) -> int | None:
    if wanted in names:
        return names.index(wanted)
    return next((place for place, name in enumerate(names) if name_key(name) == name_key(wanted)), None)


def matching(names: Sequence[str], usual: Sequence[str], wanted: str | None = None) -> list[int]:
    """The places of the best-named columns: the name asked for, `text`, `message` and its like, `customer_message`."""
    if wanted is not None:
        return [] if (place := find_name(names, wanted)) is None else [place]
    ranks = [name_rank(name, usual) for name in names]
    best = max(ranks, default=0)
    return [place for place, rank in enumerate(ranks) if rank and rank == best]


def name_rank(name: str, usual: Sequence[str], wanted: str | None = None) -> int:
    """3 for the name asked for or the first usual one, 2 for another, 1 for a name that ends in one, else 0."""
    if wanted is not None:
        return 3 * (name_key(name) == name_key(wanted))
    words = re.findall(r"[^\W_]+", name_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100])))
    if not 1 <= len(words) <= 3:
        return 0
    last = {words[-1], words[-1].removesuffix("s"), words[-1].removesuffix("es")}
    if last.isdisjoint(usual):
        return 0
    return 1 if len(words) > 1 else 3 if usual[0] in last else 2


def could_be_header(cells: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """A header holds no sentence and no number, and none of its names comes again further down its column."""
    others = [row for row in below if list(row) != list(cells)]
    return all(
        isinstance(cell, str)
        and any(map(str.isalpha, cell))
        and not _is_sentence(cell)
        and not any(cell in row[place : place + 1] for row in others)
        for place, cell in enumerate(cells)
        if cell != ""
    )


def choose_text(names: Sequence[str], rows: Sequence[Sequence[Any]], options: ReadOptions) -> int:
    """The column named like a text, or else the only one that holds sentences."""
    found = matching(names, TEXT_NAMES, options.text_column)
    if options.text_column is None:
        prose = _columns_where(is_prose, range(len(names)), rows)
        if not found and len(names) > 1 and could_be_header(names, rows[:_SAMPLE_ROWS]):
            found = prose
        elif len(found) == 1 and prose and found[0] not in prose and name_rank(names[found[0]], TEXT_NAMES) < 3:
            found = found + prose  # a `title` that holds Mr and Ms, beside the real texts
    if len(found) != 1:
        cause = _cause("texts", options.text_column, names)
        no_header = f", or pass {options.flag('header-row')} 0 if the first row is no header" * (not found)
        raise InputError(f"{cause} Name one with {options.flag('text-column')}{no_header}.")
    return found[0]


def choose_label(
    names: Sequence[str], rows: Sequence[Sequence[Any]], text: int, options: ReadOptions, *, required: bool
) -> int | None:
    """The column named like a label. Where one is required, the only column whose few words repeat will also do."""
    found = [place for place in matching(names, LABEL_NAMES, options.label_column) if place != text]
    if not found and options.label_column is None:
        if not required:
            return None
        found = _columns_where(_is_categorical, [place for place in range(len(names)) if place != text], rows)
    if len(found) != 1:
        cause = _cause("labels", options.label_column, names)
        raise InputError(f"{cause} Name one with {options.flag('label-column')}.")
    return found[0]


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(repr(name[:60]) for name in names[:most]) + (", ..." if len(names) > most else "")


def _cause(holding: str, wanted: str | None, names: Sequence[str]) -> str:
    problem = f"it is unclear which column holds the {holding}" if wanted is None else f"it has no column {wanted!r}"
    return f"{problem}. Its columns are {listed(names)}."


def _columns_where(
    test: Callable[[list[str]], bool], places: Sequence[int], rows: Sequence[Sequence[Any]]
) -> list[int]:
    sample = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    return [
        place for place in places if test([row[place] for row in sample if isinstance(row[place], str) and row[place]])
    ]


def _is_sentence(value: str) -> bool:
    unspaced = sum(unicodedata.east_asian_width(letter) == "W" for letter in value[:50])
    return len(value[:200].split()) > 3 or unspaced > 7


def is_prose(values: list[str]) -> bool:
    return 2 * sum(map(_is_sentence, values)) > len(values)


def _is_categorical(values: list[str]) -> bool:
    worded = all(any(map(str.isalpha, value)) and not value[0].isdigit() for value in values)
    return worded and len(set(values)) < len(values)
