"""A file's rows as training examples: one for each text and its copies."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from morelike.errors import InputError
from morelike.files.columns import name_key
from morelike.files.table import Record
from morelike.search.tokens import copy_keys

NO_CLASS = ""
# Below this share, texts with two labels are taken for disagreements in a file of one label a text.
SEVERAL_SHARE = 0.05


@dataclass(frozen=True)
class Examples:
    """`truth` is texts by `classes`. Unless a text can have `several`, belonging to none is the class NO_CLASS.

    A guess weighs its probability, and a confirmed text 1.
    """

    texts: list[str]
    classes: list[str]
    truth: NDArray[np.bool_]
    confirmed: NDArray[np.bool_]
    weights: NDArray[np.float32]
    several: bool


def gather_examples(
    records: Sequence[Record], *, none_labels: Collection[str] = (), guesses: bool = True, several: bool | None = None
) -> Examples:
    """Rejections are left out, and so is a guess on a text that has a confirmed copy."""
    groups = _groups(records, guesses)
    none_labels = spelled_as_found(none_labels, records)
    confirmed = np.array([not group[0].guesses for group in groups], dtype=bool)
    weights = np.array([max(map(_weight, group)) for group in groups], dtype=np.float32)
    votes = [_votes(group, none_labels) for group in groups]
    if several is None:
        counts = [len(set(own) - {NO_CLASS}) for own, sure in zip(votes, confirmed, strict=True) if sure]
        several = sum(count > 1 for count in counts) > SEVERAL_SHARE * len(counts)
    labels = [[label for label in own if label != NO_CLASS] if several else own[:1] for own in votes]
    classes = sorted({label for own in labels for label in own})
    if len(classes) < 2:
        raise InputError(
            f"Training needs examples of two classes, or of one and of none, but the file has {len(classes)}. "
            "Confirm more texts, or name a catch-all class in the project."
        )
    truth = truth_matrix(labels, classes)
    return Examples([group[0].text for group in groups], classes, truth, confirmed, weights, several)


def truth_matrix(labels: Sequence[Iterable[str]], classes: Sequence[str]) -> NDArray[np.bool_]:
    """Texts by classes. A label that is not among `classes` is left out."""
    places = {label: place for place, label in enumerate(classes)}
    truth = np.zeros((len(labels), len(classes)), dtype=bool)
    for row, own in enumerate(labels):
        truth[row, [places[label] for label in own if label in places]] = True
    return truth


def _groups(records: Sequence[Record], guesses: bool) -> list[list[Record]]:
    sure, guessed = defaultdict(list), defaultdict(list)
    for record, key in zip(records, copy_keys([record.text for record in records]), strict=True):
        if record.labels or record.classless:
            sure[key].append(record)
        elif record.guesses and guesses:
            guessed[key].append(record)
    return [*sure.values(), *(group for key, group in guessed.items() if key not in sure)]


def spelled_as_found(wanted: Collection[str], records: Iterable[Record]) -> set[str]:
    """The labels that the user named as meaning no class."""
    found = {label for record in records for label in record.labels}
    keys = set(map(name_key, wanted))
    if missing := keys - set(map(name_key, found)):
        raise InputError(f"--none-label {min(missing)!r} is not one of the file's labels.")
    return {label for label in found if name_key(label) in keys}


def respelled(records: Iterable[Record], classes: Collection[str]) -> list[Record]:
    """A test file's records, with their labels in the letter case and spacing of the training file's `classes`."""
    spelling = {name_key(label): label for label in classes}

    def spelled(label: str) -> str:
        return label if label in classes else spelling.get(name_key(label), label)

    return [replace(record, labels=tuple(map(spelled, record.labels))) for record in records]


def _votes(group: Sequence[Record], none_labels: Collection[str]) -> list[str]:
    """The group's classes, NO_CLASS among them, the best supported first. It loses a tie."""
    support: dict[str, float] = defaultdict(float)
    for record in group:
        for label in record.labels + record.guesses or (NO_CLASS,):
            support[NO_CLASS if label in none_labels else label] += _weight(record)
    return sorted(support, key=lambda label: (-support[label], label == NO_CLASS))


def _weight(record: Record) -> float:
    given = record.columns.get("probability") if record.guesses else None
    try:
        weight = 1.0 if given in (None, "") else float(str(given).replace(",", "."))
    except ValueError:
        weight = -1
    if not 0 <= weight <= 1:
        raise InputError(f"The guess on {record.text[:60]!r} has the probability {given!r}. It must be from 0 to 1.")
    return weight
