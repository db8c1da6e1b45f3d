"""JSON, JSON Lines, Label Studio's export and Parquet: records with named fields."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import Any

from morelike.errors import InputError
from morelike.files.columns import LABEL_NAMES, TEXT_NAMES, is_prose, matching, name_rank
from morelike.files.limits import MAX_JSON_OBJECTS, MAX_ROWS, check_count, check_shape, check_size
from morelike.files.options import ReadOptions
from morelike.files.source import Parsed, open_text
from morelike.files.values import distinct_fields, labels_in

_NEXT_VALUE = re.compile(r"[^\s\ufeff]")


def parse_json(data: bytes, options: ReadOptions) -> Parsed:
    values = list(islice(_values(open_text(data, options).read()), MAX_ROWS + 1))
    items = _items(values[0], options) if len(values) == 1 else values
    check_count(len(items), MAX_ROWS, "rows")
    if items and all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items):
        return _parse_tasks(items)
    records = [item if isinstance(item, dict) else {"text": _as_text(item)} for item in items]
    if not any(matching(list(record), TEXT_NAMES, options.text_column) for record in records[:100]):
        records = [dict(_flattened(record)) for record in records]
    return tabulate(records)


def _as_text(value: Any) -> Any:
    """A list of objects is a dialogue, but ["some text", "its label"] must not pass for one."""
    if isinstance(value, list) and not all(isinstance(turn, dict) for turn in value):
        raise InputError(
            f'the row {str(value)[:60]} does not name its fields. Write each as {{"text": ..., "label": ...}}.'
        )
    return value


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested fields under names such as `payload.body`. Label Studio's several choices stay one value."""
    for name, value in record.items():
        if isinstance(value, dict) and "choices" not in value:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def tabulate(records: Sequence[dict[str, Any]], controls: Sequence[str] = ()) -> Parsed:
    names = list(dict.fromkeys(name for record in records for name in record))
    check_shape(len(records), len(names))
    return Parsed(names, ((number, list(map(record.get, names))) for number, record in enumerate(records, 1)), controls)


def _values(text: str) -> Iterator[Any]:
    """Each top-level value: one in JSON, and one a line in JSON Lines."""
    objects = count(1)

    def counted(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        check_count(next(objects), MAX_JSON_OBJECTS, "objects")
        return distinct_fields(pairs)

    decoder, end = json.JSONDecoder(strict=False, object_pairs_hook=counted), 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except InputError as error:
            line = text.count("\n", 0, start.start()) + 1
            raise InputError(f"from line {line}: {error}") from error
        except ValueError as error:
            place = getattr(error, "pos", start.start())
            raise InputError(
                f"it is not valid JSON near {text[max(place - 20, 0) : place + 20]!r} ({error}). "
                "JSON allows no comment, no code fence and no comma after the last item."
            ) from error
        yield value


def _items(document: Any, options: ReadOptions) -> list[Any]:
    """The records of a list, of {"rows": [...]}, of {"text": [...], "label": [...]} or of {class: [text, ...]}."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = [value for value in document.values() if isinstance(value, list)]
    tables = [value for value in lists if value and isinstance(value[0], dict)]
    texts = [list(document.values())[place] for place in matching(list(document), TEXT_NAMES, options.text_column)]
    if any(isinstance(value, str) for value in texts):
        return [document]
    if len(tables) == 1:
        return tables[0]
    if texts and all(isinstance(value, dict) for value in document.values()):  # as pandas writes a table
        return [{name: column.get(key) for name, column in document.items()} for key in texts[0]]
    if tables or len(lists) != len(document):
        return [document]
    return _from_lists(document, options)


def _from_lists(lists: dict[str, list[Any]], options: ReadOptions) -> list[dict[str, Any]]:
    """Columns, or classes. A class can be called "question", so such a name marks a column only beside labels."""
    text_rank = max((name_rank(name, TEXT_NAMES, options.text_column) for name in lists), default=0)
    labelled = text_rank > 0 and any(
        name_rank(name, LABEL_NAMES, options.label_column) > 1
        and not is_prose([value for value in values[:1_000] if isinstance(value, str)])
        for name, values in lists.items()
    )
    if (labelled or text_rank == 3) and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]
    if labelled:
        sizes = ", ".join(f"{len(own):,} in {name!r}" for name, own in islice(lists.items(), 20))
        raise InputError(f"its columns differ in length: {sizes}. Give each one value a row.")
    return [{"text": _as_text(text), "label": label} for label, examples in lists.items() for text in examples]


def _parse_tasks(tasks: list[dict[str, Any]]) -> Parsed:
    """Each task's data, and a column for each control. Predictions, drafts, skips and spans are not labels."""
    chosen = [_majority(task.get("annotations") or []) for task in tasks]
    keys = {key for task in tasks for key in task["data"]}
    controls = {control: f"{control} (annotated)" if control in keys else control for own in chosen for control in own}
    records = [
        task["data"] | {controls[control]: labels for control, labels in own.items()}
        for task, own in zip(tasks, chosen, strict=True)
    ]
    return tabulate(records, list(controls.values()))


def _majority(annotations: Any) -> dict[str, list[str]]:
    """For each control, the classes that more than half of the task's annotations chose."""
    try:
        kept = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
        kept = [annotation for annotation in kept if annotation.get("ground_truth")] or kept
        votes = Counter(
            vote
            for annotation in kept
            for vote in dict.fromkeys(
                (unicodedata.normalize("NFC", str(result["from_name"])), label)
                for result in annotation.get("result") or []
                if result.get("value", {}).keys() & {"choices", "taxonomy", "start"} in ({"choices"}, {"taxonomy"})
                for label in labels_in(result["value"])
            )
        )
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(
            "its annotations are not in Label Studio's format. Export the project again as JSON."
        ) from error
    chosen: dict[str, list[str]] = {control: [] for control, _ in votes}
    for (control, label), support in votes.items():
        if 2 * support > len(kept):
            chosen[control].append(label)
    return chosen


def parse_parquet(data: bytes, options: ReadOptions) -> Parsed:
    import pyarrow
    import pyarrow.parquet

    rows: list[tuple[Any, ...]] = []
    size = 0
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        check_shape(file.metadata.num_rows, len(file.schema_arrow))
        check_size(sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
        for batch in file.iter_batches(batch_size=256):
            check_size(size := size + batch.nbytes)  # a repeated value is stored once, so the file's own count is low
            rows += zip(*(column.to_pylist() for column in batch.columns), strict=True)
    except (pyarrow.ArrowException, OSError, OverflowError) as error:
        raise InputError(f"it cannot be opened as Parquet ({error}).") from error
    return Parsed(file.schema_arrow.names, enumerate(rows, 1))
