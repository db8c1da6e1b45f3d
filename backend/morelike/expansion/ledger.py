"""From answers to evidence: `resolve` does it in one go, and a `Ledger` keeps the same result up to date."""

from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Generic, TypeVar

import numpy as np

from morelike.expansion.answers import Answer
from morelike.expansion.rows import RowSet
from morelike.expansion.verdicts import TextVerdict, settle
from morelike.ranking.evidence import ClassEvidence, Evidence, Shown
from morelike.search.pool import Rows

Item = TypeVar("Item")


def _place(shown: Shown) -> tuple[int, ...]:
    return shown.order, shown.row, shown.hit is not None


class Timeline(Generic[Item]):
    """Items kept in the order of their places. An item's place determines it."""

    def __init__(self) -> None:
        self._places: list[tuple[int, ...]] = []
        self.items: list[Item] = []

    def mark(self, place: tuple[int, ...], item: Item, member: bool) -> None:
        index = bisect_left(self._places, place)
        if member:
            self._places.insert(index, place)
            self.items.insert(index, item)
        else:
            del self._places[index], self.items[index]


class ClassBook:
    """Where each text stands with one class."""

    def __init__(self) -> None:
        self.positives: Timeline[int] = Timeline()
        self.negatives: Timeline[int] = Timeline()
        self.history: Timeline[Shown] = Timeline()
        self.seeds: set[int] = set()
        self.answered: set[int] = set()
        self.ask_again: set[int] = set()
        self.disputes: set[int] = set()
        self.unsure: set[int] = set()

    def mark(self, row: int, label: str, verdict: TextVerdict, member: bool) -> None:
        """Enter a text's verdict in the book, or strike it out."""
        for timeline, answers in ((self.positives, verdict.yes), (self.negatives, verdict.rejected)):
            if label in answers:
                timeline.mark((answers[label].order, row), row, member)
        for shown in verdict.shown.get(label, ()):
            self.history.mark(_place(shown), shown, member)
        for rows, applies in (
            (self.seeds, verdict.is_seed(label)),
            (self.answered, any(label in said for said in (verdict.yes, verdict.no, verdict.tied, verdict.unsure))),
            (self.ask_again, label in verdict.ask_again),
            (self.disputes, label in verdict.tied or label in verdict.overruled),
            (self.unsure, label in verdict.unsure),
        ):
            if applies:
                (rows.add if member else rows.remove)(row)


class Ledger:
    """The current answers, by source. The texts that changes touch are settled again when something is next read.

    Once `evidence` has been read, reading changes nothing more, so threads may then read side by side.
    """

    def __init__(self, *, exclusive: bool = True) -> None:
        self._books: dict[str, ClassBook] = {}
        self._exclusive = exclusive
        self._descriptions: dict[str, str] = {}
        self._sources: dict[Hashable, tuple[Answer, ...]] = {}
        self._answers: dict[int, dict[Hashable, list[Answer]]] = {}  # by row, then by source
        self._changed_rows: set[int] = set()
        self._verdicts: dict[int, TextVerdict] = {}
        self._complete = RowSet()
        self._closed = RowSet()  # no class is to be asked about these, but to settle a tie
        self._entries: dict[str, ClassEvidence] = {}
        self._stale: set[str] = set()
        self._evidence: Evidence | None = None

    def configure(self, descriptions: Mapping[str, str], *, exclusive: bool) -> None:
        """Set the classes. Answers for any other are kept, and count again when it comes back."""
        if descriptions == self._descriptions and exclusive == self._exclusive:
            return
        moved = descriptions.keys() ^ self._descriptions.keys()
        self._changed_rows.update(self._answers if exclusive != self._exclusive else self._rows_naming(moved))
        self._stale |= {label for label, text in descriptions.items() if text != self._descriptions.get(label)}
        self._descriptions, self._exclusive, self._evidence = dict(descriptions), exclusive, None
        self._books |= {label: ClassBook() for label in descriptions if label not in self._books}
        self._settle_changed()  # while the books of the classes that leave are still there
        self._books = {label: self._books[label] for label in descriptions}

    def record(self, source: Hashable, answers: Sequence[Answer]) -> None:
        """Replace what a source said. No answers remove it."""
        new, old = tuple(answers), self._sources.pop(source, ())
        if new:
            self._sources[source] = new
        if new == old:
            return
        for answer in old:
            self._answers[answer.row].pop(source, None)
        for answer in new:
            self._answers.setdefault(answer.row, {}).setdefault(source, []).append(answer)
        self._changed_rows.update(answer.row for answer in old + new)

    @property
    def books(self) -> Mapping[str, ClassBook]:
        self._settle_changed()
        return self._books

    @property
    def evidence(self) -> Evidence:
        books = self.books
        if self._evidence is None:
            for label in self._stale & books.keys():
                book = books[label]
                lists = tuple(book.positives.items), tuple(book.negatives.items), tuple(book.history.items)
                entry = ClassEvidence(*lists, self._descriptions[label])
                if entry != self._entries.get(label):
                    self._entries[label] = entry
            self._stale.clear()
            classes = {label: self._entries[label] for label in books}
            self._evidence = Evidence(classes, self._complete.copy(), self._exclusive)
        return self._evidence

    def verdict(self, row: int) -> TextVerdict:
        self._settle_changed()
        return self._verdicts.get(row) or TextVerdict()

    def verdicts(self) -> Iterator[tuple[int, TextVerdict]]:
        self._settle_changed()
        return iter(self._verdicts.items())

    def answers(self, row: int) -> tuple[Answer, ...]:
        return tuple(chain.from_iterable(self._answers.get(row, {}).values()))

    def settled(self, label: str | None, also: Collection[int] = ()) -> Rows:
        """The rows that a ranker must leave out for a class (None: for every class), in rising order."""
        self._settle_changed()
        rows = self._closed.copy()
        rows.update(also)
        if label is not None:
            rows.update(self._books[label].answered)
        return np.asarray(rows)

    def is_settled(self, label: str, row: int) -> bool:
        self._settle_changed()
        return row in self._closed or row in self._books[label].answered

    def _rows_naming(self, labels: set[str]) -> list[int]:
        if not labels:
            return []
        return [row for row in self._answers if any(answer.label in labels for answer in self.answers(row))]

    def _settle_changed(self) -> None:
        if self._changed_rows:
            for row in sorted(self._changed_rows):
                self._settle(row)
            self._changed_rows, self._evidence = set(), None

    def _settle(self, row: int) -> None:
        old = self._verdicts.get(row) or TextVerdict()
        new = settle(self.answers(row), self._descriptions, exclusive=self._exclusive)
        for verdict, member in ((old, False), (new, True)):
            for label in verdict.labels:
                self._books[label].mark(row, label, verdict, member)
                self._stale.add(label)
        self._complete.mark(row, new.complete)
        self._closed.mark(row, new.complete or (self._exclusive and bool(new.yes or new.tied)))
        self._verdicts[row] = new
        if not self._answers[row]:
            del self._answers[row], self._verdicts[row]
