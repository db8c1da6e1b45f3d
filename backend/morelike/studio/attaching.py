"""Attaching a project: checking it, saying what will change, and storing its settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec

from morelike.errors import InputError, MissingExtraError
from morelike.studio.api import Json, Studio
from morelike.studio.companion import companion_title, find_companion, with_companion
from morelike.studio.config import ClassControl, ConfigError, read_config
from morelike.studio.projects import Project, read_project
from morelike.studio.records import TITLE, Records
from morelike.studio.remedies import turn_on_write_back
from morelike.studio.settings import Settings, check_classes
from morelike.studio.steering import our_sampling, sampling_of
from morelike.studio.tasks import BARE, MODEL_VERSION, Task, above, list_tasks, read_task

VERSION_PREFIX = "morelike-"
SAMPLE_SIZE = 200


@dataclass(frozen=True)
class Request:
    """A mode left as None stays as it is, and the stream is the default. `own_model` is our connection's title."""

    stream: bool | None = None
    pages: bool | None = None
    preferences: Mapping[str, Json] = field(default_factory=dict)
    replace_model: bool = False
    own_model: str | None = None
    pool_index: str | None = None
    text_field: str | None = None


@dataclass(frozen=True)
class Attachment:
    """`changes` says what will change in Label Studio, and `notes` what was found there."""

    project: Project
    control: ClassControl
    values: Mapping[str, Json]
    settings: Settings
    changes: list[str]
    notes: list[str]


def plan_attachment(studio: Studio, records: Records, project: Project, request: Request) -> Attachment:
    """Changes nothing. Raises an error that names the fix if the project cannot be attached."""
    _check_is_source(project)
    before = records.get(Settings, project.id) or Settings()
    values = {**request.preferences, **_modes(before, request), "attached": True, "attachment": before.attachment + 1}
    if request.pool_index or request.text_field:
        values |= {"pool_index": request.pool_index, "text_field": request.text_field}
        values["pool_signature"] = studio.sign([project.id, request.pool_index, request.text_field])
    settings = before.updated(values)
    control = read_config(project.label_config, settings.control)
    values["control"] = control.name
    check_classes(request.preferences.get("classes", {}), control)
    check_settings(settings, control)
    if settings.stream:
        values["replaces"] = _displaced_model(studio, project, before, request)
    if settings.companion is None or (settings.pages and read_project(studio, settings.companion) is None):
        values["companion"] = find_companion(studio, project)
    settings = before.updated(values)
    notes = _describe(control, settings) + (
        [] if settings.pool_index else check_tasks(studio, project, control, settings)
    )
    return Attachment(project, control, values, settings, _changes(project, control, settings), notes)


def attach(studio: Studio, records: Records, plan: Attachment) -> Settings:
    """The backend makes the changes to the project itself, once it has something to put first."""

    def change(settings: Settings) -> Settings:
        settings = settings.updated(plan.values)
        return with_companion(studio, plan.project, settings) if settings.pages else settings

    return records.change_settings(plan.project.id, change)


def check_settings(settings: Settings, control: ClassControl) -> None:
    if not settings.plans(control):
        raise InputError(f"Every choice of {control.name!r} is a catch-all, so there is no class to find.")
    check_classes((entry.merged_into for entry in settings.classes.values() if entry.merged_into), control)
    if bool(settings.pool_index) != bool(settings.text_field):
        raise InputError("--pool-index and --text-field go together: the index, and the field that holds its texts.")
    if settings.pool_index and (settings.stream or not settings.pages):
        raise InputError("A pool in a search cluster has no tasks to order. Choose pages alone (--pages --no-stream).")
    check_strategy(settings.strategy)


def check_strategy(strategy: str | None) -> None:
    if strategy == "idp" and find_spec("snorkel") is None:
        raise MissingExtraError("The strategy 'idp'", "snorkel")


