"""Finding a table's header below any title."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from morelike.files.columns import LABEL_NAMES, TEXT_NAMES, could_be_header, matching, name_rank
from morelike.files.limits import MAX_COLUMNS
from morelike.files.options import ReadOptions
from morelike.files.values import is_filled

Row = tuple[int, list[Any]]

_HEADER_WITHIN = 30


class Merit(NamedTuple):
    """How much a row looks like a header."""

    text_rank: int
    has_label: bool
    width: int


def header_merit(cells: Sequence[Any], options: ReadOptions) -> Merit:
    names = [str(cell) for cell in cells[:MAX_COLUMNS] if is_filled(cell)]
    text_rank = max((name_rank(name, TEXT_NAMES, options.text_column) for name in names), default=0)
    return Merit(text_rank, bool(matching(names, LABEL_NAMES, options.label_column)), len(names))


def find_header(rows: Sequence[Row], options: ReadOptions) -> int:
    """The header's place among the rows that are not blank: the first, unless a later one has a clear claim."""
    if options.header_row is not None:
        return next((place for place, (number, _) in enumerate(rows) if number >= options.header_row), len(rows) - 1)
    best, above = 0, header_merit(rows[0][1], options)
    for place in range(1, min(len(rows), _HEADER_WITHIN)):
        merit = header_merit(rows[place][1], options)
        apart = rows[place][0] > rows[place - 1][0] + 1
        if _outranks(merit, above, apart=apart) and (
            above.width < merit.width
            or could_be_header(rows[place][1], [row for _, row in rows[place + 1 : place + 200]])
        ):
            best, above = place, merit
    return best


def _outranks(row: Merit, above: Merit, *, apart: bool) -> bool:
    """Whether `above` is a title over `row`. A text or a label can read "quick question", so names alone are weak."""
    if above.width == 1 and row.width > 1:
        if above.text_rank == 0:
            return True
        return row.text_rank >= 2 if above.text_rank >= 2 else apart or row.text_rank > 0
    if row.text_rank > above.text_rank and not (above.text_rank and above.has_label):
        return row.text_rank == 3 or row.has_label or row.width > above.width or (apart and not above.has_label)
    return False
