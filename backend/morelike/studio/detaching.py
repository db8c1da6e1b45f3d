"""Detaching a project: stopping its backend's work, and taking back what morelike put there."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from morelike.errors import InputError, MorelikeError
from morelike.studio.api import NotFoundError, Studio
from morelike.studio.companion import post_notice
from morelike.studio.journal import LEASE_SECONDS
from morelike.studio.marks import our_labels
from morelike.studio.mirror import Progress
from morelike.studio.projects import Project, read_project
from morelike.studio.records import Records
from morelike.studio.steering import journal_of, release
from morelike.studio.tasks import WHOLE, Task, above, read_task, walk_tasks


@dataclass(frozen=True)
class Detachment:
    project: Project
    predictions: int
    annotations_removed: int
    annotations_kept: int
    unwritten: int


def detach(
    studio: Studio,
    records: Records,
    project: Project,
    *,
    purge: bool = False,
    undo: bool = False,
    progress: Progress | None = None,
    on_saved: Callable[[], None] = lambda: None,
) -> Detachment:
    """Safe to repeat. Predictions go only with `purge`: they record what was asked, and a task may be open."""
    if project.id not in records.projects():
        raise InputError(f"Project {project.id} {project.title!r} has never been attached.")
    settings = records.change_settings(project.id, lambda old: old.model_copy(update={"attached": False}))
    on_saved()
    _wait_for_backend(studio, records, project.id)
    project = release(studio, records, read_project(studio, project.id) or project)
    companion = read_project(studio, settings.companion) if settings.companion else None
    if companion:
        post_notice(studio, companion, "stopped", None)

    pushed = _tasks_with(studio, project, "total_predictions")
    predictions = [f"predictions/{push.id}/" for task in pushed for push in task.pushes]
    annotations, kept = _our_annotations(studio, project, companion) if undo else ([], 0)
    paths = annotations + predictions * purge
    journal = journal_of(records, project.id)
    if undo:
        # Forgotten first, so that a later attach writes these labels again, and does not take them as withdrawn.
        records.put(project.id, journal.model_copy(update={"written": {}, "carriers": {}}))
    for done, path in enumerate(paths, 1):
        with suppress(NotFoundError):
            studio.send("DELETE", path)
        if progress:
            progress(done, len(paths))
    return Detachment(project, len(predictions), len(annotations), kept, journal.unwritten if companion else 0)


def _wait_for_backend(studio: Studio, records: Records, project_id: int) -> None:
    deadline = time.monotonic() + 3 * LEASE_SECONDS
    while (lease := records.lease(project_id)) and lease.is_held(studio.now()):
        if time.monotonic() > deadline:
            raise MorelikeError(f"The backend at {lease.place} is still busy with the project. Run detach again soon.")
        time.sleep(0.5)
        records.read()


def _tasks_with(studio: Studio, project: Project, column: str) -> list[Task]:
    listing = walk_tasks(studio, project.id, [above(column, 0)], WHOLE)
    return list({raw["id"]: read_task(raw) for batch, _ in listing for raw in batch}.values())


def _our_annotations(studio: Studio, project: Project, companion: Project | None) -> tuple[list[str], int]:
    """Those that their pages could write again, and the number of the others: each is the last copy of a label."""
    listing = walk_tasks(studio, companion.id, [], "id") if companion else ()
    pages = {raw["id"] for batch, _ in listing for raw in batch}
    ours = {
        f"annotations/{annotation.id}/": set(labels.values())
        for task in _tasks_with(studio, project, "annotations_ids")
        for annotation in task.annotations
        if (labels := our_labels(annotation)) is not None
    }
    paths = [path for path, sources in ours.items() if sources <= pages]
    return paths, len(ours) - len(paths)