def check_tasks(studio: Studio, project: Project, control: ClassControl, settings: Settings) -> list[str]:
    """Looks at the first and the last tasks, and returns notes on them."""
    tasks: list[Task] = []
    for order in ("tasks:id", "-tasks:id"):
        sample, total = list_tasks(studio, project.id, [], BARE, SAMPLE_SIZE, order)
        tasks += map(read_task, sample)
    if tasks and not any(control.text.read(task.data).strip() for task in tasks):
        raise ConfigError(control.text.missing_message(tasks[0].data))
    _, annotated = list_tasks(studio, project.id, [above("total_annotations", 0)], "id", 1)
    notes = [f"{total:,} tasks, {annotated:,} of them annotated." if total else "No tasks yet: import the texts."]
    if not annotated and not any(entry.seeds for entry in settings.classes.values()):
        notes.append(
            "There are no seeds, so the search starts from the classes' names. For a better start, annotate a few "
            "tasks of each class, or type seeds in the console."
        )
    return notes


def _check_is_source(project: Project) -> None:
    if project.title == TITLE:
        raise InputError(f"{TITLE!r} is where morelike keeps its settings. Attach the project that holds the texts.")
    if 'value="$candidates"' in project.label_config and 'name="picks"' in project.label_config:
        raise InputError(f"Project {project.id} holds morelike's pages. Attach the project that holds the texts.")


def _modes(before: Settings, request: Request) -> dict[str, bool]:
    named = request.stream or request.pages
    keep = before.attached or not named
    stream = before.stream and keep if request.stream is None else request.stream
    pages = before.pages and keep if request.pages is None else request.pages
    if not (stream or pages) and request.stream is False:
        raise InputError("That would leave no mode on. Add --pages, or stop with: morelike detach")
    return {"stream": stream or not pages, "pages": pages}


def _displaced_model(studio: Studio, project: Project, before: Settings, request: Request) -> str:
    version = project.model_version
    if version in ("", MODEL_VERSION):
        return before.replaces
    if request.replace_model or version == request.own_model:
        return version
    models = studio.get("ml/", project=project.id)
    if any(model["title"] == version and (model["model_version"] or "").startswith(VERSION_PREFIX) for model in models):
        return version
    raise InputError(
        f"The project takes its predictions from {version!r}, and the stream needs that setting for itself. Choose to "
        "displace that model until you detach (--replace-model; its predictions are kept), or choose pages (--pages)."
    )


def _describe(control: ClassControl, settings: Settings) -> list[str]:
    catch_alls = [label for label, choice in control.choices.items() if settings.is_catch_all(choice)]
    notes = [
        f"{len(settings.plans(control))} classes from the control {control.name!r}, "
        f"{'one' if control.exclusive else 'several'} to a text; texts from {control.text.value}."
    ]
    notes += [f"Catch-all, a no for every class: {', '.join(catch_alls)}."] if catch_alls else []
    notes += [f"Other controls, left alone: {', '.join(control.other_controls)}."] if control.other_controls else []
    return notes


def _changes(project: Project, control: ClassControl, settings: Settings) -> list[str]:
    changes = [f"Store its settings as tasks of the project {TITLE!r}."]
    if settings.stream:
        now, wanted = sampling_of(project).model_dump(), our_sampling(settings).model_dump()
        changes += [
            f"While the backend runs, set {name} from {now[name]!r} to {value!r}."
            for name, value in wanted.items()
            if now[name] != value
        ]
        kind = "a prediction that pre-selects the guess" if settings.preselect else "an empty prediction"
        changes.append(f"Give each task that it puts forward {kind}, of the version {MODEL_VERSION!r}.")
    if settings.pages:
        changes += [] if settings.companion else [f"Create the project {companion_title(project)!r} for the pages."]
        changes.append(
            "Add the confirmed labels to its tasks as annotations."
            if settings.writes_back(control)
            else f"Write no labels back, since that would mark tasks as finished. {turn_on_write_back(project.id)}"
        )
    return changes
