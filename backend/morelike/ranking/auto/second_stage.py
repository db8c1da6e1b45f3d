"""The second stage: weighs the signals about a class's candidates into one score.

`python -m benchmarks.second_stage` fits the weights on simulated runs, and reports what they gain.
"""

import json
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import logit

from morelike.ranking.auto.signals import standardized
from morelike.ranking.auto.space import LENGTHS
from morelike.search.pool import Matrix

WEIGHTS_FILE = "second_stage_weights.json"
FITTED_HIT_RATES = 0.15, 0.9
# Nearly all fitted pages are of short texts, and weights from those alone do harm on long ones. There they count half.
LABEL_MODEL_SIGNALS, TRUST_BY_LENGTH = ("log_odds", "belief"), (1, 0.5)


def second_stage(
    signals: dict[str, Matrix], n: int, length: float, *, hit_rate: float, has_vectors: bool, exclusive: bool
) -> Matrix:
    """Rough log odds for candidates from texts of that median length. All but the best `n` get minus infinity."""
    weights = np.array([fitted_weights()[name] for name in signals]) @ setting(hit_rate, has_vectors, exclusive)
    weights[[name not in LABEL_MODEL_SIGNALS for name in signals]] *= np.interp(length, LENGTHS, TRUST_BY_LENGTH)
    scores = weights @ np.stack(list(signals.values()))
    promise = standardized(signals["log_odds"]) + (1 - hit_rate) * signals["lexical_contrast"]
    scores[np.argsort(-promise, kind="stable")[n:]] = -np.inf
    return scores - np.sort(scores[np.isfinite(scores)])[-10:].mean() + logit(hit_rate)


def setting(hit_rate: float, has_vectors: bool, exclusive: bool) -> list[float]:
    """A signal has a weight for each of these, since a crisp class and a diffuse one need different ones."""
    return [1, np.clip(hit_rate, *FITTED_HIT_RATES) - 0.5, not has_vectors, not exclusive]


@cache
def fitted_weights() -> dict[str, list[float]]:
    return json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_text())
