"""I-DP, the method of "Iterative Data Programming for Expanding Text Classification Corpora"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morelike.ranking.baselines import MltRanker, name_rows
from morelike.ranking.evidence import ClassEvidence, Evidence
from morelike.ranking.weak_models import NO, YES, Beliefs, LabelModel, WeakModel, neighbourhood, rounds, vote_on
from morelike.search.pool import Pool, Rows

MOST_MODELS = 200  # a fit takes the newest: its time grows with the square of their number


class Query(NamedTuple):
    """What a weak model is made from. `asked` is how much of the class's history had been answered by then."""

    examples: tuple[int, ...]
    vote: int
    asked: int


@dataclass(frozen=True)
class ClassState:
    """A class's weak models and the label model's beliefs, with the rows asked before each model was made."""

    models: dict[Query, WeakModel] = field(default_factory=dict)
    beliefs: Beliefs = field(default_factory=lambda: Beliefs({}))
    asked: Sequence[int] = ()


class IdpRanker:
    """Alternates between the label model's latest ranking and a fresh More-Like-This ranking."""

    def __init__(
        self, pool: Pool, label_model: LabelModel, *, seed: int, round_size: int = 10, refit_every: int = 3
    ) -> None:
        self._pool, self._label_model = pool, label_model
        self._round_size, self._refit_every = round_size, refit_every
        self._mlt = MltRanker(pool, seed=seed)
        self._fits: dict[str, ClassState] = {}

    def rank(self, label: str, evidence: Evidence, exclude: Rows, n: int) -> list[int]:
        covered = np.fromiter(self.fit(label, evidence.classes[label]).beliefs.by_row, np.int64)
        believed = covered[self._pool.askable(covered) & ~np.isin(covered, exclude)]
        return round_robin([believed[:n].tolist(), self._mlt.rank(label, evidence, exclude, n)])[:n]

    def probabilities(self, label: str, evidence: Evidence, rows: Rows) -> NDArray[np.floating]:
        return self.fit(label, evidence.classes[label]).beliefs.probabilities(rows)

    def fit(self, label: str, entry: ClassEvidence) -> ClassState:
        """The latest fit that the history calls for. It is made again only if an answer behind it has changed."""
        queries = list(self._queries(label, entry))[-MOST_MODELS:]
        asked = [shown.row for shown in entry.history[: queries[-1].asked]]
        last = self._fits.get(label, ClassState())
        known = last.models if asked[: len(last.asked)] == last.asked else {}
        if list(known) != queries:
            models = {
                q: known.get(q) or neighbourhood(self._pool, q.examples, q.vote, asked[: q.asked]) for q in queries
            }
            self._fits[label] = ClassState(models, vote_on(list(models.values()), self._label_model), asked)
        return self._fits[label]

    def _queries(self, label: str, entry: ClassEvidence) -> Iterator[Query]:
        """The seeds, then the hits and the misses of each round that had a hit, up to the last round due a fit."""
        found = {shown.row for shown in entry.history if shown.hit}
        seeds = [row for row in entry.positives if row not in found]
        yield Query(tuple(seeds or name_rows(self._pool, label, entry)), YES, 0)
        waiting: list[Query] = []
        asked = fruitful = 0
        for answers in rounds(entry.history, self._round_size):
            asked += len(answers)
            hits, misses = (tuple(shown.row for shown in answers if shown.hit is side) for side in (True, False))
            if not hits:
                continue
            waiting += [Query(rows, vote, asked) for rows, vote in ((hits, YES), (misses, NO)) if rows]
            fruitful += 1
            if fruitful % self._refit_every == 0:
                yield from waiting
                waiting = []


def round_robin(rankings: Sequence[Sequence[int]]) -> list[int]:
    """The rankings take turns, each giving its best row that is not yet taken."""
    merged: dict[int, None] = {}
    turns = [iter(ranking) for ranking in rankings]
    while turns:
        turn = turns.pop(0)
        row = next((row for row in turn if row not in merged), None)
        if row is not None:
            merged[row] = None
            turns.append(turn)
    return list(merged)
