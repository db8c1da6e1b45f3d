"""What is known about one class: its examples, its likeliest texts, and the label models fitted on them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from morelike.ranking.auto.blend import blended, improved
from morelike.ranking.auto.claims import Claims
from morelike.ranking.auto.label_model import Fit, LabelModel
from morelike.ranking.auto.pairs import Pairs
from morelike.ranking.auto.searches import Searches
from morelike.ranking.auto.space import Points, Space
from morelike.ranking.auto.wording import phrases, summaries
from morelike.ranking.evidence import ClassEvidence
from morelike.search.pool import Matrix, Pool, Rows, as_rows

# The most texts of each kind in one fit. They bound a page's time, whatever the size of the pool or the class.
MAX_POSITIVES = MAX_REJECTED = 300
MAX_CLAIMED, MAX_BACKGROUND = 150, 200
LEADERS, RUNNERS_UP = 60, 150
KEPT_CANDIDATES = 320
RETRIEVED = 160
MAX_SURPRISES = 30
CLAIMS_A_TURN = 8_000

# Unasked texts are mostly not in the class, so they count as weak negatives. The runners-up mark where it ends.
BACKGROUND_TRUST, RUNNER_UP_TRUST = 0.22, 0.07
# Until a class has this many positives, its name and description stand in for more.
ENOUGH_POSITIVES = 3


@dataclass(frozen=True)
class Neighbourhood:
    """A class's examples and best candidates, in the order of the slices, with their similarities and log odds."""

    points: Points
    similarity: Matrix
    lexical: Matrix
    log_odds: Matrix
    belief: Matrix  # the log odds from the model that is not fitted on the runners-up
    positives: slice
    rejected: slice
    claimed: slice
    background: slice
    candidates: slice


class _ByRow:
    def __init__(self, rows: Rows, values: Matrix) -> None:
        order = np.argsort(rows)
        self._rows, self._values = rows[order], values[order]

    def of(self, rows: Rows, default: float) -> Matrix:
        places = np.minimum(np.searchsorted(self._rows, rows), len(self._rows) - 1)
        return np.where(self._rows[places] == rows, self._values[places], np.float32(default))


_NOTHING = _ByRow(as_rows([-1]), np.zeros(1, np.float32))


