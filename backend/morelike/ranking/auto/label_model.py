"""Kernel logistic regression: every example votes on the texts like it, with a weight learnt from the answers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, lapack, solve_triangular
from scipy.special import expit

from morelike.ranking.auto.space import Points, Space
from morelike.search.pool import Mask, Matrix, Rows

STRENGTH = 30.0  # the inverse of the penalty, scikit-learn's C
PRIOR_LOG_ODDS = -3.0  # of a text that is like no example
_BLOCK = 2_000


@dataclass(frozen=True)
class LabelModel:
    """The examples' rows, the vote of each, and the blend of similarities that carries the votes."""

    rows: Rows
    votes: Matrix
    blend: Matrix

    def log_odds(self, space: Space, rows: Rows, examples: Points | None = None) -> Matrix:
        """A block at a time, which bounds the memory. `examples` saves making the model's own points again."""
        examples = space.points(self.rows) if examples is None else examples
        blocks = (space.points(block) for block in np.array_split(rows, len(rows) // _BLOCK + 1))
        support = [block.weighted_similarity(examples, self.votes, self.blend) for block in blocks]
        return np.concatenate(support) + self.intercept

    @property
    def intercept(self) -> float:
        return float(self.votes.sum()) + PRIOR_LOG_ODDS


class Fit:
    """Solves for the votes in two Newton steps, from the examples' similarities, their answers and the trust in each.

    Positives are weighted up by the square root of the imbalance. `votes` comes from the first `core` examples, and
    `extended_votes` from all. One factorization serves both, since a Cholesky factor begins with that of its corner.
    """

    def __init__(self, similarity: Matrix, is_positive: Mask, trust: Matrix, core: int) -> None:
        imbalance = max(1.0, trust[:core][~is_positive[:core]].sum() / max(1, is_positive.sum()))
        self._weights = STRENGTH * np.where(is_positive, trust * np.sqrt(imbalance), trust).astype(np.float32)
        self._similarity, self._is_positive, self._core = similarity, is_positive, core
        self._step(np.where(is_positive[:core], np.float32(2), np.float32(PRIOR_LOG_ODDS)))
        log_odds = self.votes @ similarity[:core] + (self.votes.sum() + PRIOR_LOG_ODDS)
        # The rest are fitted as negatives, and a step from a high start would overshoot.
        log_odds[core:] = np.minimum(log_odds[core:], PRIOR_LOG_ODDS + 1)
        self._step(log_odds)

    def held_out(self) -> Matrix:
        """Each core example's log odds had it been left out of the last Newton step (Cawley and Talbot, 2008)."""
        inverse, _ = lapack.strtri(np.tril(self._factor[: self._core, : self._core]), lower=True)
        return self._targets[: self._core] - self.votes / np.einsum("ij,ij->j", inverse, inverse)

    def chance_votes(self, draws: int) -> Matrix:
        """Columns of votes, as answers drawn from the model's own prior would give them."""
        noise = np.random.default_rng(0).standard_normal((len(self._factor), draws), np.float32)
        return solve_triangular(self._factor, noise, lower=True, trans="T", check_finite=False)

    def _step(self, log_odds: Matrix) -> None:
        size, belief = len(log_odds), expit(log_odds)
        curvature = np.maximum(belief * (1 - belief), 0.01)
        self._targets = log_odds + (self._is_positive[:size] - belief) / curvature
        system = self._similarity[:size, :size] + np.float32(1)  # the constant stands for an intercept
        system.flat[:: size + 1] += 1 / (self._weights[:size] * curvature)
        self._factor, _ = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        solve = partial(solve_triangular, self._factor, lower=True, check_finite=False)
        halfway = solve(self._targets - PRIOR_LOG_ODDS)
        self.extended_votes: Matrix = solve(halfway, trans="T")
        halfway[self._core :] = 0
        self.votes: Matrix = solve(halfway, trans="T")[: self._core]
