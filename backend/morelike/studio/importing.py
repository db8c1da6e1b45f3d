"""Making a project from a user's files, or adding to it what is new in them."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from morelike.errors import InputError
from morelike.files.columns import name_key
from morelike.studio.api import Json, Studio
from morelike.studio.config import ClassControl, read_config
from morelike.studio.config_edit import new_config, with_choice
from morelike.studio.mirror import Mirror, Progress
from morelike.studio.projects import (
    Project,
    change_project,
    create_project,
    match_project,
    project_titles,
    read_project,
)
from morelike.studio.settings import is_catch_all_name
from morelike.studio.tasks import Task

# Label Studio takes a fifth longer over batches of 10,000 than over large ones, but a proxy ends a slow request.
# So each batch is sized to take about this long at the rate of the one before.
BATCH_SECONDS = 10
FIRST_BATCH, LARGEST_BATCH = 5_000, 50_000
BATCH_CHARACTERS = 20_000_000
CATCH_ALL = "other"


@dataclass(frozen=True)
class NewText:
    """`labels` makes it a seed. `columns` travel with it in the task's data."""

    text: str
    labels: Sequence[str] = ()
    columns: Mapping[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportReport:
    """`labelled` counts the tasks that were there already, without an annotation, and now have their seed's."""

    project_id: int
    added: int
    present: int
    labelled: int = 0


def import_project(
    studio: Studio,
    title: str,
    texts: Sequence[NewText],
    *,
    title_guessed: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """A text that the files hold n times ends up in n tasks, however often this runs or is interrupted.

    With `title_guessed`, a project of that title is left alone if it has tasks and none of these texts.
    """
    project_id = match_project(project_titles(studio), title)
    found = None if project_id is None else read_project(studio, project_id)
    project = found or _create(studio, title, texts)
    present = _tasks_by_text(studio, found) if found else {}
    if title_guessed and present and not any(text.text in present for text in texts):
        raise InputError(
            f"The project {project.title!r} exists, and holds none of these texts. "
            "Give --title: that title to add them to it, or another to make a new project."
        )
    project = _with_classes(studio, project, texts)
    control = read_config(project.label_config)
    spelling = {label: _known_as(control, label) or label for label in {own for text in texts for own in text.labels}}
    texts = [
        replace(text, labels=[spelling[label] for label in text.labels]) if text.labels else text for text in texts
    ]

    new, labelled, seen = [], 0, Counter[str]()
    for text in sorted(texts, key=lambda text: not text.labels):
        tasks = present.get(text.text, [])
        if seen[text.text] >= len(tasks):
            new.append(text)
        elif text.labels and not (task := tasks[seen[text.text]]).answers:
            studio.send("POST", f"tasks/{task.id}/annotations/", {"result": [control.result(text.labels)]})
            labelled += 1
        seen[text.text] += 1
    _import(studio, project, control, new, progress)
    return ImportReport(project.id, len(new), len(texts) - len(new), labelled)


def _classes_of(texts: Sequence[NewText]) -> tuple[list[str], bool]:
    """The seeds' classes, and whether they exclude each other."""
    return sorted({label for text in texts for label in text.labels}), all(len(text.labels) < 2 for text in texts)


def _create(studio: Studio, title: str, texts: Sequence[NewText]) -> Project:
    classes, exclusive = _classes_of(texts)
    # Without a catch-all, an annotator in the stream could not say "none of these".
    catch_all = [] if any(is_catch_all_name(name) for name in classes) else [CATCH_ALL]
    return create_project(studio, title, new_config(classes + catch_all, exclusive=exclusive))


def _tasks_by_text(studio: Studio, project: Project) -> dict[str, list[Task]]:
    """Of each text's tasks, the annotated ones come first."""
    text, mirror = read_config(project.label_config).text, Mirror(studio, project.id)
    mirror.poll()
    tasks: dict[str, list[Task]] = {}
    for task in sorted(mirror.tasks.values(), key=lambda task: not task.answers):
        tasks.setdefault(text.read(task.data), []).append(task)
    return tasks


def _with_classes(studio: Studio, project: Project, texts: Sequence[NewText]) -> Project:
    classes, exclusive = _classes_of(texts)
    control, xml = read_config(project.label_config), project.label_config
    if control.text.kind != "text" or (control.exclusive and not exclusive):
        raise InputError(
            f"The project {project.title!r} does not take plain texts with "
            f"{'one class' if exclusive else 'several classes'} each. Give another title, to make a new one."
        )
    for name in classes:
        xml = xml if _known_as(control, name) else with_choice(xml, control.name, name)
    return project if xml == project.label_config else change_project(studio, project.id, label_config=xml)


def _known_as(control: ClassControl, name: str) -> str | None:
    """The project's class of this name or title, in any letter case."""
    if name in control.choices:
        return name
    names = ((choice.label, {name_key(choice.label), name_key(choice.title)}) for choice in control.choices.values())
    return next((label for label, own in names if name_key(name) in own), None)


def _import(
    studio: Studio, project: Project, control: ClassControl, texts: Sequence[NewText], progress: Progress | None
) -> None:
    batch: list[Json] = []
    size, characters = FIRST_BATCH, 0
    for done, text in enumerate(texts, 1):
        task: dict[str, Json] = {"data": {**text.columns, control.text.key: text.text}}
        if text.labels:
            task["annotations"] = [{"result": [control.result(text.labels)]}]
        batch.append(task)
        characters += len(text.text)
        if len(batch) >= size or characters > BATCH_CHARACTERS or done == len(texts):
            began = time.perf_counter()
            studio.send("POST", f"projects/{project.id}/import", batch)
            size = min(round(len(batch) * BATCH_SECONDS / (time.perf_counter() - began)), LARGEST_BATCH)
            batch, characters = [], 0
            if progress:
                progress(done, len(texts))
