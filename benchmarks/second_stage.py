"""Fits the weights of `auto`'s second stage on simulated runs, and reports what it gains over the label model alone.

The gain is in hits near the top of a page's shortlist. Each corpus is scored with the weights fitted on all, and with
weights fitted without it.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.cases import Annotator, argument_parser, wasted_until
from benchmarks.find import Job
from morelike.expansion.front import Page
from morelike.expansion.recall import Numbers
from morelike.ranking.auto import ranker, second_stage

FIRST_DRAW = 300
PENALTY = 0.01
# Each with its encoder.
JOBS = [
    (Job("banking77", 20, 10, 0.93), "auto"),
    (Job("banking77", 50, 5, 0.93), "auto"),
    (Job("banking77", 8, 5, 0.85), None),
    (Job("clinc150", 30, 3, 0.97), "auto"),
    (Job("clinc150", 10, 3, 0.9), None),
    (Job("reddit_tech", 8, 10, 0.3), "auto"),
    (Job("reddit_tech", 8, 3, 0.2), "auto"),
    (Job("massive_ja", 20, 10, 0.8), None),
    (Job("massive_ja", 15, 3, 0.8), None),
    (Job("massive_ja", 15, 5, 0.85), "auto"),
    (Job("nlupp_banking", 35, 5, 0.92), "auto"),
    (Job("nlupp_banking", 20, 3, 0.85), None),
    *[(Job("sr_nagtegaal", ["include"], 3, 0.95), "auto")] * 3,
]


class Shortlists(NamedTuple):
    """A line for each page. `signals` is shaped (pages, candidates, signals)."""

    corpus: np.ndarray
    signals: Numbers
    setting: Numbers
    belongs: np.ndarray

    def scores(self, weights: Numbers) -> Numbers:
        return (self.signals @ (self.setting @ weights.T)[..., None])[..., 0]

    def where(self, chosen: np.ndarray) -> "Shortlists":
        return Shortlists(*(part[chosen] for part in self))

    @property
    def importance(self) -> Numbers:
        """Corpora weigh alike. A hit counts for more where hits are rare, since it then saves more misses."""
        _, corpus, pages = np.unique(self.corpus, return_inverse=True, return_counts=True)
        weight = self.belongs.sum(axis=1) ** 0.25
        share = np.minimum(pages, 300)
        return weight * (share / share.sum() / np.bincount(corpus, weight))[corpus] / self.belongs.sum(axis=1)


def shortlists(corpora: Path, index: int) -> Iterator[tuple[str, Numbers, list[float], np.ndarray]]:
    """Those of one run's pages that hold both hits and misses."""
    job, encoder = JOBS[index]
    case = job.draw(corpora, FIRST_DRAW + index)
    run, seen = case.start(encoder=encoder), []
    rows, answer = run.loop.pool.register(case.texts), run.answer
    with (
        patch.object(ranker, "second_stage", wraps=ranker.second_stage) as weighed,
        patch.object(ranker, "spread_out", wraps=ranker.spread_out) as spread,
    ):

        def note_and_answer(page: Page, accepted: list[int]) -> None:
            (hood, scores, _), ((signals, *_), conditions) = spread.call_args.args, weighed.call_args
            best = np.argsort(-scores)[: ranker.SHORTLIST]
            belongs = np.isin(hood.points.rows[hood.candidates][best], rows[case.members[page.label]])
            values = np.stack([signals[name][best] for name in second_stage.fitted_weights()], axis=1, dtype="f4")
            seen.append((job.corpus, values - values.mean(axis=0), second_stage.setting(**conditions), belongs))
            spread.reset_mock(), weighed.reset_mock()
            answer(page, accepted)

        run.answer = note_and_answer
        wasted_until(job.recall, run, Annotator(case))
    return (page for page in seen if len(page[-1]) == ranker.SHORTLIST and 0 < page[-1].mean() < 0.85)


def fit(pages: Shortlists) -> Numbers:
    """Ridge logistic regression with an intercept for each page. What varies with the setting is penalised more."""
    scale = pages.signals.std(axis=(0, 1))[:, None] * np.r_[1, np.sqrt(3) * pages.setting.std(axis=0)[1:] + 0.1]
    importance, share = pages.importance[:, None], pages.belongs.mean(axis=1, keepdims=True)
    intercepts = np.log(share / (1 - share))

    def loss(scaled: Numbers) -> tuple[float, Numbers]:
        scores = pages.scores((scaled.reshape(scale.shape) / scale).astype("f4"))
        for _ in range(5):
            belief = expit(scores + intercepts)
            step = (pages.belongs - belief).sum(axis=1) / (belief * (1 - belief) + 1e-6).sum(axis=1)
            intercepts[:, 0] += np.clip(step, -2, 2)
        scores = scores + intercepts
        value = -np.sum(importance * log_expit(np.where(pages.belongs, scores, -scores)))
        errors = (importance * (expit(scores) - pages.belongs)).astype("f4")
        gradient = (errors[:, None] @ pages.signals)[:, 0].T @ pages.setting / scale
        return value + PENALTY * scaled @ scaled, gradient.ravel() + 2 * PENALTY * scaled

    return minimize(loss, np.zeros(scale.size), jac=True, method="L-BFGS-B", tol=1e-6).x.reshape(scale.shape) / scale


def worth(pages: Shortlists, scores: Numbers) -> float:
    """The hits, counting half at the tenth place and fading from there."""
    ranked = np.take_along_axis(pages.belongs, np.argsort(-scores, axis=1), axis=1)
    return float(pages.importance @ ranked @ (1 / (1 + (np.arange(ranker.SHORTLIST) / 10) ** 2)))


def report(pages: Shortlists) -> Numbers:
    """Returns weights halfway to the fit. Shortlists hold what the shipped ones left, so a whole step overshoots."""
    weights, log_odds = fit(pages), list(second_stage.fitted_weights()).index("log_odds")
    shipped = np.array(list(second_stage.fitted_weights().values()))
    for corpus in np.unique(pages.corpus):
        own, without = pages.where(pages.corpus == corpus), fit(pages.where(pages.corpus != corpus))
        alone = worth(own, own.signals[..., log_odds])
        gains = (worth(own, own.scores(tried)) / alone - 1 for tried in (shipped, weights, without))
        cells = "shipped {:+.0%}, fitted {:+.0%}, fitted without it {:+.0%}".format(*gains)
        print(f"{corpus:14} {len(own.corpus):5} pages  {cells}", flush=True)
    return (shipped + weights) / 2


def write(weights: Numbers) -> None:
    pairs = zip(second_stage.fitted_weights(), weights.round(2).tolist(), strict=True)
    lines = ",\n".join(f'  "{name}": {json.dumps(values)}' for name, values in pairs)
    Path(second_stage.__file__).with_name(second_stage.WEIGHTS_FILE).write_text(f"{{\n{lines}\n}}\n")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="store the weights in the package")
    args = parser.parse_args()
    seen = [page for index in range(len(JOBS)) for page in shortlists(args.corpora, index)]
    weights = report(Shortlists(*map(np.array, zip(*seen, strict=True))))
    if args.write:
        write(weights)


if __name__ == "__main__":
    main()
