"""The classifiers. Each is linear, so what it learns is a matrix of weights and nothing else."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB

from morelike.ranking.threads import one_thread

Floats = NDArray[np.float32]
Matrix = Any  # sparse or dense, one row a text

# Beyond these sizes an exact fit needs minutes or gigabytes, and stochastic descent is about as accurate.
_EXACT_STEPS = 4e8  # stored features times classes
_EXACT_WEIGHTS = 4e6
_ABSENT_SCORE = -30.0


@dataclass(frozen=True)
class Linear:
    """`weights` is features by classes."""

    weights: Floats
    bias: Floats

    def scores(self, features: Matrix) -> Floats:
        return features @ self.weights + self.bias

    def scaled(self, factor: float) -> Self:
        return type(self)(self.weights * np.float32(factor), self.bias * np.float32(factor))


class Problem(NamedTuple):
    """The number of texts in one fit, and the features of the largest fit that it is compared with."""

    texts: int
    classes: int
    largest: Matrix


def _naive_bayes(smoothing: float, problem: Problem) -> Any:
    return MultinomialNB(alpha=smoothing)


def _maxent(strength: float, problem: Problem) -> Any:
    rows, stored, columns = problem.texts, problem.largest.size, problem.largest.shape[1]
    if stored * problem.classes <= _EXACT_STEPS and columns * problem.classes <= _EXACT_WEIGHTS:
        # Newton's method is 3x faster than L-BFGS at 38 texts a term, as fast at 53, and half as fast at 107.
        return LogisticRegression(C=strength, solver="lbfgs" if stored > 60 * columns else "newton-cg")
    epochs = int(np.clip(200_000 / rows, 5, 20))
    return SGDClassifier("log_loss", alpha=1 / (strength * rows), max_iter=epochs, tol=None, random_state=0)


def _perceptron(epochs: float, problem: Problem) -> Any:
    return SGDClassifier(
        "perceptron",
        penalty=None,
        fit_intercept=False,
        learning_rate="constant",
        eta0=1,
        average=True,
        max_iter=int(epochs),
        tol=None,
        random_state=0,
    )


def _embedding(strength: float, problem: Problem) -> Any:
    return LogisticRegression(C=strength)


@dataclass(frozen=True)
class Learner:
    """`settings` are tried in order until one does no better; `usual` serves where nothing is held out."""

    setting_name: str
    settings: tuple[float, ...]
    usual: float
    estimator: Callable[[float, Problem], Any]

    def fit(
        self,
        setting: float,
        features: Matrix,
        truth: NDArray[np.bool_],
        weights: Floats | None,
        *,
        several: bool,
        largest: Matrix,
    ) -> Linear:
        """`truth` is texts by classes. With `several`, each class is learnt against the rest, on its own.

        The size of `largest` chooses the solver, so that fits on different parts of it have comparable scores.
        """
        estimator = self.estimator(setting, Problem(len(truth), 2 if several else truth.shape[1], largest))
        with one_thread():
            if not several:
                return _fit_choice(estimator, features, truth.argmax(axis=1), truth.shape[1], weights)
            pairs = [_fit_choice(estimator, features, column.astype(int), 2, weights) for column in truth.T]
        return Linear(
            np.column_stack([pair.weights[:, 1] - pair.weights[:, 0] for pair in pairs]),
            np.array([pair.bias[1] - pair.bias[0] for pair in pairs]),
        )


def _fit_choice(
    estimator: Any, features: Matrix, answers: NDArray[np.intp], classes: int, weights: Floats | None
) -> Linear:
    fitted = Linear(np.zeros((features.shape[1], classes), np.float32), np.full(classes, _ABSENT_SCORE, np.float32))
    present = np.unique(answers)
    if len(present) == 1:
        fitted.bias[present] = 0
        return fitted
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the cap on steps is deliberate
        warnings.filterwarnings("ignore", "The number of unique classes")
        estimator.fit(features, answers, sample_weight=weights)
    if isinstance(estimator, MultinomialNB):
        slopes, bias = estimator.feature_log_prob_, estimator.class_log_prior_
    else:
        slopes, bias = estimator.coef_, estimator.intercept_
    if len(slopes) == 1:
        slopes, bias = np.vstack([0 * slopes, slopes]), np.append(0, bias)
    # Centred, a weight says how much more its feature speaks for this class than for the others.
    fitted.weights[:, present] = (slopes - slopes.mean(axis=0)).T
    fitted.bias[present] = bias - bias.mean()
    return fitted


LEARNERS = {
    "naive-bayes": Learner("smoothing", (0.3, 0.1, 0.03, 0.01, 0.003), 0.03, _naive_bayes),
    "maxent": Learner("C", (3, 15, 75), 15, _maxent),
    "perceptron": Learner("epochs", (2, 4, 8, 16, 32), 8, _perceptron),
    "embedding": Learner("C", (1, 4, 16, 64), 8, _embedding),
}
