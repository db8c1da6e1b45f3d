"""A project's labels as the rows of an export."""

from collections.abc import Iterator, Sequence

import numpy as np

from morelike.expansion.answers import Standing
from morelike.files.export import ExportRow
from morelike.files.table import Origin
from morelike.studio.marks import our_labels
from morelike.studio.state import ProjectState
from morelike.studio.tasks import Task
from morelike.studio.texts import UNDEFINED_KEY

NO_TASK = (None,)  # for a text that is only in a search cluster


def export_rows(state: ProjectState, *, guesses: bool = False, rejections: bool = False) -> list[ExportRow]:
    """One row for each task and class. A label copied to a duplicate that no one saw is a guess."""
    with state.lock:
        evidence = state.loop.evidence
        answered = {row for entry in evidence.classes.values() for row in (*entry.positives, *entry.negatives)}
        rows = [
            each for row in sorted(answered | state.closed_rows) for each in _answered(state, row, guesses, rejections)
        ]
        if guesses:
            rows += [
                _export_row(state, row, task, label, "guessed", probability)
                for row, label, probability in state.loop.guesses()
                for task in state.tasks_of(row) or NO_TASK
            ]
        return rows


def _answered(state: ProjectState, row: int, guesses: bool, rejections: bool) -> Iterator[ExportRow]:
    verdict, tasks = state.loop.verdicts(row), state.tasks_of(row)
    annotated = [task for task in tasks if task.answers]
    seen: Sequence[Task | None] = annotated or tasks[:1] or NO_TASK
    unseen = [task for task in tasks if not task.answers] if annotated else tasks[1:]
    for label, answer in verdict.yes.items():
        for task in seen:
            yield _export_row(state, row, task, label, _origin(task, answer.standing))
        if guesses:
            yield from (_export_row(state, row, task, label, "guessed", 1.0) for task in unseen)
    if verdict.complete and not verdict.yes:
        yield from (_export_row(state, row, task, _catch_all(state, task), "confirmed") for task in seen)
    if rejections:
        yield from (_export_row(state, row, seen[0], label, "rejected") for label in verdict.rejected)


def _origin(task: Task | None, standing: Standing) -> Origin:
    """A seed is a label that came from outside the loop: typed, or annotated without our asking."""
    asked_for = task is not None and bool(task.pushes) and any(our_labels(each) is None for each in task.answers)
    return "seed" if standing is Standing.ANNOTATION and not asked_for else "confirmed"


def _catch_all(state: ProjectState, task: Task | None) -> str:
    """Empty, for no class, unless the annotation names a parent class or one that has left the config."""
    labels = state.control.labels(task.answers[-1].result) if task and task.answers else []
    choices = state.control.choices
    return next((label for label in labels if label not in choices or choices[label].is_remainder), "")


def _export_row(
    state: ProjectState, row: int, task: Task | None, label: str, origin: Origin, probability: float | None = None
) -> ExportRow:
    if task is None:
        document = state.document_id(row)
        text = state.pool.fetch(np.array([row]))[0]
        return ExportRow(text, label, origin, probability, None, {"document_id": document} if document else {})
    data, field = task.data, state.control.text
    columns = {key: value for key, value in data.items() if key not in (field.key, UNDEFINED_KEY)}
    return ExportRow(field.read(data), label, origin, probability, task.id, columns)
