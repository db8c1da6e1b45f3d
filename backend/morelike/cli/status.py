"""morelike status"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import click

from morelike.cli.connection import connect, url_flag
from morelike.cli.output import write_output
from morelike.cli.terminal import say

if TYPE_CHECKING:
    from morelike.studio.journal import ClassReport
    from morelike.studio.status import Status


@click.command()
@click.argument("project", required=False)
@url_flag
@click.option("--json", "as_json", is_flag=True, help="Print a list with one object for each project.")
def status(project: str | None, url: str | None, as_json: bool) -> None:
    """Show how PROJECT (its id or title) stands, or every project that has been attached."""
    from morelike.studio.projects import named_or_recorded
    from morelike.studio.records import Records
    from morelike.studio.status import read_status

    studio = connect(url)
    records = Records(studio)
    records.read()
    statuses = [read_status(studio, records, each) for each in named_or_recorded(studio, project, records.projects())]
    if as_json:
        write_output(None, f"{json.dumps(list(map(_as_json, statuses)), indent=2, ensure_ascii=False)}\n".encode())
    else:
        lines = [line for each in statuses for line in ("", *_as_lines(each))]
        say(*lines[1:] or ["No project is attached. Run: morelike attach PROJECT"])


def _modes(status: Status) -> list[str]:
    return [mode for mode in ("stream", "pages") if status.settings.attached and getattr(status.settings, mode)]


def _as_json(status: Status) -> dict[str, Any]:
    return {
        "project": status.project.id,
        "title": status.project.title,
        "attached": status.settings.attached,
        "modes": _modes(status),
        "strategy": status.settings.strategy,
        "companion": status.settings.companion,
        "backend": status.backend and str(status.backend),
        "report_age": status.report_age,
        **(status.report.model_dump() if status.report else {}),
        "problems": status.problems,
    }


def _as_lines(status: Status) -> list[str]:
    settings, report = status.settings, status.report
    standing = f"{' and '.join(_modes(status))}, strategy {settings.strategy}" if settings.attached else "not attached"
    lines = [f"Project {status.project.id} {status.project.title!r}: {standing}"]
    if status.backend and report:
        lines.append(f"Backend: running on {status.backend}. {report.activity}".rstrip())
    elif settings.attached:
        lines.append("Backend: not running")
    if report and report.ready:
        counts = [f"{report.tasks:,} tasks", f"{report.answers:,} annotations read"]
        counts += [f"{report.queued:,} tasks ranked ahead"] * settings.stream
        counts += [f"{report.open_pages} pages open", f"write-back backlog {report.backlog:,}"] * settings.pages
        lines.append(f"As of {status.report_age:,.0f} s ago: {', '.join(counts)}")
        rows = [("Class", "State", "Seeds", "Found", "Rejected", "Recent yield", "Recall"), *map(_row, report.classes)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        lines += [f"Note: {note}" for note in report.notes]
    return lines + [f"Problem: {problem}" for problem in status.problems]


def _row(each: ClassReport) -> tuple[str, ...]:
    recent = "-" if each.recent_yield is None else f"{each.recent_yield:.0%}"
    recall = "-" if each.recall is None or not each.asked else f"{each.recall[0]:.0%} to {each.recall[1]:.0%}"
    return each.label, each.state, f"{each.seeds:,}", f"{each.found:,}", f"{each.rejected:,}", recent, recall
