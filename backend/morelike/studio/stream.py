"""Stream mode: orders a project's own tasks by giving the next ones a prediction with a low score."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from morelike.studio.api import Studio, StudioError
from morelike.studio.choosing import next_batch
from morelike.studio.records import Records
from morelike.studio.state import ProjectState
from morelike.studio.steering import journal_of, obstacle, release, steer
from morelike.studio.tasks import MODEL_VERSION, Push, Task

RESERVE = 200  # what a team can go on with if the backend dies
SPARE_PER_ANNOTATOR = 2
FIRST_SCORE, SCORE_STEP = 0.5, 1e-8
SLICE_SECONDS = 0.5


class Wanted(NamedTuple):
    task_id: int
    label: str


class Stream:
    """Label Studio serves the lowest score first. A new head goes below all else, so the old one becomes the reserve.

    No prediction is ever deleted here: that would break the submit of whoever has its task open.
    """

    def __init__(self, studio: Studio, records: Records, state: ProjectState) -> None:
        self.problem: str | None = None
        self._studio, self._records, self._state = studio, records, state
        self._head_version: int | None = None
        self._head_tasks: set[int] = set()
        self._reserve: Iterator[Wanted] | None = None
        self._reserve_version: int | None = None

    def publish(self, team: int) -> bool:
        """Returns whether there is more to do at once."""
        state = self._state
        self.problem = obstacle(state.project, state.settings, journal_of(self._records, state.project.id))
        if self.problem:
            return False
        if (version := state.version) != self._head_version or not state.pushed.issuperset(self._head_tasks):
            head = self._head(state.settings.page_size + SPARE_PER_ANNOTATOR * team)
            if not head:
                self.stop()
            self._push_head(head)
            self._head_version, self._reserve, self._reserve_version = version, None, None
            self._head_tasks = state.pushed.intersection(wanted.task_id for wanted in head)
        if not self._head_tasks:
            return False
        state.project = steer(self._studio, self._records, state.project, state.settings)
        return self._top_up_reserve()

    def stop(self) -> None:
        self._state.project = release(self._studio, self._records, self._state.project)
        self._head_version, self.problem = None, None

    def _queue(self) -> list[Task]:
        """The tasks that wait with our prediction, in the order that they will be served."""
        tasks = self._state.source.tasks
        queue = [tasks[id_] for id_ in self._state.pushed if id_ in tasks and tasks[id_].pushes]
        return sorted(queue, key=lambda task: task.pushes[0].score)

    def _unavailable(self) -> set[int]:
        state = self._state
        return state.closed_rows.union(*(page.rows for page in state.book.claims(self._studio.now().timestamp())))

    def _wanted(self, label: str, rows: list[int]) -> list[Wanted]:
        return [Wanted(min(tasks), label) for row in rows if (tasks := self._state.rows.tasks_of(row))]

    def _head(self, size: int) -> list[Wanted]:
        state, queue, unavailable = self._state, self._queue(), self._unavailable()
        current = queue[0].pushes[0].label if queue else None
        batch = next_batch(state.loop, current, size, lambda _: unavailable)
        return self._wanted(*batch) if batch else []

    def _push_head(self, head: list[Wanted]) -> None:
        """Write only what comes before the longest tail of the head that already leads the queue in order."""
        queue = self._queue()
        preselect = self._state.settings.preselect
        places = [(task.id, task.pushes[0].label if task.pushes[0].preselects == preselect else None) for task in queue]
        moving = next(count for count in range(len(head) + 1) if _leads(head[count:], places, head[:count]))
        lowest = queue[0].pushes[0].score if queue else FIRST_SCORE
        for position, wanted in enumerate(head[:moving]):
            self._push(wanted, lowest - (moving - position) * SCORE_STEP)
        self._state.apply()

    def _top_up_reserve(self) -> bool:
        state, queue = self._state, self._queue()
        if len(queue) >= RESERVE or self._reserve_version == state.version:
            return False
        self._reserve = self._reserve or self._best_of_each_class()
        score = max(queue[-1].pushes[0].score if queue else 0, FIRST_SCORE)
        deadline = time.monotonic() + SLICE_SECONDS
        for _ in range(RESERVE - len(queue)):
            if (wanted := next(self._reserve, None)) is None:
                self._reserve_version = state.version
                break
            score += SCORE_STEP
            self._push(wanted, score)
            if time.monotonic() > deadline:
                break
        state.apply()
        return True

    def _best_of_each_class(self) -> Iterator[Wanted]:
        """A page of each open class in turn, each ranked only when its turn comes."""
        state, row_of = self._state, self._state.rows.row_of
        taken = self._unavailable() | {row_of[task_id] for task_id in state.pushed if task_id in row_of}
        labels = list(state.plans)
        while labels:
            label = labels.pop(0)
            going = state.loop.progress(label).state == "open"
            rows = state.loop.rank(label, state.settings.page_size, taken) if going else []
            taken.update(rows)
            labels += [label] if rows else []
            yield from self._wanted(label, rows)

    def _push(self, wanted: Wanted, score: float) -> None:
        state = self._state
        task = state.source.tasks[wanted.task_id]
        result = [state.control.result([wanted.label])] if state.settings.preselect else []
        # `neighbors` is the one free field of a prediction; it records what the task was asked for.
        values = {
            "task": task.id,
            "score": score,
            "result": result,
            "model_version": MODEL_VERSION,
            "request_options": {"additional_body_parameters": {"neighbors": {"class": wanted.label}}},
        }
        try:
            if task.pushes:
                saved = self._studio.call(
                    "move a prediction", lambda sdk: sdk.predictions.update(task.pushes[0].id, **values)
                )
            else:
                saved = self._studio.call("store a prediction", lambda sdk: sdk.predictions.create(**values))
        except StudioError as error:
            state.source.refetch(task.id)
            if state.source.tasks.get(task.id) == task or error.status not in (400, 404):
                raise
            return  # the task or its prediction was deleted meanwhile
        pushes = [Push(saved.id, score, wanted.label, bool(result)), *task.pushes[1:]]
        state.source.put(replace(task, pushes=tuple(sorted(pushes, key=lambda push: push.score))))


def _leads(tail: list[Wanted], places: list[tuple[int, str | None]], moving: list[Wanted]) -> bool:
    moved = {wanted.task_id for wanted in moving}
    return [place for place in places if place[0] not in moved][: len(tail)] == tail
