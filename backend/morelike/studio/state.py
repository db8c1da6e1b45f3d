"""One project's loop, kept equal to what Label Studio holds. It only reads; the modes publish."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from morelike.expansion.answers import Answer, Standing, Verdict
from morelike.expansion.loop import Loop
from morelike.search.cluster.existing_index import ExistingIndexPool
from morelike.search.opening import AnyPool
from morelike.studio.config import read_config
from morelike.studio.journal import Journal
from morelike.studio.marks import our_labels
from morelike.studio.mirror import Mirror
from morelike.studio.page_book import PageBook
from morelike.studio.projects import Project
from morelike.studio.reading import Reader
from morelike.studio.settings import Settings
from morelike.studio.task_rows import TaskRows
from morelike.studio.tasks import Annotation, Task
from morelike.studio.written import Written

# What said a group of answers: a "task", a "page" or the "settings", with its id.
Owner = tuple[str, int]


class ProjectState:
    """One thread changes it, and only that one ranks. Others hold `lock` while they read the answers, rows or pages.

    That thread holds the lock only for a change, and never while it waits for a server.
    """

    def __init__(self, pool: AnyPool, source: Mirror, project: Project, settings: Settings) -> None:
        self.lock = threading.RLock()
        self.pool, self.source = pool, source
        self.companion: Mirror | None = None
        self.project, self.settings = project, settings
        self.control = read_config(project.label_config, settings.control)
        self.reader = Reader(self.control, {})
        self.plans = settings.plans(self.control)
        self.loop = Loop(pool, settings.options(exclusive=self.control.exclusive))
        self.rows = TaskRows(pool)
        self.book = PageBook(self.rows)
        self.written = Written(Journal())
        self.withdrawn: dict[int, set[str]] = {}
        self.closed_rows: set[int] = set()  # annotated or skipped in the source project: not for the stream
        self.touched_rows: set[int] = set()  # for write-back to look at
        self.pushed: set[int] = set()  # the tasks that have our prediction and no annotation
        self.version = 0  # rises whenever a ranking may have changed
        self.last_answer_by: dict[int | None, float] = {}
        self._configured = False
        self._recorded: dict[Owner, Mapping[int, Sequence[Answer]]] = {}
        self._stale_tasks: set[int] = set()
        self._stale_pages: set[int] = set()

    def configure(self, project: Project, settings: Settings) -> None:
        same = self._configured and (project.label_config, settings) == (self.project.label_config, self.settings)
        self.project = project
        if same:
            return
        self._configured = False
        control = read_config(project.label_config, settings.control)
        merges = {label: to for label in settings.classes if (to := settings.merged(label)) != label}
        with self._changing():
            if control.text != self.control.text:
                self._stale_tasks.update(self.source.tasks)
            if (reader := Reader(control, merges)) != self.reader:
                self._stale_tasks.update(id_ for id_, task in self.source.tasks.items() if task.annotations)
                self._stale_pages.update(self.book.pages)
            self.touched_rows.update(row for published in self.book.pages.values() for row in published.rows)
            self.control, self.reader, self.settings, self.plans = control, reader, settings, settings.plans(control)
            self.loop.configure(settings.options(exclusive=control.exclusive), self.plans)
            self._record_settings()
            self.version += 1
        self._configured = True

    def follow(self, companion: Mirror | None) -> None:
        """Read pages from this project from now on. Those of the one before are gone."""
        self._stale_pages.update(self.book.pages)
        self.companion = companion

    def apply(self) -> None:
        """Bring the loop up to date with the mirrors. What a failure leaves undone is done by the next call."""
        self._stale_tasks |= self.source.take_changes()
        self._stale_pages |= self.companion.take_changes() if self.companion else set()
        if not (self._stale_tasks or self._stale_pages):
            return
        with self._changing():
            moved = self.rows.update(self._stale_tasks, self.source.tasks, self.control.text)
            if moved:
                self.refresh()
            self._stale_pages |= self.book.pages_with(moved)
            rows = self.book.update(sorted(self._stale_pages), self.companion.tasks if self.companion else {})
            for page_id in sorted(self._stale_pages):
                self._record_page(page_id)
            rows |= moved & self.closed_rows
            for task_id in sorted(self._stale_tasks.union(*map(self.rows.tasks_of, rows))):
                rows.update(self._record_task(task_id))
            for row in rows:
                self._review_row(row)
            self._stale_tasks, self._stale_pages = set(), set()

    def refresh(self) -> None:
        """Call when the pool's texts or vectors have changed."""
        self.loop.refresh()
        self.version += 1

    def annotation_count(self) -> int:
        """The annotations that have a say, in the source project and on pages."""
        return sum(
            bool(said)
            for (kind, _), answers in self._recorded.items()
            if kind in ("task", "page")
            for said in answers.values()
        )

    def tasks_of(self, row: int) -> list[Task]:
        return [task for id_ in sorted(self.rows.tasks_of(row)) if (task := self.source.tasks.get(id_))]

    def document_id(self, row: int) -> str | None:
        return self.pool.document_id(row) if isinstance(self.pool, ExistingIndexPool) else None

    def texts(self, rows: Iterable[int]) -> list[str]:
        """Each row's text as its first task has it."""
        rows = list(rows)
        fetched = self.pool.fetch(np.array(rows, dtype=np.int64))
        return [
            self.control.text.read(tasks[0].data) if (tasks := self.tasks_of(row)) else text
            for row, text in zip(rows, fetched, strict=True)
        ]

    def ours(self, row: int) -> list[tuple[Task, Annotation, dict[str, int]]]:
        """The annotations that we wrote on this text and no one has edited, each with its classes and their pages."""
        return [
            (task, annotation, labels)
            for task in self.tasks_of(row)
            for annotation in task.annotations
            if (labels := our_labels(annotation)) is not None
        ]

    def has_own_annotation(self, row: int) -> bool:
        """Whether a person has annotated this text in the source project."""
        return any(our_labels(each) is None for task in self.tasks_of(row) for each in task.answers)

    def places(self, row: int) -> list[tuple[str, int, int]]:
        """The class, page and position of each time that this text was put on a page."""
        pages = self.book.pages
        return [(self.reader.merged(pages[id_].page.label), id_, at) for id_, at in self.book.places(row)]

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.lock:
            try:
                yield
            finally:
                _ = self.loop.evidence  # settles the answers now, so that no two readers do it at once

    def _find_withdrawn(self, row: int) -> set[str]:
        """The classes that we wrote back for this text, and that a person then deleted."""
        written = [(label, page, at) for label, page, at in self.places(row) if self.written.has(page, at)]
        if not written or not self.rows.in_pool(row) or self.has_own_annotation(row):
            return set()
        kept = [(self.reader.merged(label), page) for *_, labels in self.ours(row) for label, page in labels.items()]
        return {
            label
            for label, page, at in written
            if all(label != kept_label and page != kept_page for kept_label, kept_page in kept)
            and not self._passes_to_copy(row, page, at)
        }

    def _passes_to_copy(self, row: int, page: int, position: int) -> bool:
        """An annotation that went with its task was not singled out."""
        carrier, tasks = self.written.carrier(page, position, self.book.pages[page].page), self.rows.tasks_of(row)
        return carrier is not None and bool(tasks) and carrier not in tasks

    def _record(self, owner: Owner, answers: Mapping[int, Sequence[Answer]]) -> None:
        before = self._recorded.pop(owner, {})
        if answers:
            self._recorded[owner] = answers
        for key in sorted(before.keys() | answers.keys()):
            if before.get(key, []) != answers.get(key, []):
                self.loop.record((owner, key), answers.get(key, []))
                self.version += 1

    def _record_page(self, page_id: int) -> None:
        answers = {}
        if published := self.book.pages.get(page_id):
            rows = [row if self.rows.in_pool(row) else None for row in published.rows]
            answers = self.reader.page_answers(published.task, published.page, rows, self.withdrawn)
            self._note_authors(published.task)
        self._record(("page", page_id), answers)

    def _record_task(self, task_id: int) -> list[int]:
        """Returns the task's row if anything was or is annotated there."""
        task, row = self.source.tasks.get(task_id), self.rows.row_of.get(task_id)
        (self.pushed.add if task and task.pushes and not task.annotations else self.pushed.discard)(task_id)
        if task and row is not None and task.annotations:
            self._record(("task", task_id), self.reader.task_answers(task, row, self.book.pages))
            self._note_authors(task)
        elif ("task", task_id) in self._recorded:
            self._record(("task", task_id), {})
        else:
            return []
        return [] if row is None else [row]

    def _note_authors(self, task: Task) -> None:
        for each in task.annotations:
            if each.import_id is None:
                self.last_answer_by[each.who] = max(each.updated_at, self.last_answer_by.get(each.who, 0))

    def _review_row(self, row: int) -> None:
        closed = any(task.annotations for task in self.tasks_of(row))
        (self.closed_rows.add if closed else self.closed_rows.discard)(row)
        if (withdrawn := self._find_withdrawn(row)) != self.withdrawn.pop(row, set()) or withdrawn:
            self.withdrawn |= {row: withdrawn} if withdrawn else {}
            for page_id in self.book.pages_with({row}):
                self._record_page(page_id)
        self.touched_rows.add(row)

    def _record_settings(self) -> None:
        merged, rulings = self.reader.merged, self.settings.rulings
        seeds = [(merged(label), text) for label, entry in self.settings.classes.items() for text in entry.seeds]
        seed_rows = self.pool.register([text for _, text in seeds]).tolist()
        ruled_rows = self.pool.register([ruling.text for ruling in rulings]).tolist()
        answers = [
            Answer(row, label, Verdict.YES, standing=Standing.ANNOTATION)
            for (label, _), row in zip(seeds, seed_rows, strict=True)
        ] + [
            Answer(
                row,
                merged(each.label),
                Verdict.YES if each.belongs else Verdict.NO,
                str(each.who),
                standing=Standing.RULING,
            )
            for each, row in zip(rulings, ruled_rows, strict=True)
        ]
        self._record(("settings", 0), {position: [answer] for position, answer in enumerate(answers)})
