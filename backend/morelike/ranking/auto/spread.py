"""Keeps a page from betting everything on one kind of text."""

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


def spread_out(hood: Neighbourhood, scores: Matrix, n: int) -> list[int]:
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
    return hood.points.rows[lines[picks]].tolist()


def crowd_behind(ranking: list[int], pool: Pool, space: Space, exclude: Rows) -> Rows:
    """If near-copies fill the first page: most of their kind, which must make room for other candidates."""
    page = as_rows(ranking[: WINDOW + 1])
    copies = (space.points(page).overlaps() > NEAR_COPY).sum(axis=0)
    if copies.max() < CROWD:
        return page[:0]
    centre = page[[copies.argmax()]]
    rows = np.concatenate([centre, pool.like(centre, CROWD_SOUGHT, exclude).rows])
    is_copy = space.points(rows).overlaps(np.zeros(1, np.intp))[:, 0] > NEAR_COPY
    return rows[is_copy & ~np.isin(rows, ranking)][CROWD_KEPT:]
