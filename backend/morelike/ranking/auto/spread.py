"""Keeps a page from betting everything on one kind of text."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from morelike.ranking.auto.space import SELF_SIMILARITY, Space
from morelike.ranking.auto.study import Neighbourhood
from morelike.search.pool import Matrix, Pool, Rows, as_rows

# Log odds that a text loses to an identical one before it that is sure to be a miss.
SHARED_RISK = 1.5
# Texts that share more terms are near-copies. Each near-copy among the last nine costs this much, but the first.
NEAR_COPY, NEAR_COPY_COST, WINDOW = 0.8, 4.0, 9
# A crowd is this many near-copies on one page. So many of them stay candidates, and so many are looked for.
CROWD, CROWD_KEPT, CROWD_SOUGHT = 4, 30, 5_000


class Spread(NamedTuple):
    """`crowded` is one of the near-copies that fill the first page, if any do."""

    ranking: list[int]
    crowded: int | None = None


def spread_out(hood: Neighbourhood, scores: Matrix, n: int) -> Spread:
    """Up to `n` scored candidates' rows, best first but for those like a doubtful or near-identical earlier one.

    Similar texts tend to be wrong together, so it is cheaper to ask about one and learn.
    """
    scored = np.flatnonzero(np.isfinite(scores))
    lines = hood.candidates.start + scored
    pairs = np.ix_(lines, lines)
    left = scores[scored]
    risk = SHARED_RISK * expit(-left)[:, None] * (hood.similarity[pairs] / SELF_SIMILARITY) ** 2
    near_copies = hood.points[lines].overlaps() > NEAR_COPY
    picks: list[int] = []
    for _ in range(min(n, len(lines))):
        recent = picks[-WINDOW:]
        crowding = np.maximum(near_copies[recent].sum(axis=0) - 1, 0)
        picks.append(int(np.argmax(left - risk[recent].sum(axis=0) - NEAR_COPY_COST * crowding)))
        left[picks[-1]] = -np.inf
    ranking, page = hood.points.rows[lines[picks]].tolist(), picks[: WINDOW + 1]
    copies = near_copies[np.ix_(page, page)].sum(axis=0)
    return Spread(ranking, ranking[copies.argmax()] if copies.max(initial=0) >= CROWD else None)


def crowd_behind(spread: Spread, pool: Pool, space: Space, exclude: Rows) -> Rows:
    """Most near-copies of the kind that fills the first page. They must make room for other candidates."""
    if spread.crowded is None:
        return as_rows([])
    rows = np.concatenate([[spread.crowded], pool.like([spread.crowded], CROWD_SOUGHT, exclude).rows])
    is_copy = space.points(rows).overlaps(np.zeros(1, np.intp))[:, 0] > NEAR_COPY
    return rows[is_copy & ~np.isin(rows, spread.ranking)][CROWD_KEPT:]
