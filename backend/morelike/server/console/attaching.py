"""Attaching a project, changing its modes, and detaching it."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from morelike.errors import InputError
from morelike.server.console.forms import done, errors_shown, typed
from morelike.server.console.project import PROJECT_PATH, find_project
from morelike.server.console.site import site
from morelike.studio.attaching import Request, attach, plan_attachment
from morelike.studio.detaching import detach
from morelike.studio.managing_config import class_controls
from morelike.studio.settings import Settings
from morelike.studio.tasks import MODEL_VERSION

routes = Blueprint("attaching", __name__, url_prefix=PROJECT_PATH)

MODES = {"pages": (False, True), "stream": (True, False), "both": (True, True)}


@routes.route("/attach", methods=["GET", "POST"])
def form(project_id: int) -> ResponseReturnValue:
    engine, project, plan = site.engine, find_project(project_id), None
    if request.method == "POST":
        with errors_shown():
            plan = plan_attachment(engine.studio, engine.records, project, _request())
            if "confirmed" in request.form:
                attach(engine.studio, engine.records, plan)
                engine.wake()
                return done("Attached.", url_for("overview.project"))
    settings = engine.records.get(Settings, project_id) or Settings()
    return render_template(
        "attach.html",
        project=project,
        settings=settings,
        mode=next((name for name, mode in MODES.items() if mode == (settings.stream, settings.pages)), "pages"),
        controls=class_controls(project.label_config),
        other_model="" if project.model_version == MODEL_VERSION else project.model_version,
        plan=plan,
    )


@routes.post("/detach")
def leave(project_id: int) -> ResponseReturnValue:
    engine = site.engine
    result = detach(engine.studio, engine.records, find_project(project_id), on_saved=engine.wake)
    unwritten = f" {result.unwritten:,} confirmed labels are on its pages only." if result.unwritten else ""
    return done(f"Detached. Every answer and setting is kept.{unwritten}", url_for("overview.projects"))


def _request() -> Request:
    if typed("mode") not in MODES:
        raise InputError("Choose how the annotators are to work: in pages, in the stream, or both.")
    preferences = {"preselect": "preselect" in request.form} | (
        {"control": typed("control")} if typed("control") else {}
    )
    return Request(*MODES[typed("mode")], preferences, replace_model="replace_model" in request.form)