class Study:
    """Follows one class. Each turn starts from what the last one found, and a first turn searches more widely."""

    def __init__(self, label: str, pool: Pool, space: Space, claims: Claims, pairs: Pairs) -> None:
        self._label, self._pool, self._space, self._claims = label, pool, space, claims
        self._pairs = pairs
        self.entry = ClassEvidence()
        self.positives = self.rejected = self.claimed = self.candidates = as_rows([])
        self.summaries = self.phrases = self._searched_from = self._surprises = as_rows([])
        self._claims_seen = self._turns = 0
        self._epoch = -1
        self._blend = space.usual_blend
        self._ranking_model: LabelModel | None = None
        self._belief_model: LabelModel | None = None
        self._believed = self._log_odds = _NOTHING

    def follow(self, entry: ClassEvidence) -> None:
        if entry is self.entry and self._epoch == self._space.epoch:
            return
        positives = as_rows(entry.positives)
        missed = [shown.row for shown in entry.history if shown.hit is False]
        self.rejected = _without(_distinct(as_rows([*missed, *entry.negatives])), positives)
        if not len(self.summaries) or entry.description != self.entry.description:
            self.summaries = self._pool.register(summaries(self._label, entry.description))
            self.phrases = self._pool.register(phrases(entry.description))
        if len(positives) < ENOUGH_POSITIVES:
            positives = _distinct(np.concatenate([self.summaries, self.phrases, positives]))
            self.rejected = _without(self.rejected, positives)
        # What was learnt from a positive that is gone, or in another space, would mislead the search.
        if self._epoch != self._space.epoch or not np.isin(self._searched_from, positives).all():
            self._ranking_model, self._searched_from, self._claims_seen = None, as_rows([]), 0
        self.entry, self.positives, self._epoch, self._belief_model = entry, positives, self._space.epoch, None

    @property
    def hit_rate(self) -> float:
        """The share of the class's answers that were yes, had it started with seven of ten."""
        answers = [shown.hit for shown in self.entry.history if shown.hit is not None]
        return (sum(answers) + 7) / (len(answers) + 10)

    @property
    def is_surveyed(self) -> bool:
        return self._ranking_model is not None

    def survey(self, exclude: Rows, n: int) -> Neighbourhood:
        """Finds at least `n` candidates if the pool has them, and refits the models."""
        if self._ranking_model is None:
            start = _bounded(self.positives, MAX_POSITIVES)
            self._blend = self._space.usual_blend
            self._ranking_model = LabelModel(start, np.full(len(start), 1 / len(start), np.float32), self._blend)
            self._log_odds, self._turns = _NOTHING, -1
            self._survey(exclude, n, 3 * RETRIEVED)
        return self._survey(exclude, n, RETRIEVED)

    def probabilities(self, rows: Rows) -> Matrix:
        if self._belief_model is None or self._claims_seen + MAX_CLAIMED < len(self._claims.arrivals):
            self.survey(np.concatenate([self.positives, self.rejected]), 0)
        assert self._belief_model is not None
        return expit(self._belief_model.log_odds(self._space, rows))

    def last_probabilities(self, rows: Rows) -> Matrix:
        """At no cost: the probabilities from the last survey, and 0 for rows that it left out or that were rejected."""
        return self._believed.of(rows, 0) * ~np.isin(rows, self.rejected, kind="table")

    def held_out(self) -> tuple[Rows, Matrix]:
        """The class's answered rows, and the probability of each from a model that has not seen its answer."""
        rows = np.concatenate([as_rows(self.entry.positives), self.rejected])
        probabilities = self.probabilities(rows)
        groups = self._examples(self.candidates[: LEADERS + RUNNERS_UP])
        examples = np.concatenate(groups)
        fit = _fit(blended(self._space.points(examples).similarities(), self._blend), [len(group) for group in groups])
        _, answered, fitted = np.intersect1d(rows, examples, return_indices=True)
        probabilities[answered] = expit(fit.held_out()[fitted])
        return rows, probabilities

    def _survey(self, exclude: Rows, n: int, breadth: int) -> Neighbourhood:
        candidates = self._gather(exclude, n, breadth)
        leaders = max(LEADERS, min(n, RUNNERS_UP))
        examined = candidates[: leaders + RUNNERS_UP]
        groups = self._examples(examined)
        points = self._space.points(np.concatenate([*groups, examined[::-1]]))
        similarities = self._pairs.of(points, self._space.epoch)
        similarity = blended(similarities, self._blend)
        sizes = [len(group) for group in groups]

        fit = _fit(similarity, sizes, max(0, len(examined) - leaders))

        def judged_by(votes: Matrix) -> tuple[LabelModel, Matrix]:
            model = LabelModel(points.rows[: len(votes)], votes, self._blend)
            return model, votes @ similarity[: len(votes)] + model.intercept

        self._belief_model, believed = judged_by(fit.votes)
        self._ranking_model, log_odds = judged_by(fit.extended_votes)
        ends = np.cumsum([0, *sizes, len(examined)]).tolist()
        self._believed, self._log_odds = _ByRow(points.rows, expit(believed)), _ByRow(points.rows, log_odds)
        self.candidates = candidates[: max(KEPT_CANDIDATES, n)]
        self._blend = improved(self._blend, self._space.usual_blend, similarities, fit)
        return Neighbourhood(points, similarity, similarities[0], log_odds, believed, *map(slice, ends, ends[1:]))

    def _gather(self, exclude: Rows, n: int, breadth: int) -> Rows:
        """Candidates, best first by the last model. Also brings the nearest claimed texts up to date."""
        model = self._ranking_model
        assert model is not None
        examples = self._pairs.kept_points(model.rows, self._space.epoch) or self._space.points(model.rows)
        found = _without(self.candidates[self._pool.askable(self.candidates)], exclude)
        self._note_surprises()
        searches = Searches(self._pool, self._space, examples, model.votes, exclude)
        if self._turns <= 0 or len(found) < n + LEADERS + RUNNERS_UP:
            more = searches.all(breadth + n) + searches.near_surprises(self._take_surprises(), breadth)
        elif self._turns % 2:
            more = searches.by_model(breadth + n)
        else:
            more = searches.near_surprises(self._take_surprises(), breadth)
            more = more or searches.near_edge(self._turns // 2, breadth + n)
        self._turns += 1
        found = _distinct(np.concatenate([found, *more]))
        if len(found) < n + LEADERS:
            filling = self._pool.sample(n + LEADERS, np.random.default_rng(0), exclude)
            found = _distinct(np.concatenate([found, filling]))
        found = _without(found, np.concatenate([as_rows(self.entry.positives), self.rejected]))
        claimed = self._near_claims(examples, model.votes)
        rows = np.concatenate([found, claimed])
        scores = self._log_odds.of(rows, np.nan)
        if (unscored := np.isnan(scores)).any():
            scores[unscored] = model.log_odds(self._space, rows[unscored], examples)
        self.claimed = _best(claimed, scores[len(found) :], MAX_CLAIMED)
        return _best(found, scores[: len(found)], len(found))

    def _note_surprises(self) -> None:
        """Notes the new positives that the last model did not expect."""
        new = _without(self.positives, self._searched_from)
        self._searched_from = self.positives
        self._surprises = np.concatenate([self._surprises, new[self._log_odds.of(new, -np.inf) < 0]])

    def _take_surprises(self) -> Rows:
        surprises, self._surprises = self._surprises, as_rows([])
        return _bounded(surprises[np.isin(surprises, self.positives)], MAX_SURPRISES)

    def _near_claims(self, examples: Points, votes: Matrix) -> Rows:
        arrivals = self._claims.arrivals[self._claims_seen :]
        self._claims_seen += len(arrivals)
        own = np.concatenate([self.positives, self.rejected])
        arrivals = _without(arrivals, own)
        if len(arrivals) > MAX_CLAIMED:
            points = self._space.points(arrivals[:: len(arrivals) // CLAIMS_A_TURN + 1])
            rough = points.terms @ (examples.terms.T @ votes) + points.vectors @ (votes @ examples.vectors)
            arrivals = _best(points.rows, rough, MAX_CLAIMED)
        rows = _distinct(np.concatenate([_without(self.claimed, own), arrivals]))
        return rows[self._claims.has(rows)]

    def _examples(self, examined: Rows) -> list[Rows]:
        """The positives, rejected, claimed and background rows to fit on."""
        # In a small pool every text is examined, and with no background the model would believe in them all.
        likelier = examined[: max(0, len(self._pool) - len(self.positives) - len(self.rejected)) // 3]
        background = _without(self._space.background, np.concatenate([self.positives, self.rejected, likelier]))
        return [
            _bounded(self.positives, MAX_POSITIVES),
            _bounded(self.rejected, MAX_REJECTED),
            self.claimed,
            _without(background, self.claimed)[:MAX_BACKGROUND],
        ]


def _bounded(rows: Rows, most: int) -> Rows:
    """Of too many rows: the newest third, which lie where the search now is, and an even spread of the rest."""
    if len(rows) <= most:
        return rows
    newest = most // 3
    spread = np.linspace(0, len(rows) - newest - 1, most - newest).astype(int)
    return np.concatenate([rows[spread], rows[-newest:]])


def _fit(similarity: Matrix, sizes: list[int], runners_up: int = 0) -> Fit:
    """`sizes` counts the positives, rejected, claimed and background rows. The runners-up come after them."""
    trust = np.repeat(np.array([1, 1, 1, BACKGROUND_TRUST, RUNNER_UP_TRUST], np.float32), [*sizes, runners_up])
    return Fit(similarity[: len(trust), : len(trust)], np.arange(len(trust)) < sizes[0], trust, sum(sizes))


def _without(rows: Rows, unwanted: Rows) -> Rows:
    return rows[~np.isin(rows, unwanted, kind="table")]


def _distinct(rows: Rows) -> Rows:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]


def _best(rows: Rows, scores: Matrix, n: int) -> Rows:
    return rows[np.argsort(-scores, kind="stable")[:n]]
