"""One project's work, for both modes: read the answers, rank, publish what is missing."""

import logging
import time
from collections.abc import Callable
from functools import partial

from morelike.errors import MorelikeError
from morelike.studio.api import NotFoundError, Studio
from morelike.studio.companion import post_notice
from morelike.studio.embedder import Embedder
from morelike.studio.journal import Report
from morelike.studio.mirror import Mirror
from morelike.studio.pacing import Pace
from morelike.studio.pages import Pages
from morelike.studio.projects import Project, read_project
from morelike.studio.records import Records
from morelike.studio.reporting import ClassReports, remarks, text_problems
from morelike.studio.settings import Settings
from morelike.studio.status import lost_companion_message
from morelike.studio.steering import journal_of
from morelike.studio.stream import Stream
from morelike.studio.task_cache import TaskCache
from morelike.studio.team import Team
from morelike.studio.workspace import Workspace
from morelike.studio.write_back import WriteBack

log = logging.getLogger(__name__)

BUSY_SECONDS = 10
NEW_VECTORS_SECONDS = 10
REPORT_SECONDS = 1
RETRY_SECONDS = 2
# A pool this small is embedded in a moment, so its first pages need not be ranked by words alone.
SMALL_POOL, SMALL_POOL_SECONDS = 1_000, 5


