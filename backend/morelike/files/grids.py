"""CSV, TSV, plain text and spreadsheets: cells in a grid, with a header somewhere near the top."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from morelike.errors import InputError
from morelike.files.columns import TEXT_NAMES, find_name, listed, matching
from morelike.files.header import Row, find_header, header_merit
from morelike.files.limits import MAX_ROWS, MAX_TEXT_LENGTH, check_count, check_shape, check_size
from morelike.files.options import ReadOptions
from morelike.files.source import Parsed, open_text
from morelike.files.values import is_filled

SEPARATORS = (",", ";", "\t", "|")
_NO_SEPARATOR = "\x1f"
_FENCE = "```"
_BYTE_ORDER_MARK = "\ufeff"


def parse_lines(data: bytes, options: ReadOptions) -> Parsed:
    """One text a line, unless the first line is a header: spreadsheets save tab-separated tables as .txt."""
    first = open_text(data, options).readline(10_000).rstrip().split("\t")
    if options.separator or options.header_row or (len(first) > 1 and matching(first, TEXT_NAMES, options.text_column)):
        return parse_delimited(data, options)
    lines = enumerate(open_text(data, options), 1)
    return Parsed(["text"], ((number, [line.removeprefix(_BYTE_ORDER_MARK)]) for number, line in lines))


def parse_delimited(data: bytes, options: ReadOptions) -> Parsed:
    csv.field_size_limit(max(csv.field_size_limit(), 16 * MAX_TEXT_LENGTH))
    separator = options.separator or _find_separator(open_text(data, options).read(2**16), options)
    try:
        rows = list(_split(open_text(data, options), separator, csv.QUOTE_MINIMAL))
    except InputError:
        if separator not in ("\t", _NO_SEPARATOR):
            raise
        rows = []
    notes = []
    # TSV and single columns are often written with no quoting, so that a quotation mark is part of its text.
    if not rows or (separator == "\t" and _is_row_a_line(open_text(data, options), len(rows))):
        rows = list(_split(open_text(data, options), separator, csv.QUOTE_NONE))
        notes.append("Read quotation marks as part of the texts, since they do not enclose whole cells.")
    if rows and rows[0][1][0].startswith(_FENCE) and rows[-1][1] == [_FENCE]:
        rows = rows[1:-1]
    return _under_header(rows, options, ragged=True, notes=notes)


def _split(lines: Iterator[str], separator: str, quoting: Any) -> Iterator[Row]:
    """The rows that are not blank, each with the number of its first line."""
    first = next(lines, "")
    rejoined = _BYTE_ORDER_MARK + first  # the header of a second file that was joined on
    lines = chain([first], (first if line == rejoined else line for line in lines))
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    number = 1
    try:
        for count, cells in enumerate(reader):
            check_count(count, MAX_ROWS, "rows")
            if "".join(cells).strip():
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {number} is not valid CSV ({error}). "
            'Put a text that holds quotation marks inside a pair of them, and double its own: "a ""b"" c".'
        ) from error


def _is_row_a_line(lines: Iterable[str], quoted_rows: int) -> bool:
    """Whether reading quotes joined lines that are each a whole row."""
    tabs = [line.count("\t") for line in lines if line.strip()]
    return len(tabs) != quoted_rows and len(set(tabs)) == 1 and tabs[0] > 0


def _find_separator(start: str, options: ReadOptions) -> str:
    """The separator that gives the most convincing header, and then the most rows of its width."""

    def merit(separator: str) -> tuple[int, bool, bool, int, int]:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
        rows = [row for row in enumerate(islice(reader, 200), 1) if "".join(row[1]).strip()]
        if not rows:
            return 0, False, False, 0, 0
        header = rows[find_header(rows, options)][1]
        width = len(header)
        alike = sum(len(cells) == width for _, cells in rows)
        if options.header_row == 0:
            return 0, False, width > 1 and alike == len(rows), alike, width
        # Left whole, `id,text` would pass for one column with a name that ends in "text".
        if width == 1 and any(other in header[0] for other in SEPARATORS):
            return 0, False, False, alike, width
        text_rank, has_label, _ = header_merit(header, options)
        return text_rank, has_label, width > 1, alike, width

    return max((_NO_SEPARATOR, *SEPARATORS), key=merit)


def parse_workbook(data: bytes, options: ReadOptions) -> Parsed:
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                check_size(sum(member.file_size for member in archive.infolist()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: _cells(workbook.get_sheet_by_name(name, load_merged_cells=True))
            for name in _sheet_names(workbook, options)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"it cannot be opened as a spreadsheet ({error}). Save the table alone as .xlsx or CSV."
        ) from error
    merits = {name: _sheet_merit(rows, options) for name, rows in sheets.items() if rows}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise InputError(f"the texts could be on the sheets {listed(best)}. Name one with {options.flag('sheet')}.")
    notes = [f"Read the sheet {name!r} and no other." for name in best if len(merits) > 1]
    return _under_header(sheets[best[0]] if best else [], options, ragged=False, notes=notes)


def _sheet_merit(rows: list[Row], options: ReadOptions) -> tuple[bool, bool]:
    return header_merit(rows[find_header(rows, options)][1], options).text_rank > 0, len(rows) > 1


def _sheet_names(workbook: CalamineWorkbook, options: ReadOptions) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if (place := find_name(names, options.sheet)) is None:
        raise InputError(f"it has no sheet {options.sheet!r}. Its sheets are {listed(names)}.")
    return [names[place]]


def _cells(sheet: CalamineSheet) -> list[Row]:
    """The rows that are not blank. A cell merged down over several rows gives its value to each."""
    check_shape(sheet.total_height, sheet.total_width)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for cells in grid[top + 1 : bottom + 1]:
            cells[left : left + 1] = grid[top][left : left + 1]
    return [
        (number, [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells])
        for number, cells in enumerate(grid, 1)
        if any(map(is_filled, cells))
    ]


def _under_header(rows: list[Row], options: ReadOptions, *, ragged: bool, notes: Sequence[str] = ()) -> Parsed:
    """Name the columns. With `ragged`, a cell beyond the header is an unquoted separator, and so an error."""
    if not rows:
        return Parsed([], [])
    if options.header_row == 0:
        header, body = [""] * max(len(cells) for _, cells in rows), rows
    elif options.header_row and options.header_row > rows[-1][0]:
        raise InputError(f"{options.flag('header-row')} is {options.header_row}, but its last row is {rows[-1][0]}.")
    else:
        place = find_header(rows, options)
        header, body = [str(cell) for cell in rows[place][1]], rows[place + 1 :]
        while ragged and not header[-1].strip():
            header.pop()
        if place:
            notes = [*notes, f"Took row {rows[place][0]} for the header, and skipped what is above it."]
    check_shape(len(body), len(header))
    if short := [number for number, cells in body if len(cells) < len(header)]:
        notes = [
            *notes,
            f"{len(short):,} row(s) have too few cells, the first on line {short[0]}. Is a text broken there?",
        ]
    return Parsed(header, _fitted(body, header), notes=notes)


def _fitted(body: list[Row], header: list[str]) -> Iterator[Row]:
    width = len(header)
    for number, cells in body:
        if len(cells) > width and any(map(is_filled, cells[width:])):
            raise InputError(
                f"line {number} has {len(cells)} cells, but the header has {width}. "
                "Put quotation marks around a text that holds the separator, or name every column."
            )
        # Files that were joined end to end repeat their header.
        if width == 1 or cells[:width] != header:
            yield number, cells if len(cells) == width else (cells + [""] * width)[:width]
