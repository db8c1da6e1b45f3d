"""Looks for parts of a class that its description names, but that no chain of neighbours leads to."""

import numpy as np

from morelike.ranking.auto.space import Space
from morelike.ranking.auto.study import Study
from morelike.search.pool import Pool, Rows, as_rows

PROBES_A_PHRASE = 4
_RETRIEVED = 30


class Probes:
    """For each phrase of a description, the few texts most like it."""

    def __init__(self, pool: Pool, space: Space) -> None:
        self._pool, self._space = pool, space
        self._matches: dict[int, Rows] = {}
        self._epoch = -1

    def due(self, study: Study, exclude: Rows) -> list[int]:
        """One unasked match of each phrase that has led to no positive yet."""
        due = []
        for phrase in study.phrases.tolist():
            matches = self._matches_of(phrase)
            if not np.isin(matches, study.entry.positives).any():
                due += matches[self._pool.askable(matches) & ~np.isin(matches, exclude)][:1].tolist()
        return due

    def _matches_of(self, phrase: int) -> Rows:
        if self._space.epoch != self._epoch:
            self._matches, self._epoch = {}, self._space.epoch
        if phrase not in self._matches:
            query = self._space.points(as_rows([phrase]))
            found = self._pool.like([phrase], _RETRIEVED).rows
            if query.vectors.any():
                found = np.union1d(found, self._pool.nearest(query.vectors, _RETRIEVED).rows)
            similarity = self._space.points(found).weighted_similarity(
                query, np.ones(1, np.float32), self._space.usual_blend
            )
            self._matches[phrase] = found[np.argsort(-similarity, kind="stable")[:PROBES_A_PHRASE]]
        return self._matches[phrase]
