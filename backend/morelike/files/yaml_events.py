"""YAML by way of the parser's events. PyYAML's own load and dump hold a graph of nodes, at many times the cost."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import yaml

from morelike.errors import InputError
from morelike.files.limits import MAX_NESTING, TOO_DEEP
from morelike.files.values import distinct_fields

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DUMPER = getattr(yaml, "CBaseDumper", yaml.BaseDumper)
_PLAIN, _QUOTED = (True, False), (False, True)


def load_documents(text: str) -> list[Any]:
    """Every scalar stays a string, so an intent called `no` or `007` is read as typed."""
    items: list[Any] = []
    around: list[tuple[str | None, list[Any]]] = []  # each open collection's anchor, and the items of its parent
    anchored: dict[str | None, Any] = {}
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = event.value
            items.append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(around) == MAX_NESTING:
                raise InputError(TOO_DEEP)
            around.append((event.anchor, items))
            items = []
        elif isinstance(event, yaml.CollectionEndEvent):
            value = _mapping(items, event) if isinstance(event, yaml.MappingEndEvent) else items
            anchor, items = around.pop()
            anchored[anchor] = value
            items.append(value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise InputError(f"its alias *{event.anchor} names no anchor. Quote a text that starts with *.")
            items.append(anchored[event.anchor])
    return items


def _mapping(items: list[Any], end: yaml.Event) -> dict[str, Any]:
    try:
        return distinct_fields(list(zip(items[::2], items[1::2], strict=True)))
    except InputError as error:
        raise InputError(f"before line {end.start_mark.line + 1}: {error}") from error  # type: ignore[union-attr]
    except TypeError as error:
        raise InputError("one of its keys is a list or a mapping. Quote a text that starts with [ or {.") from error


def dump_document(document: Any, file: IO[bytes]) -> None:
    """Mappings with plain keys, iterables, numbers and strings. Strings are quoted, so no reader converts one."""
    start = yaml.StreamStartEvent(encoding="utf-8"), yaml.DocumentStartEvent()
    end = yaml.DocumentEndEvent(), yaml.StreamEndEvent()
    yaml.emit(chain(start, _events(document), end), file, _DUMPER, allow_unicode=True, width=2**30)


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, str | float):
        yield yaml.ScalarEvent(None, None, _QUOTED if isinstance(value, str) else _PLAIN, str(value))
    elif isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, implicit=True)
        for key, item in value.items():
            yield yaml.ScalarEvent(None, None, _PLAIN, key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    else:
        yield yaml.SequenceStartEvent(None, None, implicit=True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
