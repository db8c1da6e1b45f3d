"""How an attached project stands, read from Label Studio alone, so that it works without the backend."""

from dataclasses import dataclass

from morelike.errors import MorelikeError
from morelike.studio.api import Studio
from morelike.studio.journal import Journal, Place, Report
from morelike.studio.projects import Project, read_project
from morelike.studio.records import Records
from morelike.studio.remedies import apply_modes
from morelike.studio.settings import Settings
from morelike.studio.steering import journal_of, obstacle


@dataclass(frozen=True)
class Status:
    """`backend` is None unless one is serving the project. `report` is the last one made, `report_age` seconds ago."""

    project: Project
    settings: Settings
    backend: Place | None
    report: Report | None
    report_age: float | None
    problems: list[str]


def read_status(studio: Studio, records: Records, project: Project) -> Status:
    lease = records.lease(project.id)
    backend = lease.place if lease and lease.is_held(studio.now()) else None
    problems = list(lease.report.problems) if lease and backend else []
    settings = Settings()
    try:
        settings = records.get(Settings, project.id) or settings
        problems += _problems(studio, project, settings, journal_of(records, project.id))
    except MorelikeError as error:
        problems.append(str(error))
    if settings.attached and not backend:
        problems.append("No backend is serving this project, so nothing new is ranked. Start one: morelike serve")
    age = max((studio.now() - lease.renewed_at).total_seconds(), 0) if lease else None
    return Status(project, settings, backend, lease.report if lease else None, age, list(dict.fromkeys(problems)))


def lost_companion_message(project_id: int, settings: Settings, journal: Journal) -> str:
    return (
        f"The companion project {settings.companion} was deleted. Lost with it: the rejections on "
        f"{journal.page_answers:,} answered pages, and {journal.unwritten:,} confirmed labels that were not written "
        f"back. Those written back remain and still count. For new pages, {apply_modes(project_id, '--pages')}"
    )


def _problems(studio: Studio, project: Project, settings: Settings, journal: Journal) -> list[str]:
    problems = []
    if settings.companion and read_project(studio, settings.companion) is None:
        problems.append(lost_companion_message(project.id, settings, journal))
    if settings.attached and settings.stream and (reason := obstacle(project, settings, journal)):
        problems.append(reason)
    return problems
