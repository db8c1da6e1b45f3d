"""Writes the labels confirmed on pages into the source project, as ordinary annotations."""

import math
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, replace

from morelike.studio.api import NotFoundError, Studio, StudioError
from morelike.studio.marks import OUR_IMPORT_ID, marked_result
from morelike.studio.records import Records
from morelike.studio.state import ProjectState
from morelike.studio.steering import journal_of
from morelike.studio.tasks import Annotation, Task, read_annotation, read_task

SLICE_SECONDS = 0.3
SAVE_SECONDS = 15
# While people are answering, Label Studio spends this share of its time on our writes: about a label in two seconds.
SHARE_WHILE_BUSY = 0.02
# A large team ticks faster and never pauses. So past this backlog, one label is owed, and written, for each new one.
LONG_BACKLOG = 2_000
# A change of settings can queue any number at once. They are not all owed, and no slice keeps the pages waiting long.
MOST_OWED, OWED_SLICE_SECONDS = 200, 3


@dataclass(frozen=True)
class Label:
    """The one annotation that a text should have from us: its classes, each with its page, and whom to credit."""

    pages: dict[str, int]
    who: int | None
    order: int


class WriteBack:
    """Compares what each text should have with what it has, so a crash or a repeat at any point does no harm."""

    def __init__(self, studio: Studio, records: Records, state: ProjectState) -> None:
        self._studio, self._records, self._state = studio, records, state
        self._queue: dict[int, None] = {}
        self.unwritten: set[int] = set()
        self._resume_at = self._saved_at = 0.0
        self._owed = 0

    @property
    def backlog(self) -> int:
        return len(self._queue)

    def review(self) -> None:
        """Queue the texts whose annotation is not what their answers call for."""
        state, before = self._state, self.backlog
        rows, state.touched_rows = state.touched_rows, set()
        for row in sorted(rows):
            self._remember(row)
            missing, stale = self._plan(row)
            (self.unwritten.add if missing else self.unwritten.discard)(row)
            if stale or (missing and state.settings.writes_back(state.control)):
                self._queue[row] = None
            else:
                self._queue.pop(row, None)
        self._owed = max(min(self._owed + self.backlog - before, self.backlog - LONG_BACKLOG, MOST_OWED), 0)

    def until_due(self) -> float:
        if not self._queue:
            return math.inf
        return 0 if self._owed else max(self._resume_at - time.monotonic(), 0)

    def write(self, *, people_are_busy: bool) -> None:
        began = time.monotonic()
        try:
            while self._queue and time.monotonic() < began + (OWED_SLICE_SECONDS if self._owed else SLICE_SECONDS):
                row = next(iter(self._queue))
                self._queue[row] = self._queue.pop(row)  # to the back, so that one refusal blocks nothing
                self._correct(row)
                self._state.touched_rows.add(row)
                self._state.apply()
                self.review()
                if people_are_busy and not self._owed:
                    break
        finally:
            spent = time.monotonic() - began
            self._resume_at = began + min(spent / SHARE_WHILE_BUSY, spent + 10) if people_are_busy else 0

    def save(self, *, now: bool = False) -> None:
        state = self._state
        journal = journal_of(self._records, state.project.id)
        values = state.written.journal_values()
        drained = not self._queue and journal.model_copy(update=values) != journal
        if not (now or drained or time.monotonic() > self._saved_at + SAVE_SECONDS):
            return
        if state.companion:
            answers = len(state.book.pages) - len(state.book.open)
            values |= {"page_answers": answers, "unwritten": len(self.unwritten)}
        if (changed := journal.model_copy(update=values)) != journal:
            self._records.put(state.project.id, changed)
            self._saved_at = time.monotonic()

    def _wanted(self, row: int) -> Label | None:
        state = self._state
        places, withdrawn = state.places(row), state.withdrawn.get(row, set())
        confirmed = state.loop.verdicts(row).yes
        # A manager may give a text from a page a class that no page asked about.
        is_ours_to_label = places and not withdrawn and not state.has_own_annotation(row)
        pages = dict.fromkeys(confirmed, places[0][1]) if is_ours_to_label else {}
        pages |= {label: page for label, page, _ in places}
        pages |= {state.reader.merged(label): page for *_, labels in state.ours(row) for label, page in labels.items()}
        labels = sorted(confirmed.keys() & pages.keys() - withdrawn)
        if not labels or not state.rows.in_pool(row):
            return None
        credit = min((confirmed[label] for label in labels), key=lambda answer: answer.order)
        who = int(credit.who) if credit.who.isdecimal() else None
        return Label({label: pages[label] for label in labels}, who, max(confirmed[label].order for label in labels))

    def _plan(self, row: int) -> tuple[Label | None, list[tuple[Task, Annotation]]]:
        """The annotation to write, and those of ours to delete."""
        state = self._state
        ours, wanted = state.ours(row), self._wanted(row)
        # A class that has left the config, or become a catch-all, keeps its labels.
        if any(state.reader.merged(label) not in state.plans for *_, labels in ours for label in labels):
            return None, []
        theirs = state.has_own_annotation(row)
        right = [
            annotation
            for _, annotation, labels in ours
            if wanted and labels.keys() == wanted.pages.keys() and (theirs or wanted.who in (None, annotation.who))
        ][:1]
        missing = None if right or theirs else wanted
        if missing and not state.settings.writes_back(state.control):
            # With no replacement coming, keep what is still true.
            return missing, [(task, each) for task, each, labels in ours if labels.keys() - missing.pages.keys()]
        return missing, [(task, annotation) for task, annotation, _ in ours if annotation not in right]

    def _correct(self, row: int) -> None:
        """One step: the new annotation comes first, so that a crash never leaves a text without its label."""
        state = self._state
        missing, stale = self._plan(row)
        if missing and state.settings.writes_back(state.control):
            self._create(stale[0][0] if stale else self._task_for(row), missing)
        elif stale:
            self._delete(row, *stale[0])

    def _task_for(self, row: int) -> Task:
        state = self._state
        if tasks := state.tasks_of(row):
            return tasks[0]
        page_id, position = state.book.places(row)[0]
        item = state.book.pages[page_id].page.items[position]
        data = {state.control.text.key: item.text, "document_id": item.document}
        return state.source.put(
            read_task(self._studio.send("POST", "tasks/", {"project": state.project.id, "data": data}))
        )

    def _create(self, task: Task, label: Label) -> None:
        source = self._state.source
        key = f"morelike {task.id} {label.order} {label.who} {sorted(label.pages)}"
        body = {
            "result": marked_result(self._state.control, label.pages),
            "import_id": OUR_IMPORT_ID,
            "unique_id": str(uuid.uuid5(uuid.NAMESPACE_OID, key)),
            **({"completed_by": label.who} if label.who else {}),
        }
        try:
            created = read_annotation(self._studio.send("POST", f"tasks/{task.id}/annotations/", body))
        except StudioError as error:
            if error.status not in (404, 409):
                raise
            source.refetch(task.id)  # it is gone, or an earlier try was stored after all
        else:
            source.put(replace(task, annotations=(*task.annotations, created)))

    def _delete(self, row: int, task: Task, annotation: Annotation) -> None:
        state = self._state
        # Forget it first, or a crash would make our deletion look like a person's.
        self._remember(row, without=annotation)
        self.save(now=True)
        state.source.refetch(task.id)
        if annotation in state.source.tasks.get(task.id, replace(task, annotations=())).annotations:
            with suppress(NotFoundError):
                self._studio.send("DELETE", f"annotations/{annotation.id}/")
            state.source.refetch(task.id)

    def _remember(self, row: int, without: Annotation | None = None) -> None:
        """Mark the places of the labels that this text has from us. A mark outlives a person's deletion."""
        state, ours = self._state, self._state.ours(row)
        kept = {page: task.id for task, each, labels in ours if each != without for page in labels.values()}
        leaving = {page for _, each, labels in ours if each == without for page in labels.values()}
        carried = {state.reader.merged(label) for *_, labels in ours for label in labels}
        deleted_with_copies = state.withdrawn.get(row, ()) if len(state.rows.tasks_of(row)) > 1 else ()
        for label, page, position in state.places(row):
            shown = state.book.pages[page].page
            if page in kept:
                state.written.mark(page, position, shown, kept[page])
            elif page in leaving or label in carried or not state.rows.in_pool(row):
                state.written.clear(page, position)
            elif label in deleted_with_copies and state.written.has(page, position):
                state.written.mark(page, position, shown, None)  # no copy gets it, even if its task goes too
