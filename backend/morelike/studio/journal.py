"""What the backend records about a project: its own changes, its lease, and its latest report."""

import errno
import socket
from datetime import datetime
from typing import Annotated, ClassVar

from pydantic import AwareDatetime, Field

from morelike.studio.settings import Record

LEASE_SECONDS = 45


class Sampling(Record):
    """The three project values that decide the order of tasks."""

    sampling: str
    model_version: str
    show_collab_predictions: bool


class Journal(Record):
    """What must be known to undo our changes, and to respect those of people.

    `restore` is saved before the stream changes the project, and `steering` (the attachment) once it has.
    `written` holds, for each page, one bit for each text whose label has been written back.
    `carriers` holds, by page and position, the task with that label, where it is not the one on the page.
    `page_answers` and `unwritten` are kept to say what was lost if the companion project is deleted.
    """

    restore: Sampling | None = None
    steering: int | None = None
    written: dict[int, int] = Field(default_factory=dict)
    carriers: dict[int, dict[int, int | None]] = Field(default_factory=dict)
    page_answers: int = 0
    unwritten: int = 0

    NEWEST_FORMAT: ClassVar[int] = 2  # which adds `carriers`

    @property
    def format(self) -> int:
        return self.NEWEST_FORMAT if self.carriers else super().format


class ClassReport(Record):
    label: str
    state: str
    found: int
    seeds: int
    rejected: int
    asked: int
    recent_yield: float | None
    recall: tuple[float, float] | None
    disputes: int


class Report(Record):
    """`problems` need someone to act; `notes` do not. `activity` is the long work under way, if any."""

    ready: bool = False
    activity: str = "Starting"
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    tasks: int = 0
    answers: int = 0
    queued: int = 0
    open_pages: int = 0
    backlog: int = 0
    classes: tuple[ClassReport, ...] = ()


class Place(Record):
    """Where a backend runs. `port` is None where another server hosts it."""

    machine: str
    host: str
    port: Annotated[int, Field(ge=1, le=65535)] | None = None

    def __str__(self) -> str:
        return f"{self.machine} ({self.host}:{self.port})" if self.port else f"{self.machine} ({self.host})"

    def is_vacated(self) -> bool:
        """Whether it is on this machine and its port is closed, so that no one need wait for the lease to lapse."""
        if self.machine != socket.gethostname() or self.host not in ("127.0.0.1", "0.0.0.0") or not self.port:
            return False
        with socket.socket() as probe:
            probe.settimeout(1)
            return probe.connect_ex(("127.0.0.1", self.port)) == errno.ECONNREFUSED


class Lease(Record):
    """Keeps a second backend off. `holder` is None once it has let go."""

    holder: str | None
    place: Place
    renewed_at: AwareDatetime
    report: Report = Report()

    def is_held(self, now: datetime) -> bool:
        fresh = abs((now - self.renewed_at).total_seconds()) < LEASE_SECONDS
        return self.holder is not None and fresh and not self.place.is_vacated()
