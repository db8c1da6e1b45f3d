"""A labelled file as an experiment: seeds, a pool whose labels are hidden, and test texts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from morelike.errors import InputError
from morelike.files.columns import find_name
from morelike.files.table import Record, Table
from morelike.search.tokens import copy_keys
from morelike.training.examples import SEVERAL_SHARE, respelled, spelled_as_found

TEST_SHARE = 0.2


class Item(NamedTuple):
    """`labels` holds only classes of the experiment, so it is empty for a text that is there to be passed over."""

    text: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Experiment:
    """`too_small` names the classes that had no text left for the pool once their seeds were drawn."""

    seeds: dict[str, list[str]]
    pool: list[Item]
    test: list[Item]
    exclusive: bool
    too_small: list[str]


def draw_experiment(
    table: Table,
    test_table: Table | None = None,
    *,
    seeds: int = 10,
    classes: int | None = None,
    pool_size: int | None = None,
    none_labels: Collection[str] = (),
    draw: int = 0,
) -> Experiment:
    """Copies count once, and a test text is never in the pool. Classes that are not drawn stay in it as noise."""
    rng = np.random.default_rng(draw)
    train, test = _split(table, test_table, rng)
    none_labels = spelled_as_found(none_labels, table.records)
    sizes = Counter(label for item in train for label in item.labels if label not in none_labels)
    usable = sorted(label for label, size in sizes.items() if size > seeds)
    if len(usable) < 2:
        raise InputError(
            f"Only {len(usable)} of the classes have more than {seeds} texts outside the test set, and two are needed. "
            "Lower --seeds, or label more texts."
        )
    chosen: dict[str, list[str]] = {usable[place]: [] for place in sorted(rng.permutation(len(usable))[:classes])}
    pool = []
    for text, labels in train:
        own = tuple(label for label in labels if label in chosen)
        wanting = [label for label in own if len(chosen[label]) < seeds]
        for label in wanting:
            chosen[label].append(text)
        if not wanting:
            pool.append(Item(text, own))
    test = [Item(text, own) for text, labels in test if (own := tuple(label for label in labels if label in chosen))]
    if not test:
        raise InputError("No test text belongs to one of the classes. Check that the labels are spelled alike.")
    exclusive = sum(len(item.labels) > 1 for item in train) <= SEVERAL_SHARE * len(train)
    return Experiment(chosen, pool[:pool_size], test, exclusive, sorted(sizes.keys() - usable))


def _split(table: Table, test_table: Table | None, rng: np.random.Generator) -> tuple[list[Item], list[Item]]:
    """The shuffled training texts and the test texts: a second file's, those whose `split` is test, or a fifth."""
    records, marked = table.records, respelled(test_table.records, table.examples()) if test_table else []
    if test_table is None and (place := find_name(table.other_columns, "split")) is not None:
        is_test = [str(record.columns[table.other_columns[place]]).strip().lower() == "test" for record in records]
        marked = [record for record, tested in zip(records, is_test, strict=True) if tested]
    test = _distinct(marked)
    rest = [item for key, item in _distinct(records).items() if key not in test]
    train = [rest[place] for place in rng.permutation(len(rest))]
    if test:
        return train, list(test.values())
    cut = int(TEST_SHARE * len(train))
    return train[cut:], train[:cut]


def _distinct(records: Sequence[Record]) -> dict[int, Item]:
    """The texts whose truth is known, by copy key. Of several copies, the first stands for all."""
    known = [record for record in records if record.labels or record.classless]
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for record in known:
        labels[record.text].update(dict.fromkeys(record.labels))
    items: dict[int, Item] = {}
    for key, text in zip(copy_keys(list(labels)), labels, strict=True):
        items.setdefault(key, Item(text, tuple(labels[text])))
    return items
