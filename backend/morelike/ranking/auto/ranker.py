"""The `auto` ranker: surveys a class's neighbourhood, rescores its best candidates, and spreads them over the page."""

import numpy as np

from morelike.ranking.auto.claims import Claims
from morelike.ranking.auto.pairs import Pairs
from morelike.ranking.auto.probes import Probes
from morelike.ranking.auto.second_stage import second_stage
from morelike.ranking.auto.signals import signals_of
from morelike.ranking.auto.space import Space
from morelike.ranking.auto.spread import Spread, crowd_behind, spread_out
from morelike.ranking.auto.study import Neighbourhood, Study
from morelike.ranking.evidence import Evidence
from morelike.ranking.threads import one_thread
from morelike.search.pool import Matrix, Pool, Rows, as_rows

SHORTLIST = 100
MOST_CROWDS = 3  # of near-copies, set aside for one page
# After a restart no class has a model. The nearest few rivals get one at once, the others when their turn comes.
RIVALS_TO_SURVEY = 2


class AutoRanker:
    def __init__(self, pool: Pool, *, seed: int = 0) -> None:
        self._pool = pool
        self._space = Space(pool, seed)
        self._claims = Claims()
        self._pairs = Pairs()
        self._probes = Probes(pool, self._space)
        self._studies: dict[str, Study] = {}

    @one_thread()
    def rank(self, label: str, evidence: Evidence, exclude: Rows, n: int) -> list[int]:
        study = self._study(label, evidence)
        spread, aside = self._spread(study, evidence, exclude, n), exclude
        if not spread.ranking:
            return []
        for _ in range(MOST_CROWDS):
            if not len(crowd := crowd_behind(spread, self._pool, self._space, aside)):
                break
            aside = np.concatenate([aside, crowd])
            spread = self._spread(study, evidence, aside, n)
        ranking = spread.ranking
        for turn, probe in enumerate(self._probes.due(study, exclude)):
            ranking.insert(3 * turn + 2, probe)
        return list(dict.fromkeys(ranking + study.candidates[:n].tolist() + aside[len(exclude) :][:n].tolist()))[:n]

    @one_thread()
    def probabilities(self, label: str, evidence: Evidence, rows: Rows) -> Matrix:
        """The label model's belief in each row, with no regard to what other classes believe."""
        return self._study(label, evidence).probabilities(as_rows(rows))

    @one_thread()
    def likeliest(self, label: str, evidence: Evidence, exclude: Rows, n: int) -> tuple[Rows, Matrix]:
        """The `n` likeliest rows outside `exclude`, in no strict order, and their probabilities."""
        study = self._study(label, evidence)
        study.survey(exclude, n)
        rows = study.candidates[:n]
        return rows, study.probabilities(rows)

    @one_thread()
    def held_out(self, label: str, evidence: Evidence) -> tuple[Rows, Matrix]:
        """The class's positives, then its rejected rows, and the probability of each were its answer unknown."""
        return self._study(label, evidence).held_out()

    def _spread(self, study: Study, evidence: Evidence, exclude: Rows, n: int) -> Spread:
        hood = study.survey(exclude, n)
        if not len(study.candidates):
            return Spread([])
        signals = signals_of(hood, self._space.points(study.summaries)) | {"rival": self._rival_belief(hood, evidence)}
        has_vectors, exclusive = bool(hood.points.layers), evidence.exclusive
        scores = second_stage(
            signals,
            SHORTLIST + n,
            self._space.length,
            hit_rate=study.hit_rate,
            has_vectors=has_vectors,
            exclusive=exclusive,
        )
        return spread_out(hood, scores, n)

    def _study(self, label: str, evidence: Evidence) -> Study:
        self._space.refresh()
        self._claims.update(evidence)
        return self._followed(label, evidence)

    def _followed(self, label: str, evidence: Evidence) -> Study:
        if label not in self._studies:
            self._studies[label] = Study(label, self._pool, self._space, self._claims, self._pairs)
        self._studies[label].follow(evidence.classes[label])
        return self._studies[label]

    def _rival_belief(self, hood: Neighbourhood, evidence: Evidence) -> Matrix:
        """For each candidate, the highest probability that a neighbouring class gave it on its last turn."""
        rows = hood.points.rows[hood.candidates]
        belief: Matrix = np.zeros(len(rows), np.float32)
        for place, label in enumerate(self._claims.owners(hood.points.rows[hood.claimed])):
            rival = self._followed(label, evidence)
            if place < RIVALS_TO_SURVEY and not rival.is_surveyed:
                rival.survey(self._claims.arrivals, 0)
            belief = np.maximum(belief, rival.last_probabilities(rows))
        return belief
