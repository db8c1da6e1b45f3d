"""The companion project, which holds a source project's pages."""

import html

from morelike.studio.api import Studio
from morelike.studio.projects import TITLE_LENGTH, Project, change_project, create_project, project_titles, read_project
from morelike.studio.settings import Settings
from morelike.studio.templates import read_template

SUFFIX = " · pages"
NOTICES = {
    "going": "Press Label All Tasks, and tick the texts that belong to the class.",
    "done": "Every class is done. Thank you! A manager can reopen a class in the console.",
    "resting": "No class is open: each is done or paused. A manager can resume one in the console.",
    "stopped": "morelike makes no more pages here. The answers are kept.",
}


def companion_title(source: Project) -> str:
    return source.title[: TITLE_LENGTH[-1] - len(SUFFIX)] + SUFFIX


def find_companion(studio: Studio, source: Project) -> int | None:
    """By the mark in its config, so that the pages are found again after the settings were lost.

    The newest counts: when its SQLite is locked, Label Studio repeats a creation and leaves an empty twin before it.
    """
    newest_first = reversed(project_titles(studio).items())
    titled = (read_project(studio, id_) for id_, title in newest_first if title.endswith(SUFFIX))
    return next((project.id for project in titled if project and _mark(source) in project.label_config), None)


def _mark(source: Project) -> str:
    return f"<!-- morelike: the pages of project {source.id} -->"


def create_companion(studio: Studio, source: Project) -> Project:
    return create_project(
        studio,
        companion_title(source),
        read_template("page.xml").replace("<Style>", f"{_mark(source)}\n  <Style>"),
        description=NOTICES["going"],
        skip_queue="IGNORE_SKIPPED",
        show_collab_predictions=False,
    )


def with_companion(studio: Studio, source: Project, settings: Settings) -> Settings:
    """Finds the companion, or else makes it. Call within a change of the settings, so that two calls make one."""
    if settings.companion is not None and read_project(studio, settings.companion):
        return settings
    return settings.updated({"companion": find_companion(studio, source) or create_companion(studio, source).id})


def post_notice(studio: Studio, companion: Project, notice: str, console: str | None) -> Project:
    """Say how things stand on the project's card and in its instructions."""
    link = f'<p><a href="{html.escape(console)}" target="_blank">Open the manager\'s console</a></p>' if console else ""
    instructions = f"<p><b>{NOTICES[notice]}</b></p>{read_template('page_instructions.html')}{link}"
    if companion.description == NOTICES[notice] and html.escape(console or "") in companion.expert_instruction:
        return companion
    return change_project(
        studio,
        companion.id,
        description=NOTICES[notice],
        expert_instruction=instructions,
        show_instruction=notice != "going",
    )
