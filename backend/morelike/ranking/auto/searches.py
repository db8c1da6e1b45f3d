"""The ways to find texts that a label model may like, without scoring the whole pool."""

from dataclasses import dataclass

import numpy as np

from morelike.ranking.auto.space import Points, Space
from morelike.search.pool import Matrix, Pool, Rows, best_hits

MOST_EXAMPLES, FEW_EXAMPLES = 50, 6
NEIGHBOURS_OF_A_SURPRISE = 20


@dataclass(frozen=True)
class Searches:
    """Each search misses much of what the model ranks highest, but each misses other texts."""

    pool: Pool
    space: Space
    examples: Points
    votes: Matrix
    exclude: Rows

    def all(self, n: int) -> list[Rows]:
        return [self.pool.like(self._supporters(MOST_EXAMPLES, 0), n, self.exclude).rows, *self.by_model(n)]

    def near_surprises(self, surprises: Rows, n: int) -> list[Rows]:
        """The neighbours of positives that the model did not expect, since its candidates may lack them."""
        if not len(surprises):
            return []
        n = min(n, NEIGHBOURS_OF_A_SURPRISE * len(surprises))
        found = [self.pool.like(surprises, n, self.exclude).rows]
        return [*found, self._nearest_to(surprises, n)] if self.examples.layers else found

    def near_edge(self, turn: int, n: int) -> list[Rows]:
        """The neighbours of a few positives at the edge of the class: by words and by vectors in turn."""
        few = self._supporters(FEW_EXAMPLES, turn)
        if turn % 2 or not self.examples.layers:
            return [self.pool.like(few, n, self.exclude).rows]
        return [self._nearest_to(few, n)]

    def by_model(self, n: int) -> list[Rows]:
        """The best texts by the model's lexical part, and by a linear likeness of its semantic part."""
        rows, scores = self.space.lexical_scores(self.examples, self.votes)
        allowed = self.pool.askable(rows) & ~np.isin(rows, self.exclude, kind="table")
        found = [best_hits(rows[allowed], scores[allowed], n).rows]
        if self.examples.layers:
            found.append(self.pool.nearest((self.votes @ self.examples.vectors)[None], n, self.exclude).rows)
        return found

    def _nearest_to(self, rows: Rows, n: int) -> Rows:
        return self.pool.nearest(self.pool.vectors(rows).matrix, n, self.exclude).rows

    def _supporters(self, n: int, seed: int) -> Rows:
        """Positives, drawn by their votes: those with the highest lie at the edge of the class."""
        keys = self.votes / np.random.default_rng(seed).exponential(size=len(self.votes))
        chosen = np.argsort(-keys, kind="stable")[:n]
        return self.examples.rows[chosen[keys[chosen] > 0]]
