import random
from collections import defaultdict
from itertools import chain

import numpy as np
import pytest

from morelike.expansion import ledger as ledger_module
from morelike.expansion.answers import Answer, Standing, Verdict
from morelike.expansion.ledger import Ledger
from morelike.expansion.verdicts import settle
from morelike.ranking.evidence import ClassEvidence, Evidence, Shown

YES, NO = Verdict.YES, Verdict.NO
CLASSES = {"A": "", "B": "", "C": ""}


def new_ledger(classes=CLASSES, exclusive=True):
    ledger = Ledger()
    ledger.configure(classes, exclusive=exclusive)
    return ledger


def resolve(answers, descriptions=None, *, exclusive=True):
    """What the answers add up to, worked out from scratch, for the given classes or all that they name."""
    by_row = defaultdict(list)
    for answer in answers:
        by_row[answer.row].append(answer)
    if descriptions is None:
        named = {answer.label for answer in chain(*by_row.values()) if answer.label is not None}
        descriptions = dict.fromkeys(sorted(named), "")
    verdicts = {row: settle(said, descriptions, exclusive=exclusive) for row, said in by_row.items()}

    def oldest_first(answers):
        return tuple(answer.row for answer in sorted(answers, key=lambda answer: (answer.order, answer.row)))

    classes = {
        label: ClassEvidence(
            oldest_first(verdict.yes[label] for verdict in verdicts.values() if label in verdict.yes),
            oldest_first(verdict.rejected[label] for verdict in verdicts.values() if label in verdict.rejected),
            tuple(
                sorted(
                    chain(*(verdict.shown.get(label, ()) for verdict in verdicts.values())), key=ledger_module._place
                )
            ),
            description,
        )
        for label, description in descriptions.items()
    }
    return Evidence(classes, frozenset(row for row, verdict in verdicts.items() if verdict.complete), exclusive)


def test_resolve_by_hand():
    answers = [
        Answer(5, "A", YES, order=2, asked=True),
        Answer(4, "A", NO, order=2, asked=True),
        Answer(9, "A", YES, standing=Standing.ANNOTATION),
        # A stream annotation: pushed for A, and found to be B.
        Answer(3, "B", YES, order=1, standing=Standing.ANNOTATION),
        Answer(3, None, NO, order=1, standing=Standing.ANNOTATION),
        Answer(3, "A", NO, order=1, asked=True, standing=Standing.ANNOTATION),
    ]
    history = Shown(3, False, 1), Shown(4, False, 2), Shown(5, True, 2)
    classes = {"A": ClassEvidence((9, 5), (3, 4), history), "B": ClassEvidence((3,))}
    assert resolve(answers) == Evidence(classes, frozenset({3}))


def random_source(rng):
    who, order, standing = rng.choice("xy"), rng.randrange(30), rng.choices(list(Standing), [6, 3, 1])[0]
    verdicts = rng.choices(list(Verdict), [5, 4, 1, 1], k=rng.randrange(4))
    return [
        Answer(rng.randrange(12), rng.choice([*"ABCD", None]), verdict, who, order, rng.random() < 0.7, standing)
        for verdict in verdicts
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_history_of_changes_equals_a_rebuild_from_its_end(seed):
    rng = random.Random(seed)
    ledger, sources, classes, exclusive = new_ledger(), {}, CLASSES, True
    for step in range(200):
        source = rng.randrange(40)
        sources[source] = random_source(rng)
        ledger.record(source, sources[source])
        if rng.random() < 0.05:
            classes, exclusive = {label: rng.choice("pq") for label in rng.sample("ABCD", 3)}, rng.random() < 0.6
            ledger.configure(classes, exclusive=exclusive)
        if step % 10 == 9:
            answers = [answer for said in sources.values() for answer in said]
            rng.shuffle(answers)
            assert ledger.evidence == resolve(answers, classes, exclusive=exclusive)

    rebuilt = new_ledger(classes, exclusive)
    for source in sorted(sources):
        rebuilt.record(source, sources[source])
    assert dict(ledger.verdicts()) == dict(rebuilt.verdicts())
    for label in classes:
        assert np.array_equal(ledger.settled(label), rebuilt.settled(label))
        for name in ("seeds", "ask_again", "disputes", "unsure"):
            assert getattr(ledger.books[label], name) == getattr(rebuilt.books[label], name)


def test_earlier_evidence_never_changes_and_untouched_classes_keep_their_entry():
    ledger = new_ledger()
    ledger.record("a", [Answer(1, "A", YES)])
    before = ledger.evidence
    ledger.record("b", [Answer(2, "B", YES), Answer(2, None, NO)])
    assert ledger.evidence.classes["A"] is before.classes["A"]
    assert (before.classes["B"].positives, set(before.complete), set(ledger.evidence.complete)) == ((), set(), {2})


@pytest.fixture
def settlings(monkeypatch):
    calls, settle = [], ledger_module.settle
    monkeypatch.setattr(ledger_module, "settle", lambda *a, **k: calls.append(a) or settle(*a, **k))
    return calls


def test_an_answer_settles_only_its_own_text(settlings):
    ledger = new_ledger()
    for row in range(500):
        ledger.record(row, [Answer(row, "A", YES, order=row)])
    assert (len(ledger.evidence.classes["A"].positives), len(settlings)) == (500, 500)
    ledger.record(7, [Answer(7, "A", NO, order=7)])
    assert (len(ledger.evidence.classes["A"].positives), len(settlings)) == (499, 501)


def test_many_answers_about_one_text_settle_it_once(settlings):
    ledger = new_ledger()
    for copy in range(200):
        ledger.record(copy, [Answer(1, "A", YES, order=copy)])
    assert (ledger.evidence.classes["A"].positives, len(settlings)) == ((1,), 1)


@pytest.mark.parametrize(
    "sees_it",
    [
        lambda ledger: ledger.evidence.classes["A"].positives == (1,),
        lambda ledger: ledger.books["A"].answered == {1},
        lambda ledger: "A" in ledger.verdict(1).yes,
        lambda ledger: list(dict(ledger.verdicts())) == [1],
        lambda ledger: ledger.settled(None).tolist() == [1],
        lambda ledger: ledger.is_settled("B", 1),
    ],
)
def test_every_reading_sees_the_last_answer(sees_it):
    ledger = new_ledger()
    assert not sees_it(ledger)
    ledger.record("a", [Answer(1, "A", YES)])
    assert sees_it(ledger)


def test_the_answers_of_a_vanished_class_count_again_when_it_returns():
    ledger = new_ledger()
    ledger.record("a", [Answer(1, "A", YES)])
    ledger.configure({"B": ""}, exclusive=True)
    assert ledger.settled("B").tolist() == []
    ledger.configure(CLASSES, exclusive=True)
    assert (ledger.evidence.classes["A"].positives, ledger.settled("B").tolist()) == ((1,), [1])
