"""Choosing settings and a winner on held-out confirmed labels, and fitting the winner on everything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from morelike.errors import InputError
from morelike.search.encoders import Progress, choose_encoder, embed_texts
from morelike.training.classifiers import LEARNERS, Floats, Linear, Matrix
from morelike.training.examples import Examples
from morelike.training.model import Model, centred, decide, to_probabilities
from morelike.training.ngrams import Ngrams

FOLDS = 5
ENOUGH_HELD_OUT = 1500  # more folds are run until this many texts have been held out
SELECTION_ROWS = 20_000  # settings are compared on a sample of at most this size
EMBEDDING_SHARES = (0.3, 0.5, 0.7)
NONE_COST = 0.005  # the share of right held-out answers that "none" may take

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Part:
    """A classifier, its setting, and the factor that turns its scores into log-odds."""

    classifier: str
    setting: float
    factor: float


@dataclass(frozen=True)
class Trial:
    """One classifier or a blend of two, with its scores on the held-out texts."""

    parts: tuple[Part, ...]
    scores: Floats
    truth: NDArray[np.bool_]
    several: bool

    @property
    def name(self) -> str:
        return " + ".join(
            f"{part.classifier} ({LEARNERS[part.classifier].setting_name} {part.setting:g})" for part in self.parts
        )

    @cached_property
    def threshold(self) -> float:
        """With one class a text, just below nearly all the right answers; with several, the best for F1."""
        probabilities = to_probabilities(self.scores, several=self.several)
        if self.several:
            return max((0.5, 0.4, 0.6, 0.3, 0.2, 0.1), key=lambda cut: _f1(probabilities >= cut, self.truth))
        right = probabilities[decide(probabilities, 0, several=False) & self.truth]
        # The lowest of a few right answers is no bound on the next, so a likely class is always kept.
        return min(float(np.quantile(right, NONE_COST, method="lower")), 0.6) if len(right) else 0.0

    @cached_property
    def quality(self) -> float:
        """Accuracy, or micro-averaged F1 where a text can have several classes."""
        return _f1(self.decisions(), self.truth)

    def decisions(self) -> NDArray[np.bool_]:
        probabilities = to_probabilities(self.scores, several=self.several)
        return decide(probabilities, self.threshold if self.several else 0, several=self.several)

    def merit(self) -> tuple[float, float]:
        return self.quality, -_loss(self.scores, self.truth, self.several)


def _f1(chosen: NDArray[np.bool_], truth: NDArray[np.bool_]) -> float:
    return float(2 * np.sum(chosen & truth) / max(chosen.sum() + truth.sum(), 1))


def _loss(scores: Floats, truth: NDArray[np.bool_], several: bool) -> float:
    """Log loss against softened targets (Platt 1999), so that a few right answers do not prove certainty."""
    doubt = 1 / (len(truth) + 2)
    if several:
        return float(np.mean(np.logaddexp(0, scores) - scores * np.where(truth, 1 - doubt, doubt)))
    logs = log_softmax(scores, axis=1)
    return float(-(1 - doubt) * logs[truth].mean() - doubt * logs.mean())


def _calibrated(parts: Sequence[Part], scores: Floats, truth: NDArray[np.bool_], several: bool) -> Trial:
    best = minimize_scalar(lambda power: _loss(scores * np.exp(power), truth, several), bounds=(-7, 4)).x
    factor = float(np.exp(best))
    scaled = tuple(Part(part.classifier, part.setting, part.factor * factor) for part in parts)
    return Trial(scaled, scores * factor, truth, several)


def split_folds(examples: Examples) -> list[tuple[Rows, Rows]]:
    """(training, held-out) rows of confirmed texts: evenly by class, and never holding out a class's only one.

    Guesses were made from the held-out labels too, so training on them would favour whatever resembles the label model.
    """
    order = np.random.default_rng(0).permutation(len(examples.texts))
    sure = order[examples.confirmed[order]][:SELECTION_ROWS]
    classes = examples.truth[sure].argmax(axis=1)
    by_class = np.argsort(classes, kind="stable")
    spare = sure[by_class][np.bincount(classes)[classes[by_class]] > 1]
    if not len(spare):
        raise InputError("No class has two confirmed texts, so none can be held out to judge a model. Confirm more.")
    folds = min(FOLDS, len(spare), int(np.ceil(ENOUGH_HELD_OUT * FOLDS / len(spare))))
    return [(np.setdiff1d(sure, spare[fold::FOLDS]), spare[fold::FOLDS]) for fold in range(folds)]


class Trainer:
    """Holds the examples' features: add those that the classifiers need, then compare, then fit the winner."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self.folds = split_folds(examples)
        self._features: dict[str, Matrix] = {}

    def add_ngrams(self, kinds: Sequence[str], progress: Progress | None = None) -> None:
        self._ngrams = Ngrams.fit(self.examples.texts, kinds)
        self._features["ngrams"] = self._ngrams.transform(self.examples.texts, progress)

    def add_vectors(self, encoder: str, progress: Progress | None = None) -> None:
        name = choose_encoder(encoder, self.examples.texts)
        vectors = embed_texts(self.examples.texts, name, progress=progress)
        self._encoder = str(Path(name).resolve()) if Path(name).is_dir() else name  # predict may run elsewhere
        self._centre = vectors.mean(axis=0)
        self._features["vectors"] = centred(vectors, self._centre)

    def compare(self, classifiers: Sequence[str], progress: Progress | None = None) -> list[Trial]:
        """Each classifier at its best setting, and the best blend of n-grams and vectors; the winner first."""
        best: dict[str, Trial] = {}
        total, done = sum(len(LEARNERS[name].settings) for name in classifiers), 0
        for name in classifiers:
            for step, setting in enumerate(LEARNERS[name].settings):
                if progress:
                    progress(done + step, total)
                trial = self._try(name, setting)
                if name in best and trial.merit() <= best[name].merit():
                    break
                best[name] = trial
            done += len(LEARNERS[name].settings)
        if progress:
            progress(total, total)
        return sorted([*best.values(), *_blend(best)], key=Trial.merit, reverse=True)

    def fit(self, trial: Trial) -> Model:
        """The trial's recipe on all the examples, held-out ones included."""
        lexical = semantic = None
        for part in trial.parts:
            linear = self._fit(part.classifier, part.setting, None).scaled(part.factor)
            if part.classifier == "embedding":
                semantic = self._encoder, self._centre, linear
            else:
                lexical = self._ngrams, linear
        return Model(self.examples.classes, self.examples.several, trial.threshold, lexical, semantic)

    def best_lexical(self, trials: Sequence[Trial]) -> tuple[Ngrams, Linear] | None:
        """The best classifier on n-grams alone, whose features can be read where the winner's cannot."""
        lexical = (trial for trial in trials if all(part.classifier != "embedding" for part in trial.parts))
        return None if (trial := next(lexical, None)) is None else self.fit(trial).lexical

    def _matrix(self, classifier: str) -> Matrix:
        return self._features["vectors" if classifier == "embedding" else "ngrams"]

    def _fit(self, classifier: str, setting: float, rows: Rows | None) -> Linear:
        features, truth, weights = self._matrix(classifier), self.examples.truth, self.examples.weights
        if rows is not None:
            features, truth, weights = features[rows], truth[rows], weights[rows]
        return LEARNERS[classifier].fit(
            setting, features, truth, weights, several=self.examples.several, largest=self._matrix(classifier)
        )

    def _try(self, classifier: str, setting: float) -> Trial:
        features = self._matrix(classifier)
        scores = [self._fit(classifier, setting, rows).scores(features[held_out]) for rows, held_out in self.folds]
        truth = self.examples.truth[np.concatenate([held_out for _, held_out in self.folds])]
        return _calibrated([Part(classifier, setting, 1)], np.vstack(scores), truth, self.examples.several)


def _blend(best: Mapping[str, Trial]) -> list[Trial]:
    lexical = max((trial for name, trial in best.items() if name != "embedding"), key=Trial.merit, default=None)
    if lexical is None or (semantic := best.get("embedding")) is None:
        return []
    blends = []
    for share in EMBEDDING_SHARES:
        shares = (lexical, 1 - share), (semantic, share)
        parts = [Part(part.classifier, part.setting, part.factor * own) for one, own in shares for part in one.parts]
        scores = (1 - share) * lexical.scores + share * semantic.scores
        blends.append(_calibrated(parts, scores, lexical.truth, lexical.several))
    return [max(blends, key=Trial.merit)]
