"""Single cells: as texts, as labels, and as plain JSON values."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from morelike.errors import InputError
from morelike.files.limits import MAX_NESTING, TOO_DEEP

PATH_SEPARATOR = " / "

# A database refuses NUL, and half of an emoji that was cut in two cannot be encoded.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_QUOTED = re.compile("'[^']*'|\"[^\"]*\"")
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED.pattern}),?\s*)+\]")


class Binary(str):
    """Bytes that are not UTF-8, written with escapes. They can travel as an id, but are no text and no label."""


def plain(value: Any, depth: int = 0) -> Any:
    """The value as JSON can hold it: dates and integers past 64 bits become text, and a missing number None."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("", value)
    if value is None or (isinstance(value, int) and value.bit_length() < 64):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth >= MAX_NESTING:
        raise InputError(TOO_DEEP)
    if isinstance(value, dict):
        return {plain(str(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    try:
        return plain(value.decode() if isinstance(value, bytes) else str(value))
    except UnicodeDecodeError:
        return Binary(plain(value.decode(errors="backslashreplace")))


def distinct_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A mapping of JSON or YAML. Their parsers would keep only the last value of a repeated key."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if fields[name] is not value and fields[name] != value:
                raise InputError(f"it has the key {name[:60]!r} twice in one place. Join the two, or rename one.")
    return fields


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def text_in(value: Any) -> str:
    """A cell's text. A dialogue, which is a list of turns, gives one line a turn."""
    _refuse_binary(value)
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(map(text_in, value))
    if isinstance(value, dict):
        own = next((value[key] for key in ("text", "content") if key in value), None)
        return json.dumps(value, ensure_ascii=False) if own is None else text_in(own)
    return "" if value is None else str(value)


def labels_in(value: Any, separator: str | None = None) -> list[str]:
    """A cell's labels: one, a list, or Label Studio's choices and taxonomy paths, also when printed into a CSV."""
    _refuse_binary(value)
    if isinstance(value, str):
        if value.startswith(('["', '{"', "[{", "[]")):
            with suppress(ValueError):
                return labels_in(json.loads(value))
        if _PRINTED_LIST.fullmatch(value):
            return [quoted[1:-1] for quoted in _QUOTED.findall(value)]
        return value.split(separator) if separator else [value]
    if isinstance(value, list):
        return [label for item in value for label in labels_in(item)]
    if isinstance(value, dict):
        if value.keys().isdisjoint(("taxonomy", "choices")):
            raise InputError(f"{str(value)[:80]} is not a label. A label is a name, or a list of names.")
        paths = value.get("taxonomy") or value.get("choices") or []
        return [PATH_SEPARATOR.join(labels_in(path)) for path in (paths if isinstance(paths, list) else [paths])]
    if isinstance(value, float) and value.is_integer():  # a column of whole numbers with gaps, as pandas saves it
        value = int(value)
    return [] if value is None else [str(value)]


def _refuse_binary(value: Any) -> None:
    if isinstance(value, Binary):
        raise InputError(f"the bytes {value[:60]} are not UTF-8 text. Save the column as strings.")


def guard_formula(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, in a way that `unguard_formula` undoes exactly."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
