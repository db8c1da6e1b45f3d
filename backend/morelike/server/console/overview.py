"""The list of projects, and one project's overview: are we done?"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from morelike.errors import MorelikeError
from morelike.server.console.layout import counted
from morelike.server.console.project import PROJECT_PATH, view_of
from morelike.server.console.site import site
from morelike.studio.journal import ClassReport, Report
from morelike.studio.projects import project_titles
from morelike.studio.records import TITLE
from morelike.studio.settings import Settings

routes = Blueprint("overview", __name__)

STOPPED = ("done", "exhausted", "finished")
SHORT_OF = 0.8  # a stopped class whose recall is likely below this, or below its target, is pointed out


@routes.app_template_global()
def estimate_of(entry: ClassReport) -> tuple[float, float] | None:
    """An interval from nothing to everything, or for a class that was never asked about, says nothing."""
    return entry.recall if entry.asked and entry.recall != (0, 1) else None


ORDERS: dict[str, Callable[[ClassReport], Any]] = {
    "state": lambda entry: (entry.state in STOPPED, entry.state),
    "found": lambda entry: -entry.found,
    "asked": lambda entry: -entry.asked,
    "yield": lambda entry: -(entry.recent_yield if entry.recent_yield is not None else -1),
    "recall": lambda entry: estimate_of(entry) or (2, 2),
}


@dataclass(frozen=True)
class Summary:
    """`recall` is the interval of the median class, among the `estimated` ones that have an estimate."""

    headline: str
    stopped: int
    paused: int
    open: int
    found: int
    recall: tuple[float, float] | None
    estimated: int

    @property
    def total(self) -> int:
        return self.stopped + self.paused + self.open


def summarize(classes: Sequence[ClassReport]) -> Summary:
    states = Counter(entry.state for entry in classes)
    stopped, all_classes = sum(states[state] for state in STOPPED), counted(len(classes), "class", "classes")
    if states["open"]:
        headline = f"Not yet: {states['open']:,} of {all_classes} {'is' if states['open'] == 1 else 'are'} still open."
    elif states["paused"]:
        headline = f"On hold: no class is open, but {counted(states['paused'], 'is', 'are')} paused."
    else:
        headline = "Yes: every class has stopped." if classes else "There is no class to find."
    estimates = list(filter(None, map(estimate_of, classes)))
    recall = (median(low for low, _ in estimates), median(high for _, high in estimates)) if estimates else None
    found = sum(each.found for each in classes)
    return Summary(headline, stopped, states["paused"], states["open"], found, recall, len(estimates))


def stopped_short(classes: Sequence[ClassReport], settings: Settings) -> list[str]:
    return [
        entry.label
        for entry in classes
        if entry.state == "done"
        and not settings.of(entry.label).target_count
        and (estimate := estimate_of(entry))
        and sum(estimate) / 2 < (settings.of(entry.label).target_recall or SHORT_OF)
    ]


@routes.get("/")
def projects() -> ResponseReturnValue:
    engine, problem = site.engine, site.engine.problem
    attached = engine.records.attached()
    try:
        titles = project_titles(engine.studio)
    except MorelikeError as error:
        titles = {id_: worker.state.project.title for id_, worker in list(engine.workers.items()) if worker.state}
        problem = str(error)
    reports = {id_: _report_of(id_) for id_ in attached if id_ in titles}
    companions = set(map(_companion_of, engine.records.projects()))
    others = [id_ for id_, title in titles.items() if id_ not in reports and id_ not in companions and title != TITLE]
    return render_template(
        "projects.html", titles=titles, reports=reports, others=others[::-1], summarize=summarize, problem=problem
    )


@routes.get(PROJECT_PATH)
def project(project_id: int) -> ResponseReturnValue:
    view = view_of(project_id)
    classes = sorted(view.report.classes, key=lambda entry: view.title_of(entry.label).casefold())
    order = request.args.get("order", "")
    return render_template(
        "overview.html",
        view=view,
        summary=summarize(classes),
        short=stopped_short(classes, view.settings),
        classes=sorted(classes, key=ORDERS[order]) if order in ORDERS else classes,
        order=order if order in ORDERS else "name",
        idle=[label for label in view.labels if view.idle_reason(label)],
        problems=list(dict.fromkeys(filter(None, [site.engine.problem, *view.report.problems]))),
    )


def _report_of(project_id: int) -> Report:
    worker, lease = site.engine.workers.get(project_id), site.engine.records.lease(project_id)
    return worker.report if worker else lease.report if lease else Report()


def _companion_of(project_id: int) -> int | None:
    try:
        return (site.engine.records.get(Settings, project_id) or Settings()).companion
    except MorelikeError:
        return None  # its own page says what is wrong
