"""The thread that keeps one project reconciled, whatever goes wrong."""

import logging
import threading
import time

from morelike.errors import MorelikeError
from morelike.search.cluster.base import ClusterPool
from morelike.search.cluster.watched import WatchedConnection
from morelike.studio.api import NotFoundError, Studio
from morelike.studio.journal import Report
from morelike.studio.projects import read_project
from morelike.studio.reconciler import Reconciler
from morelike.studio.records import Records
from morelike.studio.settings import Settings
from morelike.studio.state import ProjectState
from morelike.studio.workspace import Workspace

log = logging.getLogger(__name__)

LONGEST_RETRY_SECONDS = 10


class Worker:
    """The engine hands it `settings`, and moves `leased_until` on. Past that time it writes nothing."""

    def __init__(
        self,
        studio: Studio,
        records: Records,
        workspace: Workspace,
        project_id: int,
        settings: Settings,
        console: str | None,
    ) -> None:
        self.project_id, self.settings = project_id, settings
        self.leased_until = 0.0
        self.outside_problems: tuple[str, ...] = ()
        self.project_is_gone = False
        self._studio, self._records, self._workspace, self._console = studio, records, workspace, console
        self._reconciler: Reconciler | None = None
        self._search = WatchedConnection(workspace.search_server) if workspace.search_server else None
        self._failure: str | None = None
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._tidy = True
        self.thread = threading.Thread(target=self._run, name=f"project-{project_id}", daemon=True)

    @property
    def state(self) -> ProjectState | None:
        """None until the project has been read."""
        return self._reconciler.state if self._reconciler and self._reconciler.report.ready else None

    @property
    def report(self) -> Report:
        report = self._reconciler.report if self._reconciler else Report()
        problems = [
            self._failure,
            self._search.problem if self._search else None,
            *self.outside_problems,
            *report.problems,
        ]
        return report.model_copy(update={"problems": tuple(dict.fromkeys(filter(None, problems)))})

    def cue(self) -> None:
        if self._reconciler and not self._reconciler.pace.cued:
            self._reconciler.pace.cued = True
            self.wake()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, *, tidy: bool) -> None:
        self._tidy = tidy
        self._stopped.set()
        self._woken.set()

    def _run(self) -> None:
        failures = 0
        while not self._stopped.is_set() and not self.project_is_gone:
            self._woken.clear()
            try:
                wait = self._step() if time.monotonic() < self.leased_until else 1
            except Exception as error:
                self._note(error)
                failures += 1
                self._stopped.wait(min(0.5 * failures, LONGEST_RETRY_SECONDS))
            else:
                self._failure, failures = None, 0
                self._woken.wait(wait)
        try:
            if self._reconciler:
                self._reconciler.close(tidy=self._tidy and not self.project_is_gone)
        except MorelikeError as error:
            log.warning(
                "Project %s was not put back as it was; `morelike detach` will do it. %s", self.project_id, error
            )

    def _step(self) -> float:
        settings = self.settings
        if self._reconciler and _pool_of(self._reconciler.state.settings) != _pool_of(settings):
            self._reconciler.close(tidy=True)
            self._reconciler = None
        try:
            if self._reconciler is None:
                if (project := read_project(self._studio, self.project_id)) is None:
                    raise NotFoundError(f"Project {self.project_id} has been deleted.")
                self._reconciler = Reconciler(
                    self._studio,
                    self._records,
                    self._workspace,
                    project,
                    settings,
                    console=self._console,
                    wake=self.wake,
                )
                if self._search and isinstance(pool := self._reconciler.state.pool, ClusterPool):
                    pool.connection = self._search
            return self._reconciler.step(settings)
        except NotFoundError:
            self.project_is_gone = read_project(self._studio, self.project_id) is None
            raise

    def _note(self, error: Exception) -> None:
        expected = isinstance(error, MorelikeError)
        message = (
            str(error) if expected else f"morelike failed ({error!r}) and will try again. Its log has the details."
        )
        if message != self._failure:
            log.warning("Project %s: %s", self.project_id, message, exc_info=None if expected else error)
        self._failure = message


def _pool_of(settings: Settings) -> tuple[str | None, ...]:
    return settings.pool_index, settings.text_field, settings.pool_signature
