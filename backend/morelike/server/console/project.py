"""An attached project as the console sees it, and the way to change its settings."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from flask import abort, redirect, url_for

from morelike.errors import MorelikeError
from morelike.server.console.site import site
from morelike.studio.config import ClassControl, read_config
from morelike.studio.journal import ClassReport, Place, Report
from morelike.studio.projects import Project, read_project
from morelike.studio.settings import Settings
from morelike.studio.state import ProjectState
from morelike.studio.status import read_status

PROJECT_PATH = "/projects/<int(max=2147483647):project_id>"
LOCK_SECONDS = 10
ADOPTION_SECONDS = 2


@dataclass(frozen=True)
class ProjectView:
    """Made without the project's lock. `state` is None until it is read, and where the backend `elsewhere` has it."""

    project: Project
    settings: Settings
    control: ClassControl
    report: Report
    state: ProjectState | None = None
    elsewhere: Place | None = None

    @property
    def pending(self) -> bool:
        """Whether the backend has yet to take up a change of the settings."""
        return self.state is not None and self.state.settings != self.settings

    @cached_property
    def classes(self) -> dict[str, ClassReport]:
        return {entry.label: entry for entry in self.report.classes}

    @property
    def labels(self) -> list[str]:
        """Every class, also those that have left the config and live on in the settings or on pages."""
        pages = list(self.state.book.pages.values()) if self.state else []
        return list(dict.fromkeys([*self.control.choices, *self.settings.classes, *(p.page.label for p in pages)]))

    def idle_reason(self, label: str) -> str | None:
        """Why a class is not being expanded: it is "merged", "gone" from the config, or a "catch-all"."""
        if self.settings.of(label).merged_into:
            return "merged"
        if label not in self.control.choices:
            return None if self.pending else "gone"
        return "catch-all" if self.settings.is_catch_all(self.control.choices[label]) else None

    def title_of(self, label: str) -> str:
        return self.control.choices[label].title if label in self.control.choices else label

    def ready_state(self) -> ProjectState:
        if self.state is None:
            abort(redirect(url_for("overview.project"), 303))
        return self.state

    @contextmanager
    def locked(self) -> Iterator[ProjectState]:
        """New answers wait while this is held, so read, and render afterwards. Rank only on a private copy."""
        state = self.ready_state()
        if not state.lock.acquire(timeout=LOCK_SECONDS):
            raise MorelikeError("morelike is busy with a large change to this project. Try again in a moment.")
        try:
            yield state
        finally:
            state.lock.release()

    def change(self, change: Callable[[Settings], Settings]) -> None:
        """Store the change, and give the backend a moment to take it up, so that the next page shows it."""
        engine = site.engine
        engine.change_settings(self.project.id, change)
        if not ((worker := engine.workers.get(self.project.id)) and (state := worker.state)):
            return
        deadline, outdated = time.monotonic() + ADOPTION_SECONDS, None
        while time.monotonic() < deadline:
            if state.settings != worker.settings:
                outdated = worker.report.classes
            elif worker.report.classes is not outdated:
                return
            time.sleep(0.02)


def find_project(project_id: int) -> Project:
    return read_project(site.engine.studio, project_id) or abort(404, f"Label Studio has no project {project_id}.")


def view_of(project_id: int) -> ProjectView:
    """A project that is not attached leads to the form that attaches it."""
    engine = site.engine
    if project_id not in engine.records.attached():
        abort(redirect(url_for("attaching.form"), 303))
    worker = engine.workers.get(project_id)
    settings = worker.settings if worker else engine.records.get(Settings, project_id) or Settings()
    if worker and (state := worker.state):
        return ProjectView(state.project, settings, state.control, worker.report, state)
    project = find_project(project_id)
    control = read_config(project.label_config, settings.control)
    lease = engine.records.lease(project_id)
    if worker or not (lease and lease.holder != engine.instance and lease.is_held(engine.studio.now())):
        return ProjectView(project, settings, control, worker.report if worker else Report())
    status = read_status(engine.studio, engine.records, project)
    report = lease.report.model_copy(update={"problems": tuple(status.problems)})
    return ProjectView(project, settings, control, report, elsewhere=lease.place)
