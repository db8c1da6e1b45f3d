"""A project's labeling config: which control holds the classes, and how its results are read and written."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from morelike.errors import InputError
from morelike.files.limits import MAX_CLASSES
from morelike.files.values import PATH_SEPARATOR
from morelike.studio.api import Json
from morelike.studio.texts import TextField

TEXT_TAGS = ("text", "hypertext", "paragraphs")
CLASS_TAGS = ("choices", "taxonomy")


class ConfigError(InputError):
    """The labeling config has nothing that morelike can work on."""


@dataclass(frozen=True)
class Choice:
    """One class. `path` is what Label Studio stores (aliases where given), and `title` is what it shows.

    `is_remainder` marks a parent that excludes its own children: it stands for what none of them takes.
    """

    path: tuple[str, ...]
    title: str
    hint: str
    is_remainder: bool = False

    @property
    def label(self) -> str:
        return PATH_SEPARATOR.join(self.path)


@dataclass(frozen=True)
class ClassControl:
    """The Choices or Taxonomy control whose choices are the classes, and the text that it labels."""

    name: str
    kind: str
    text: TextField
    choices: Mapping[str, Choice]
    exclusive: bool
    nested: bool
    other_controls: tuple[str, ...]

    @property
    def one_tick_completes(self) -> bool:
        return self.exclusive and not self.other_controls

    def labels(self, result: Iterable[Json]) -> list[str]:
        """The classes that an annotation's result names, by alias or by shown value."""
        named = [
            PATH_SEPARATOR.join(map(str, value)) if isinstance(value, list) else str(value)
            for entry in result
            if entry.get("from_name") == self.name
            for value in stored_values(entry, self.kind)
        ]
        return list(dict.fromkeys(name if name in self.choices else self._label_of_title(name) for name in named))

    def result(self, labels: Iterable[str]) -> dict[str, Json]:
        """The result entry that the editor would store for these classes."""
        paths = [list(self.choices[label].path) for label in labels]
        values = paths if self.nested else [path[-1] for path in paths]
        return {"from_name": self.name, "to_name": self.text.name, "type": self.kind, "value": {self.kind: values}}

    def _label_of_title(self, title: str) -> str:
        return next((label for label, choice in self.choices.items() if choice.title == title), title)


def stored_values(entry: Json, kind: str) -> list[Json]:
    """What one result entry selects. Imported annotations come in any shape."""
    values = entry["value"].get(kind) if isinstance(entry.get("value"), dict) else None
    return values if isinstance(values, list) else [] if values is None else [values]


def read_config(xml: str, control_name: str | None = None) -> ClassControl:
    """The class control of this name or, with none given, the only one that is always on show."""
    try:
        root = fromstring(xml.strip() or "<View/>")
    except (ParseError, DefusedXmlException) as error:
        raise ConfigError(f"The labeling config is not valid XML ({error}). Mend it in Labeling Interface.") from error
    texts = {_get(tag, "name"): tag for tag in root.iter() if tag.tag.lower() in TEXT_TAGS}
    if not texts:
        raise ConfigError(
            'The labeling config shows no text. Add a tag such as <Text name="text" value="$text"/> to it; '
            "HyperText and Paragraphs work too."
        )
    control = _pick_control(root, texts, control_name)
    kind = control.tag.lower()
    nested = kind == "taxonomy" or _is_on(control, "allowNested")
    choices = {choice.label: choice for choice in _choices(control, nested, _is_on(control, "leafsOnly"))}
    if len(choices) > MAX_CLASSES:
        raise ConfigError(f"The control has {len(choices):,} choices; morelike takes up to {MAX_CLASSES:,}.")
    single = _get(control, "maxUsages") == "1" if kind == "taxonomy" else _get(control, "choice") != "multiple"
    parents = {choice.path[:-1] for choice in choices.values()} if single else set()
    choices = {label: replace(choice, is_remainder=choice.path in parents) for label, choice in choices.items()}
    others = tuple(_get(tag, "name") for tag in root.iter() if _get(tag, "toName") and _needs_work(tag, control))
    text = _text_field(texts[_get(control, "toName")])
    return ClassControl(_get(control, "name"), kind, text, choices, single, nested, others)


def _pick_control(root: Element, texts: Mapping[str, Element], name: str | None) -> Element:
    candidates = {
        _get(tag, "name"): tag
        for tag in root.iter()
        if tag.tag.lower() in CLASS_TAGS
        and _get(tag, "toName") in texts
        and not _is_on(tag, "perRegion")
        and any(inner.tag.lower() == "choice" for inner in tag.iter())
    }
    if not candidates:
        raise ConfigError(
            "The labeling config has no classes for its text. Add a Choices or Taxonomy control that lists them, such "
            f'as <Choices name="class" toName="{next(iter(texts))}"><Choice value="refund"/></Choices>.'
        )
    names = ", ".join(candidates)
    if name is not None:
        if name not in candidates:
            raise ConfigError(f"The labeling config has no class control {name!r}. Choose (--control) one of: {names}.")
        return candidates[name]
    conditional = {inner for tag in root.iter() if _get(tag, "visibleWhen") for inner in tag.iter()}
    shown = [tag for tag in candidates.values() if tag not in conditional] or list(candidates.values())
    if len(shown) > 1:
        raise ConfigError(
            f"The labeling config has several class controls. Choose one when you attach (--control): {names}."
        )
    return shown[0]


def _choices(parent: Element, nested: bool, leaves_only: bool, above: Choice | None = None) -> Iterator[Choice]:
    for tag in parent:
        if tag.tag.lower() != "choice":
            yield from _choices(tag, nested, leaves_only, above)
            continue
        value = _get(tag, "value")
        path = (*(above.path if above else ()), _get(tag, "alias") or value)
        choice = Choice(path, f"{above.title}{PATH_SEPARATOR}{value}" if above else value, _get(tag, "hint"))
        below = list(_choices(tag, nested, leaves_only, choice)) if nested else []
        if value and not (below and leaves_only):
            yield choice
        yield from below


def _text_field(tag: Element) -> TextField:
    name, value = _get(tag, "name"), _get(tag, "value")
    if _get(tag, "valueType") == "url":
        raise ConfigError(
            f"The tag {name!r} loads its text from a URL, which morelike does not follow. Import the texts "
            "themselves, and remove valueType from the tag."
        )
    if "$" not in value:
        raise ConfigError(f'The tag {name!r} shows fixed words. Point it at the tasks\' text, as in value="$text".')
    return TextField(name, tag.tag.lower(), value, _get(tag, "textKey") or "text")


def _needs_work(tag: Element, control: Element) -> bool:
    return tag is not control and tag.tag.lower() != "filter"


def _get(tag: Element, attribute: str) -> str:
    """Label Studio reads attribute names in any letter case."""
    return next((value for name, value in tag.items() if name.lower() == attribute.lower()), "")


def _is_on(tag: Element, attribute: str) -> bool:
    return _get(tag, attribute).lower() == "true"
