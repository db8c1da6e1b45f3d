"""Writing labels to a file that our reader, a spreadsheet or Rasa can take."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from morelike.errors import InputError
from morelike.files.columns import name_key
from morelike.files.table import Origin
from morelike.files.values import guard_formula, plain

OWN_COLUMNS = ("text", "label", "origin", "probability", "task_id")
_XLSX_ROWS = 1_048_575
_XLSX_CELL_LENGTH = 32_767


@dataclass(frozen=True, slots=True)
class ExportRow:
    """One text and one class. An empty `label` says that the text belongs to no class."""

    text: str
    label: str
    origin: Origin
    probability: float | None = None
    task_id: int | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)


class Format(NamedTuple):
    suffix: str
    media_type: str
    write: Callable[[Sequence[ExportRow], IO[bytes]], None]


def write_export(rows: Iterable[ExportRow], file: IO[bytes], format: str) -> None:
    """Write the rows, and leave the file open. What the format cannot hold is refused before anything is written."""
    if format not in FORMATS:
        raise InputError(f"There is no export format {format!r}. Choose one of {', '.join(FORMATS)}.")
    FORMATS[format].write(list(rows), file)


def format_of(path: Path) -> str:
    """The export format that the file's name asks for."""
    suffix = path.suffix.lower().replace(".yaml", ".yml")
    for name, known in FORMATS.items():
        if known.suffix == suffix:
            return name
    suffixes = ", ".join(known.suffix for known in FORMATS.values())
    raise InputError(f"The name {path.name!r} does not tell which format to write. End it in one of {suffixes}.")


def _grid(rows: Sequence[ExportRow]) -> Iterator[list[Any]]:
    """The header, then each row's values. A column of the user's that has one of our names gets a suffix."""
    others = list(dict.fromkeys(name for row in rows for name in row.columns))
    header = list(OWN_COLUMNS)
    for name in others:
        while name in header or name_key(name).removesuffix("s") in OWN_COLUMNS:
            name += "_original"
        header.append(name)
    yield header
    for row in rows:
        probability = None if row.probability is None else round(float(row.probability), 4)
        values = [row.text, row.label, row.origin, probability, row.task_id, *map(row.columns.get, others)]
        yield [plain(value) for value in values]


def _flat_grid(rows: Sequence[ExportRow]) -> Iterator[list[Any]]:
    for values in _grid(rows):
        yield [json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value for value in values]


def _write_csv(rows: Sequence[ExportRow], file: IO[bytes]) -> None:
    # Excel takes a CSV for UTF-8 only if it has a byte-order mark.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [guard_formula(value) if isinstance(value, str) else value for value in values] for values in _flat_grid(rows)
    )
    text.detach()


def _write_xlsx(rows: Sequence[ExportRow], file: IO[bytes]) -> None:
    import xlsxwriter

    grid = list(_flat_grid(rows))
    longest = max(len(value) for values in grid for value in values if isinstance(value, str))
    if len(rows) > _XLSX_ROWS or longest > _XLSX_CELL_LENGTH:
        raise InputError(
            f"A spreadsheet holds {_XLSX_ROWS:,} rows and {_XLSX_CELL_LENGTH:,} characters a cell, but there are "
            f"{len(rows):,} rows and a cell of {longest:,}. Export as CSV or JSON Lines."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet("labels")
        sheet.set_column(0, 0, 80)
        sheet.set_column(1, 1, 28)
        sheet.freeze_panes(1, 0)
        for line, values in enumerate(grid):
            for place, value in enumerate(values):
                _write_cell(sheet, line, place, value)


def _write_cell(sheet: Any, line: int, place: int, value: Any) -> None:
    if isinstance(value, int) and abs(value) >= 10**15:  # a spreadsheet would round a long id
        value = str(value)
    if not isinstance(value, str):
        sheet.write(line, place, value)
    elif value.startswith("<r>") and value.endswith("</r>"):  # whole, the library would pass it on as raw XML
        sheet.write_rich_string(line, place, value[0], value[1], value[2:])
    else:
        sheet.write_string(line, place, value)


def _write_jsonl(rows: Sequence[ExportRow], file: IO[bytes]) -> None:
    grid = _grid(rows)
    header, encode = next(grid), json.JSONEncoder(ensure_ascii=False).encode
    file.writelines(f"{encode(dict(zip(header, values, strict=True)))}\n".encode() for values in grid)


def _write_rasa(rows: Sequence[ExportRow], file: IO[bytes]) -> None:
    from morelike.files.yaml_events import dump_document

    intents = defaultdict(list)
    for row in rows:
        if row.origin == "rejected":
            raise InputError(
                "Rasa would train on a rejection as if it were an example. Export those in another format."
            )
        if row.label:
            intents[plain(row.label)].append(row)
    blocks = [{"intent": label, "examples": map(_rasa_example, own)} for label, own in intents.items()]
    dump_document({"version": "3.1", "nlu": blocks}, file)


def _rasa_example(row: ExportRow) -> dict[str, Any]:
    metadata: dict[str, Any] = {"origin": row.origin}
    if row.probability is not None:
        metadata["probability"] = round(float(row.probability), 4)
    return {"text": plain(row.text), "metadata": metadata}


FORMATS = {
    "csv": Format(".csv", "text/csv", _write_csv),
    "xlsx": Format(".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _write_xlsx),
    "jsonl": Format(".jsonl", "application/jsonl", _write_jsonl),
    "rasa": Format(".yml", "application/yaml", _write_rasa),
}
