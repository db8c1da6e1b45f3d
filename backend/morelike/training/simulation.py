"""The experiment of Mallinar et al., "Iterative Data Programming for Expanding Text Classification Corpora"."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from morelike.expansion.front import Expansion
from morelike.search.encoders import Progress, embed_texts
from morelike.search.tokens import Tokens
from morelike.training.choices import NGRAM_KINDS
from morelike.training.classifiers import LEARNERS
from morelike.training.examples import truth_matrix
from morelike.training.experiment import Experiment
from morelike.training.model import centred
from morelike.training.ngrams import Ngrams

FORMAT_VERSION = 1
# For the curve of test recall, the classifier is also trained when each class has these shares of its finds.
CHECKPOINTS = (0.15, 0.45)

Finds = dict[str, list[int]]  # each class's pool positions, in the order found


class Round(NamedTuple):
    """One page: its class, its number of texts, and the pool positions of its hits."""

    label: str
    asked: int
    hits: list[int]


class Score(NamedTuple):
    accuracy: float
    recalls: dict[str, float]


def play(experiment: Experiment, strategy: str, progress: Progress | None = None, **options: Any) -> list[Round]:
    """Answer truthfully until the strategy stops by itself. `progress` counts the classes' texts found."""
    pool = experiment.pool
    run = Expansion([item.text for item in pool], experiment.seeds, strategy, exclusive=experiment.exclusive, **options)
    rounds, found, total = [], 0, sum(len(item.labels) for item in pool)
    while (page := run.next_page()) is not None:
        hits = [position for position in page.items if page.label in pool[position].labels]
        run.answer(page, hits)
        rounds.append(Round(page.label, len(page.items), hits))
        found += len(hits)
        if progress:
            progress(found, total)
    return rounds


class Judge:
    """Trains one fixed classifier on the seeds and some finds, and tests it. The loop never sees it."""

    def __init__(self, experiment: Experiment, classifier: str, encoder: str, progress: Progress | None = None) -> None:
        self._learner = LEARNERS[classifier]
        self._classes = list(experiment.seeds)
        self._seed_labels = [label for label, texts in experiment.seeds.items() for _ in texts]
        members = [position for position, item in enumerate(experiment.pool) if item.labels]
        self._rows = {position: row for row, position in enumerate(members, len(self._seed_labels))}
        known = [text for texts in experiment.seeds.values() for text in texts]
        known += [experiment.pool[position].text for position in members]
        texts = known + [item.text for item in experiment.test]
        if classifier == "embedding":
            vectors = embed_texts(texts, encoder, progress=progress)
            features = centred(vectors, vectors[: len(known)].mean(axis=0))
        else:
            features = Ngrams.fit(known, NGRAM_KINDS).transform(texts, progress)
        self._features, self._test_features = features[: len(known)], features[len(known) :]
        self._test_truth = truth_matrix([item.labels for item in experiment.test], self._classes)

    def score(self, finds: Finds) -> Score:
        """An answer is right if it is one of the text's classes."""
        rows = [*range(len(self._seed_labels)), *(self._rows[position] for own in finds.values() for position in own)]
        labels = self._seed_labels + [label for label, own in finds.items() for _ in own]
        features = self._features[rows]
        used = np.flatnonzero(abs(features).sum(axis=0))  # terms in no training text would only slow the fit
        truth = truth_matrix([[label] for label in labels], self._classes)
        linear = self._learner.fit(
            self._learner.usual, features[:, used], truth, None, several=False, largest=self._features
        )
        answers = linear.scores(self._test_features[:, used]).argmax(axis=1)
        right = self._test_truth & (answers[:, None] == np.arange(len(self._classes)))
        counts = zip(self._classes, right.sum(axis=0), self._test_truth.sum(axis=0), strict=True)
        return Score(
            float(right.any(axis=1).mean()), {label: float(hits / size) for label, hits, size in counts if size}
        )


