"""What the other answers say about each answer.

Each class gets a kernel logistic regression on its positives and the answered texts most like them. A text's score is
the one that it would have had if left out of the fit, in closed form. Mistakes vouch for each other, so the
fit is repeated with less weight on the answers that look wrong.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.sparse import csr_array
from scipy.special import expit

from morelike.expansion.likeness import Likeness, Lines
from morelike.ranking.evidence import Evidence
from morelike.ranking.threads import one_thread
from morelike.search.pool import Mask, Matrix, Pool, Rows, as_rows

# These bound the time: the newest answers of each class are examined, in fits that shrink as the classes multiply.
MOST_ANSWERS = 30_000
FIT_SIZES = {20: 700, 80: 400, 250: 160, 2_000: 40}
FIT_STRENGTHS = (1, 3, 3)  # the inverse penalty of each pass; the first is stiff, so that it cannot learn the mistakes
NEWTON_STEPS = 3
FEWEST_POSITIVES = 5  # fewer cannot vouch for each other
USUAL_DOUBT = -3.0  # the most that a class's median yes may draw; a small or loose class is not wrong throughout
PAIR_WEIGHT = 0.3
FAR = -7.0  # the score of a text that is too unlike a class to be in its fit


class Opinions(NamedTuple):
    """One item for each answer. Classes are numbered in the evidence's order, and -1 is none."""

    rows: Rows
    classes: Lines
    said_yes: Mask
    suspicion: NDArray[np.floating]
    likelier: Lines


class Sample(NamedTuple):
    lines: Lines
    member: Mask
    kernel: Matrix


@one_thread()
def second_opinions(pool: Pool, evidence: Evidence) -> Opinions:
    entries = list(evidence.classes.values())
    sides = _newest([entry.positives for entry in entries] + [entry.negatives for entry in entries])
    side = np.repeat(np.arange(len(sides)), [len(rows) for rows in sides])
    rows, lines = np.unique(np.concatenate([as_rows([]), *sides]), return_inverse=True)
    said_yes, classes = side < len(entries), side % max(len(entries), 1)
    if not said_yes.any():
        return Opinions(rows[:0], classes[:0], said_yes[:0], np.zeros(0), classes[:0])

    shape = len(entries), len(rows)
    yes, no = (
        csr_array((np.ones(of.sum(), np.float32), (classes[of], lines[of])), shape) for of in (said_yes, ~said_yes)
    )
    samples = _samples(Likeness(pool, rows), yes, no, exclusive=evidence.exclusive)

    # A no for a text that another class has confirmed is examined through that yes.
    claimed = (yes.sum(axis=0) > 0) & evidence.exclusive
    examined = said_yes | ~claimed[lines]
    lines, classes, said_yes = lines[examined], classes[examined], said_yes[examined]
    no_class = np.log((np.count_nonzero(~claimed) + 1) / (len(rows) + 1))
    trust = np.ones(len(rows), np.float32)
    for strength in FIT_STRENGTHS:
        scores = np.full(shape, FAR, np.float32)
        for index, sample in samples.items():
            scores[index, sample.lines] = _left_out_scores(sample, strength * trust[sample.lines])
        own = scores[classes, lines]
        rival, rival_score = _rivals(scores, lines, classes, no_class, exclusive=evidence.exclusive)
        doubt = np.where(said_yes, rival_score - own, own - rival_score)
        doubt[own == FAR] = FAR
        for index in samples:
            confirmed = said_yes & (classes == index)
            doubt[confirmed] -= max(0, np.median(doubt[confirmed]) - USUAL_DOUBT)
        trust[:] = 1
        np.minimum.at(trust, lines, np.maximum(expit(2 - 2 * doubt), 0.01))
    likelier = np.where(said_yes, rival, classes)
    doubt += PAIR_WEIGHT * _habit(doubt, classes * (len(entries) + 1) + likelier + 1)
    return Opinions(rows[lines], classes, said_yes, expit(doubt), likelier)


def _newest(lists: Sequence[Sequence[int]]) -> list[Rows]:
    """The ends of the lists, the longest cut down until all together are few enough."""
    sizes = np.array([len(rows) for rows in lists])
    most = bisect_right(range(1, MOST_ANSWERS), MOST_ANSWERS, key=lambda size: np.minimum(sizes, size).sum())
    return [as_rows(rows[-most:]) for rows in lists]


def _habit(doubt: Matrix, kinds: Lines) -> Matrix:
    """People repeat a mix-up, so an answer is more suspect where others of its kind are. Centred on the usual kind."""
    wrong = expit(2 * doubt)
    habit = np.log(np.bincount(kinds, wrong)[kinds] - wrong + 0.5)
    return habit - np.average(habit, weights=wrong)


def _samples(likeness: Likeness, yes: csr_array, no: csr_array, *, exclusive: bool) -> dict[int, Sample]:
    """What each class's fit is made on. One with too many positives gives its oddest, and a spread of the rest."""
    size = int(np.interp(yes.shape[0], list(FIT_SIZES), list(FIT_SIZES.values())))
    closeness = np.ascontiguousarray(likeness.to_groups(yes).T)
    if exclusive:
        closeness -= 0.9 * closeness.max(axis=0)  # so that a text is in the fits of the classes that vie for it
    samples = {}
    for index, own in enumerate(closeness):
        members, rejected = (side.indices[side.indptr[index] : side.indptr[index + 1]] for side in (yes, no))
        if len(members) < FEWEST_POSITIVES:
            continue
        others = np.delete(np.arange(len(own)), members) if exclusive else rejected
        if len(members) > size // 2:
            oddest = members[np.argsort(own[members], kind="stable")]
            members = np.r_[oddest[: size // 4], oddest[np.linspace(size // 4, len(oddest) - 1, size // 4, dtype=int)]]
        if len(others) > (room := size - len(members)):
            others = others[np.argpartition(-own[others], room)[:room]]
        lines = np.r_[members, others]
        samples[index] = Sample(lines, np.arange(len(lines)) < len(members), likeness.among(lines) + 1)
    return samples


def _left_out_scores(sample: Sample, weights: Matrix) -> Matrix:
    scores = np.zeros(len(weights), np.float32)
    for _ in range(NEWTON_STEPS):
        belief = expit(scores)
        curvature = np.maximum(belief * (1 - belief), 1e-3)
        targets = scores + (sample.member - belief) / curvature
        factor = cholesky(sample.kernel + np.diag(1 / (curvature * weights)), lower=True, check_finite=False)
        duals = cho_solve((factor, True), targets, check_finite=False)
        scores = sample.kernel @ duals
    return targets - duals / (lapack.strtri(factor, lower=True)[0] ** 2).sum(axis=0)


def _rivals(scores: Matrix, lines: Lines, classes: Lines, no_class: float, *, exclusive: bool) -> tuple[Lines, Matrix]:
    """For each answer, the best class but its own and that class's score. No class at all is a rival too."""
    rival, best = np.full(len(lines), -1), np.full(len(lines), no_class, np.float32)
    for index, of_class in enumerate(scores if exclusive else ()):
        score = of_class[lines]
        better = (score > best) & (classes != index)
        rival[better], best[better] = index, score[better]
    return rival, best