class Reconciler:
    """`step` does a moment's work, and can be called again after any failure."""

    def __init__(
        self,
        studio: Studio,
        records: Records,
        workspace: Workspace,
        project: Project,
        settings: Settings,
        *,
        console: str | None = None,
        wake: Callable[[], None] = lambda: None,
    ) -> None:
        self.report = Report()
        self.pace = Pace()
        self._studio, self._records, self._workspace, self._console = studio, records, workspace, console
        self._cache = TaskCache(workspace.data_dir, studio.url, project)
        self.state = workspace.open_state(studio, records, project, settings, self._cache)
        self._companion: Project | None = None
        self._stream = Stream(studio, records, self.state)
        self._pages = Pages(studio, self.state)
        self._write_back = WriteBack(studio, records, self.state)
        self._embedder = Embedder(self.state.pool, wake)
        self._team = Team(studio, self.state)
        self._classes = ClassReports(self.state)
        self._failures: dict[str, tuple[float, str]] = {}
        self._embedding_asked_at: tuple[int, str] | None = None
        self._vectors_used, self._vectors_used_at, self._reported_at = 0, 0.0, 0.0

    def step(self, settings: Settings) -> float:
        """Returns the seconds until there is something to do again."""
        state = self.state
        self.pace.streaming = settings.stream
        if settings != state.settings:
            self.pace.hurry()
            self.pace.stir()
        if not self.pace.until_poll():
            self._read(settings)
        if not self.report.ready and state.pool.embedded[1] < SMALL_POOL:
            self._embed_new_texts()
            self._embedder.wait(SMALL_POOL_SECONDS)
        self._use_new_vectors()
        more = self._attempt("pages", self._publish_pages)
        more |= self._attempt(
            "stream", partial(self._stream.publish, self._team.active()) if settings.stream else self._stream.stop
        )
        self._embed_new_texts()
        self._write_back.review()
        more |= self._attempt("write-back", self._write_labels)
        if not more or time.monotonic() > self._reported_at + REPORT_SECONDS:
            self._update_report()
        waits = [self.pace.until_poll()]
        waits += [] if "write-back" in self._failures else [self._write_back.until_due()]
        waits += [REPORT_SECONDS] if self._embedder.working or self._failures or not self._classes.complete else []
        return 0 if more and not self._failures else max(min(waits), 0.02)

    def close(self, *, tidy: bool) -> None:
        """`tidy` is false where another backend has taken over, and the project is no longer ours to change."""
        self._embedder.stop()
        self.state.source.save()
        if tidy and (project := read_project(self._studio, self.state.project.id)):
            self.state.project = project
            self._stream.stop()
            self._write_back.save(now=True)

    def _read(self, settings: Settings) -> None:
        state, began, version = self.state, time.monotonic(), self.state.version
        cued, self.pace.cued = self.pace.cued, False
        try:
            auditing = self.pace.audit_is_due()
            if auditing:
                self._read_projects(settings)
            # Without the stream, people seldom work in the source project.
            self._poll(source=settings.stream or cued or auditing)
            state.apply()
            self.pace.polled(began, changed=state.version != version, cued=cued)
            # A cue that no change explains may be about a deleted task or an edited project.
            if cued and not auditing and state.version == version:
                auditing = True
                self._read_projects(settings)
            if auditing:
                began = time.monotonic()
                for mirror in filter(None, (state.companion, state.source)):
                    mirror.audit()
                self.pace.audited(began)
                state.apply()
        except Exception:
            self.pace.hurry()
            raise

    def _poll(self, *, source: bool = True) -> None:
        # Pages first: a label that we wrote is judged by whether its page is there.
        if self.state.companion:
            self.state.companion.poll()
        if source:
            self.state.source.poll(self._show_loading)

    def _read_projects(self, settings: Settings) -> None:
        state = self.state
        if (project := read_project(self._studio, state.project.id)) is None:
            raise NotFoundError(f"Project {state.project.id} has been deleted.")
        self._companion = read_project(self._studio, settings.companion) if settings.companion else None
        if (self._companion and self._companion.id) != (state.companion and state.companion.project):
            state.follow(Mirror(self._studio, self._companion.id) if self._companion else None)
        state.configure(project, settings)

    def _attempt(self, part: str, work: Callable[[], bool | None]) -> bool:
        """One part's failure is reported, and holds up no other. It tries again after reading what was stored."""
        if part in self._failures and time.monotonic() < self._failures[part][0] + RETRY_SECONDS:
            return False
        try:
            if part in self._failures:
                self._poll()
                self.state.apply()
            more = bool(work())
        except MorelikeError as error:
            if self._failures.get(part, (0, ""))[1] != str(error):
                log.warning("Project %s, %s: %s", self.state.project.id, part, error)
            self._failures[part] = time.monotonic(), str(error)
            return False
        self._failures.pop(part, None)
        return more

    def _publish_pages(self) -> bool:
        state = self.state
        if not (state.companion and self._companion):
            return False
        more = self._pages.publish(state.companion, self._team.expected(), self._team.members())
        self._companion = post_notice(self._studio, self._companion, self._pages.notice(), self._console)
        return more

    def _write_labels(self) -> None:
        try:
            if not self._write_back.until_due():
                self._write_back.write(people_are_busy=self._team.quiet_seconds() < BUSY_SECONDS)
        finally:
            self._write_back.save()

    def _embed_new_texts(self) -> None:
        asked_at = self.state.pool.embedded[1], self.state.settings.strategy
        done, total = self.state.pool.embedded
        if (
            self.state.settings.strategy == "auto"
            and not self._embedder.working
            and (asked_at != self._embedding_asked_at or (done < total and not self._embedder.problem))
        ):
            self._embedding_asked_at = asked_at
            self._embedder.catch_up()

    def _use_new_vectors(self) -> None:
        done = self.state.pool.embedded[0]
        waited = time.monotonic() > self._vectors_used_at + NEW_VECTORS_SECONDS
        if done != self._vectors_used and (waited or not self._embedder.working):
            self._vectors_used, self._vectors_used_at = done, time.monotonic()
            if self.state.settings.strategy == "auto":
                self.state.refresh()

    def _show_loading(self, done: int, total: int) -> None:
        self.report = self.report.model_copy(update={"activity": f"Reading tasks: {done:,} of {total:,}"})

    def _update_report(self) -> None:
        state, (done, total) = self.state, self.state.pool.embedded
        self._attempt("figures", self._classes.renew)  # they need the search server, which may be down
        problems: list[str | None] = [message for _, message in self._failures.values()]
        problems += [self._stream.problem, self._embedder.problem, self._cache.problem, *state.book.unreadable.values()]
        problems += text_problems(state)
        if not state.plans:
            problems.append("Every class is a catch-all. Add a class, or mark one as no catch-all in the settings.")
        if state.settings.companion and not self._companion:
            journal = journal_of(self._records, state.project.id)
            problems.append(lost_companion_message(state.project.id, state.settings, journal))
        embedding = self._embedder.working or done != self._vectors_used
        if not self.report.ready:
            log.info("Project %s is ready, with %s tasks", state.project.id, len(state.source.tasks))
        if self.report.activity and not embedding and done == total > 0:
            log.info("Project %s has all its vectors", state.project.id)
        self.report = Report(
            ready=True,
            activity=f"Embedding texts: {done:,} of {total:,}" if embedding else "",
            problems=tuple(dict.fromkeys(filter(None, problems))),
            notes=tuple(remarks(state, len(self._write_back.unwritten))),
            tasks=len(state.source.tasks),
            answers=state.annotation_count(),
            queued=len(state.pushed),
            open_pages=len(state.book.open),
            backlog=self._write_back.backlog,
            classes=self._classes.latest,
        )
        self._reported_at = time.monotonic()
