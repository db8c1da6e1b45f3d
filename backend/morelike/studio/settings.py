"""An attached project's settings. Any member of Label Studio can edit them, so they are validated on every read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from morelike.errors import InputError
from morelike.expansion.options import ClassPlan, Options
from morelike.studio.api import Json
from morelike.studio.config import Choice, ClassControl
from morelike.studio.formats import FORMAT

CATCH_ALL_NAMES = frozenset(
    {"other", "others", "none", "none of these", "none of the above", "something else", "n/a", "misc", "miscellaneous"}
    | {"out of scope", "oos", "irrelevant", "unrelated", "catch all", "catchall", "no class"}
)
LARGEST_PAGE = 10  # one digit key a text
LONGEST_DESCRIPTION = 2000

Text = Annotated[str, Field(max_length=100_000)]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=(), coerce_numbers_to_str=True)

    NEWEST_FORMAT: ClassVar[int] = FORMAT

    @property
    def format(self) -> int:
        """The oldest format that holds this record whole."""
        return FORMAT


Model = TypeVar("Model", bound=Record)


def validated(model: type[Model], values: Json, what: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            .replace("Value error, ", "")
            .replace("Extra inputs are not permitted", "there is no such setting")
            .rstrip(".")
            for fault in error.errors()[:5]
        ]
        raise InputError(f"{what}: {'; '.join(faults)}.") from error


class ClassSettings(Record):
    """`catch_all` left unset is true for names such as "other". `merged_into` hands the answers to another class."""

    description: Annotated[str, Field(max_length=LONGEST_DESCRIPTION)] = ""
    seeds: tuple[Text, ...] = ()
    catch_all: bool | None = None
    paused: bool = False
    finished: bool = False
    target_count: int | None = None
    target_recall: float | None = None
    reopened_at: int = 0
    merged_into: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.plan("")
        return self

    def plan(self, default_description: str) -> ClassPlan:
        values = self.model_dump(include={"paused", "finished", "target_count", "target_recall", "reopened_at"})
        return ClassPlan(description=self.description or default_description, **values)


class Ruling(Record):
    """A manager's decision on one text and class. It outranks every answer."""

    text: str
    label: str
    belongs: bool
    who: int


class Review(Record):
    """Texts that a manager wants asked again. A page that carries `key` has done so."""

    key: str
    label: str
    texts: Annotated[tuple[str, ...], Field(max_length=LARGEST_PAGE)]


class Preferences(Record):
    """What a settings file, or a model connection's extra parameters, can set."""

    strategy: str = "auto"
    goal: str = "recall"
    page_size: Annotated[int, Field(ge=1, le=LARGEST_PAGE)] = 10
    patience: int | None = None
    control: str | None = None
    preselect: bool = False
    write_back: bool | None = None
    classes: dict[str, ClassSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.options(exclusive=True)
        for label in self.classes:
            self.merged(label)
        return self

    def options(self, *, exclusive: bool) -> Options:
        return Options(self.strategy, self.goal, exclusive, self.page_size, self.patience)

    def of(self, label: str) -> ClassSettings:
        return self.classes.get(label, DEFAULT_CLASS)

    def merged(self, label: str) -> str:
        """The class that this one's answers count for."""
        for _ in range(len(self.classes) + 1):
            if (target := self.of(label).merged_into) is None:
                return label
            label = target
        raise InputError(f"The class {label!r} is merged into itself.")

    def is_catch_all(self, choice: Choice) -> bool:
        chosen = self.of(choice.label).catch_all
        return (choice.is_remainder or is_catch_all_name(choice.title)) if chosen is None else chosen

    def plans(self, control: ClassControl) -> dict[str, ClassPlan]:
        """The classes to expand: the control's choices, less the catch-alls and those merged into another."""
        return {
            label: self.of(label).plan(choice.hint or (choice.title if choice.title != label else ""))
            for label, choice in control.choices.items()
            if not self.is_catch_all(choice) and self.merged(label) == label
        }

    def writes_back(self, control: ClassControl) -> bool:
        """Any annotation finishes a task, so by default we write only where one tick is all that it needs."""
        return control.one_tick_completes if self.write_back is None else self.write_back

    def updated(self, changes: Mapping[str, Json], what: str = "Invalid setting") -> Self:
        """A copy with these values changed. Under "classes", what is not named stays as it is."""
        values = self.model_dump()
        classes = values["classes"]
        for label, entry in changes.get("classes", {}).items():
            classes[label] = {**classes.get(label, {}), **entry}
        return validated(type(self), {**values, **changes, "classes": classes}, what)


class Connection(Record):
    """The entry in Model settings that points at morelike. `attached` is true if making it attached the project."""

    id: int
    title: str = ""
    attached: bool = False
    extra_params_digest: str = ""


class Settings(Preferences):
    """`attachment` counts the times that `attach` ran. `replaces` is a model version that the stream may displace.

    `pool_signature` shows that the backend's own token chose the index: no other member may point it at one.
    """

    attached: bool = False
    attachment: int = 0
    stream: bool = False
    pages: bool = False
    companion: int | None = None
    replaces: str = ""
    connection: Connection | None = None
    pool_index: str | None = None
    text_field: str | None = None
    pool_signature: str | None = None
    rulings: tuple[Ruling, ...] = ()
    reviews: tuple[Review, ...] = ()


DEFAULT_CLASS = ClassSettings()


def is_catch_all_name(name: str) -> bool:
    return name.casefold().replace("_", " ").replace("-", " ").strip() in CATCH_ALL_NAMES


def read_preferences(values: Json, what: str) -> dict[str, Json]:
    """Check what a user wrote, and return just the values that it sets."""
    return validated(Preferences, values, what).model_dump(exclude_unset=True)


def check_classes(labels: Iterable[str], control: ClassControl) -> None:
    for label in labels:
        if label not in control.choices:
            known = ", ".join(map(repr, list(control.choices)[:30]))
            raise InputError(f"The project has no class {label!r}. Add it to the labeling config, or use: {known}.")
