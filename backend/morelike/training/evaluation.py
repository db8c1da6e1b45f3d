"""How well a model does, class by class, and what it relies on."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from morelike.errors import InputError
from morelike.files.columns import name_key
from morelike.files.table import Record
from morelike.training.classifiers import Floats, Linear
from morelike.training.examples import NO_CLASS, respelled
from morelike.training.model import Model, decide, to_probabilities
from morelike.training.ngrams import Ngrams
from morelike.training.selection import Trial

STRONGEST = 8


@dataclass(frozen=True)
class ClassScore:
    """`precision` is None for a class that was never predicted, and `recall` for one with no texts."""

    label: str
    texts: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Evaluation:
    """`accuracy` is the share of texts with exactly the right classes.

    `forced_accuracy` is the same when no answer is withheld as unlikely. `confusion` counts (true, predicted) pairs.
    """

    texts: int
    accuracy: float
    forced_accuracy: float
    classes: list[ClassScore]
    confusion: Counter[tuple[str, str]]


def evaluate_held_out(model: Model, trial: Trial) -> Evaluation:
    truth = [{model.classes[place] for place in np.flatnonzero(row)} for row in trial.truth]
    return _evaluate(model, to_probabilities(trial.scores, several=model.several), truth)


def gather_test(records: Sequence[Record], classes: Sequence[str], none_labels: Collection[str]) -> dict[str, set[str]]:
    """Each test text's confirmed classes. A label that is not among `classes` is one that a model always misses."""
    none_keys, truth = set(map(name_key, none_labels)), dict[str, set[str]]()
    for record in respelled(records, classes):
        if record.labels or record.classless:
            own = (NO_CLASS if name_key(label) in none_keys else label for label in record.labels)
            truth.setdefault(record.text, set()).update(own)
    if not any(own.intersection(classes) for own in truth.values()):
        raise InputError("The test file has none of the model's classes. Check that its labels are spelled alike.")
    return truth


def evaluate_test(model: Model, truth: Mapping[str, set[str]]) -> Evaluation:
    return _evaluate(model, model.probabilities(list(truth)), list(truth.values()))


def _evaluate(model: Model, probabilities: Floats, truth: Sequence[set[str]]) -> Evaluation:
    def predictions(threshold: float) -> list[set[str]]:
        chosen = decide(probabilities, threshold, several=model.several)
        return [{model.classes[place] for place in np.flatnonzero(row)} or {NO_CLASS} for row in chosen]

    def accuracy(predicted: Sequence[set[str]]) -> float:
        return sum(true == said for true, said in zip(truth, predicted, strict=True)) / len(truth)

    truth = [own - {NO_CLASS} or {NO_CLASS} for own in truth]
    predicted = predictions(model.threshold)
    confusion = Counter[tuple[str, str]]()
    for true, said in zip(truth, predicted, strict=True):
        confusion.update((label, label) for label in true & said)
        if true != said:
            confusion.update(product(true - said or [NO_CLASS], said - true or [NO_CLASS]))
    actual, claimed = (Counter(label for own in side for label in own) for side in (truth, predicted))
    classes = [
        ClassScore(
            label,
            actual[label],
            confusion[label, label] / claimed[label] if claimed[label] else None,
            confusion[label, label] / actual[label] if actual[label] else None,
        )
        for label in sorted(actual | claimed, key=lambda label: (label == NO_CLASS, label.casefold()))
    ]
    forced = predicted if model.several else predictions(0)
    return Evaluation(len(truth), accuracy(predicted), accuracy(forced), classes, confusion)


def strongest_features(ngrams: Ngrams, linear: Linear, classes: Sequence[str]) -> dict[str, list[str]]:
    """The terms that speak most for each class. A run of characters is shown in brackets, with _ for a word's edge."""
    names = [
        term if kind == "words" else f"[{term.replace(' ', '_')}]" for kind, own in ngrams.terms.items() for term in own
    ]
    return {
        label: [names[place] for place in np.argsort(-weights, kind="stable")[:STRONGEST] if weights[place] > 0]
        for label, weights in zip(classes, linear.weights.T, strict=True)
    }