@dataclass(frozen=True)
class Scorer:
    """Turns the strategies' rounds into the figures of the report, as plain JSON values."""

    experiment: Experiment
    judge: Judge

    def figures(self, runs: dict[str, list[Round]], progress: Progress | None = None) -> dict[str, Any]:
        pool, seeds = self.experiment.pool, self.experiment.seeds
        everything = self._finds(Round(label, 1, [place]) for place, item in enumerate(pool) for label in item.labels)
        jobs: dict[Any, Finds] = {"initial": {}, "optimal": everything}
        for strategy, rounds in runs.items():
            for share in (*CHECKPOINTS, 1):
                jobs[strategy, share] = {
                    label: own[: round(share * len(own))] for label, own in self._finds(rounds).items()
                }
        rival = next((name for name in ("idp", "vote") if name in runs and "auto" in runs), None)
        if rival:
            cut = _within(runs["auto"], sum(page.asked for page in runs[rival]))
            jobs["cut"] = self._finds(cut)
        scores = self._score_all(jobs, progress)
        seeded, members = sum(map(len, seeds.values())), sum(map(len, everything.values()))
        initial, optimal = scores["initial"].accuracy, scores["optimal"].accuracy

        def summary(rounds: Sequence[Round], accuracy: float) -> dict[str, Any]:
            answers, found = sum(page.asked for page in rounds), sum(len(page.hits) for page in rounds)
            return {
                "accuracy": accuracy,
                "gap_closed": (accuracy - initial) / (optimal - initial) if optimal > initial else None,
                "examples": seeded + found,
                "answers": answers,
                "wasted": answers - found,
                "recall": found / max(members, 1),
            }

        def test_recall(strategy: str, label: str) -> list[tuple[int, float]]:
            keys = ["initial", *((strategy, share) for share in (*CHECKPOINTS, 1))]
            tested = [key for key in keys if label in scores[key].recalls]
            return [(len(jobs[key].get(label, ())), round(scores[key].recalls[label], 4)) for key in tested]

        return {
            "format": FORMAT_VERSION,
            "pool": len(pool),
            "test": len(self.experiment.test),
            "exclusive": self.experiment.exclusive,
            "initial": {"accuracy": initial, "examples": seeded},
            "optimal": {"accuracy": optimal, "examples": seeded + members},
            "strategies": {
                strategy: summary(rounds, scores[strategy, 1].accuracy) | {"curve": _recall_curve(rounds, members)}
                for strategy, rounds in runs.items()
            },
            "auto_within": summary(cut, scores["cut"].accuracy) | {"answers_of": rival} if rival else None,
            "classes": {
                label: {
                    "in_pool": len(everything[label]),
                    "strategies": {
                        strategy: self._class_curves(label, rounds, everything[label])
                        | {"test_recall": test_recall(strategy, label)}
                        for strategy, rounds in runs.items()
                    },
                }
                for label in seeds
            },
        }

    def _finds(self, rounds: Iterable[Round]) -> Finds:
        finds: Finds = {label: [] for label in self.experiment.seeds}
        for page in rounds:
            finds[page.label] += page.hits
        return finds

    def _score_all(self, jobs: dict[Any, Finds], progress: Progress | None) -> dict[Any, Score]:
        scores: dict[Any, Score] = {}
        for key, finds in jobs.items():
            same = next((other for other in scores if jobs[other] == finds), None)
            scores[key] = self.judge.score(finds) if same is None else scores[same]
            if progress:
                progress(len(scores), len(jobs))
        return scores

    def _class_curves(self, label: str, rounds: Sequence[Round], members: Sequence[int]) -> dict[str, Any]:
        pages = [page for page in rounds if page.label == label]
        seeds = self.experiment.seeds[label]
        texts = seeds + [self.experiment.pool[position].text for position in members]
        places = {position: place for place, position in enumerate(members, len(seeds))}
        batches = [list(range(len(seeds))), *([places[position] for position in page.hits] for page in pages)]
        return {
            "positives": [(number, len(page.hits)) for number, page in enumerate(pages, 1)],
            "divergence": [(number, round(value, 4)) for number, value in enumerate(divergences(texts, batches))],
            "recall": _recall_curve(pages, len(members)),
        }


def divergences(texts: Sequence[str], batches: Sequence[Sequence[int]]) -> list[float]:
    """KL(words found ‖ words of all the texts) in nats, after each batch of positions in `texts` has been found."""
    terms = Tokens(texts).terms()
    _, words, true = np.unique(terms.hashes, return_inverse=True, return_counts=True)
    found, values = np.zeros(len(true)), []
    for batch in batches:
        found += np.bincount(words[np.isin(terms.owners, batch)], minlength=len(true))
        values.append(float(rel_entr(found / max(found.sum(), 1), true / true.sum()).sum()))
    return values


def _recall_curve(rounds: Sequence[Round], members: int) -> list[tuple[int, float]]:
    answers, found = accumulate(page.asked for page in rounds), accumulate(len(page.hits) for page in rounds)
    return [(0, 0.0), *((spent, round(hits / max(members, 1), 4)) for spent, hits in zip(answers, found, strict=True))]


def _within(rounds: Sequence[Round], budget: int) -> list[Round]:
    spent = accumulate(page.asked for page in rounds)
    return [page for page, total in zip(rounds, spent, strict=True) if total <= budget]
