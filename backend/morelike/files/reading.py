"""The one reader of users' files."""

import gc
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from morelike.errors import InputError
from morelike.files import limits
from morelike.files.columns import TEXT_NAMES, choose_label, choose_text, find_name, listed, name_key, name_rank
from morelike.files.documents import parse_json, parse_parquet
from morelike.files.grids import parse_delimited, parse_lines, parse_workbook
from morelike.files.options import READ_FORMATS, ReadOptions
from morelike.files.rasa import parse_rasa
from morelike.files.source import Parsed, read_bytes
from morelike.files.table import ORIGINS, Record, Table
from morelike.files.values import is_filled, labels_in, plain, text_in, unguard_formula

Labels = Literal["required", "optional", "ignored"]

_FORMATS: dict[str, tuple[Callable[[bytes, ReadOptions], Parsed], tuple[str, ...]]] = {
    "csv": (parse_delimited, (".csv", ".tsv", ".tab")),
    "xlsx": (parse_workbook, (".xlsx", ".xlsm", ".xls")),
    "json": (parse_json, (".json", ".jsonl", ".ndjson")),
    "parquet": (parse_parquet, (".parquet", ".pq")),
    "txt": (parse_lines, (".txt", ".text", ".log")),
    "rasa": (parse_rasa, (".yml", ".yaml")),
}


def read_table(path: Path | str, options: ReadOptions | None = None, *, labels: Labels = "optional") -> Table:
    """Read texts, their labels and their other columns. With `labels="ignored"`, a label column is like any other.

    Raises an InputError that names the file, the cause and, where there is one, the flag that settles it.
    """
    path, options = Path(path), options or ReadOptions()
    try:
        with _without_collections():
            return _read(path, options, labels)
    except UnicodeError as error:
        raise InputError(
            f"{path}: it is not {_undecoded(error, options)}. Name its encoding with "
            f"{options.flag('encoding')}, such as cp1252 (Western Windows) or cp932 (Japanese), or save it as UTF-8."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path}: {limits.TOO_DEEP}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _undecoded(error: UnicodeError, options: ReadOptions) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return f"{options.encoding} text ({error})"
    near = error.object[max(error.start - 30, 0) : error.end + 10].decode(error.encoding, "replace")
    return f"{options.encoding or error.encoding} text, near {near!r}"


@contextmanager
def _without_collections() -> Iterator[None]:
    """Rows hold no cycles, and looking for them would take half the time of reading."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _read(path: Path, options: ReadOptions, labels: Labels) -> Table:
    file_format = options.file_format or _format_of(path, options)
    parsed = _FORMATS[file_format][0](read_bytes(path), options)
    names, numbers, rows = _filled(parsed)
    if not rows:
        raise InputError("it holds no texts.")
    origin = _origin_column(names, rows)
    if origin is not None and file_format == "csv":
        names = [unguard_formula(name) for name in names]
        rows = [[unguard_formula(cell) for cell in row] for row in rows]
    text = 0 if len(names) == 1 and options.header_row == 0 else choose_text(names, rows, options)
    label = None
    if labels != "ignored":
        options = _with_control(options, parsed.controls)
        label = choose_label(names, rows, text, options, required=labels == "required")

    others = {place: name for place, name in enumerate(names) if place not in (text, label)}
    records = []
    for number, row in zip(numbers, rows, strict=True):
        try:
            record = _record(row, text, label, origin, others, options.label_separator)
        except InputError as error:
            raise InputError(f"row {number}: {error}") from error
        if record.text.strip():
            records.append(record)
    if not records:
        raise InputError(f"its column {names[text]!r} is empty. Name another with {options.flag('text-column')}.")
    notes = list(parsed.notes)
    if options.header_row is None and name_rank(names[text], TEXT_NAMES, options.text_column) < 2:
        notes.append(f"Took {names[text]!r} for the name of the column of texts.")
    if len(records) < len(rows):
        notes.append(f"Skipped {len(rows) - len(records):,} row(s) with no text.")
    if label is not None:
        notes += _unify_labels(records, exact=origin is not None)
    if label is not None and labels == "required" and not any(record.labels for record in records):
        raise InputError(f"its column {names[label]!r} holds no confirmed label.")
    return Table(records, names[text], None if label is None else names[label], list(others.values()), notes)


def _format_of(path: Path, options: ReadOptions) -> str:
    name = path.name.lower().removesuffix(".gz")
    for file_format, (_, suffixes) in _FORMATS.items():
        if name.endswith(suffixes):
            return file_format
    raise InputError(f"its name does not tell its format. Pass {options.flag('format')} {'|'.join(READ_FORMATS)}.")


def _filled(parsed: Parsed) -> tuple[list[str], list[int], list[list[Any]]]:
    """Distinct column names, and the rows that are not blank, without the columns that have no name and no value."""
    numbers, rows = [], []
    for count, (number, cells) in enumerate(parsed.rows, 1):
        limits.check_count(count, limits.MAX_ROWS, "rows")
        if any(map(is_filled, cells)):
            numbers.append(number)
            rows.append([plain(cell) for cell in cells])
    names: dict[str, int] = {}
    for place, name in enumerate(parsed.names):
        name = " ".join(plain(name).split())
        if name or any(row[place] != "" for row in rows):
            name = name or f"column {place + 1}"
            names[f"{name} ({place + 1})" if name in names else name] = place
    if len(names) < len(parsed.names):
        rows = [[row[place] for place in names.values()] for row in rows]
    return list(names), numbers, rows


def _origin_column(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> int | None:
    """The column that marks the file as one of our exports. An `origin` such as "web" is the user's own."""
    place = find_name(names, "origin")
    if place is None or not any(text_in(row[place]).strip().lower() in ORIGINS for row in rows):
        return None
    return place


def _with_control(options: ReadOptions, controls: Sequence[str]) -> ReadOptions:
    if options.label_column is not None or not controls:
        return options
    if len(controls) > 1:
        raise InputError(f"it has the controls {listed(controls)}. Name one with {options.flag('label-column')}.")
    return replace(options, label_column=controls[0])


def _record(
    row: Sequence[Any], text: int, label: int | None, origin: int | None, others: dict[int, str], separator: str | None
) -> Record:
    content = text_in(row[text])
    limits.check_count(len(content), limits.MAX_TEXT_LENGTH, "characters in its text")
    columns = {name: row[place] for place, name in others.items()}
    if origin is None:
        content = unicodedata.normalize("NFC", content.strip().replace("\r\n", "\n").replace("\r", "\n"))
    if label is None:
        return Record(content, (), columns)
    if origin is None:
        return Record(content, _tidy(labels_in(row[label], separator)), columns)

    # An export has one label a row, and both it and the text are taken exactly as they stand.
    own = (name,) if (name := text_in(row[label])).strip() else ()
    said = text_in(row[origin]).strip().lower() or "confirmed"
    if said not in ORIGINS:
        raise InputError(
            f"its origin is {said[:40]!r}. Write one of {', '.join(ORIGINS)}, or rename the column if it is your own."
        )
    if said == "guessed":
        return Record(content, (), columns, guesses=own)
    if said == "rejected":
        return Record(content, (), columns, rejections=own)
    return Record(content, own, columns, classless=not own and bool(row[origin]))


def _tidy(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", " ".join(label.split())) for label in labels if label.strip())


def _unify_labels(records: list[Record], *, exact: bool) -> list[str]:
    """Give spellings that differ in case, width or a final period their commonest form. Returns notes on them."""
    counts = Counter(label for record in records for label in record.labels)
    spellings = defaultdict(list)
    for label, _ in counts.most_common():
        limits.check_count(len(label), limits.MAX_LABEL_LENGTH, "characters in one label")
        spellings[name_key(label).rstrip(".") or label].append(label)
    limits.check_count(len(spellings), limits.MAX_CLASSES, "classes")
    alike = [group for group in spellings.values() if len(group) > 1]
    if exact:
        return [f"Kept {listed(group)} as separate classes, as they are in the export." for group in alike]
    usual = {label: group[0] for group in alike for label in group[1:]}
    for place, record in enumerate(records):
        if len(record.labels) > 1 or not usual.keys().isdisjoint(record.labels):
            records[place] = replace(record, labels=tuple(dict.fromkeys(usual.get(own, own) for own in record.labels)))
    return [f"Read {listed(group[1:])} as {group[0]!r}." for group in alike]
