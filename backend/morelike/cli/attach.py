"""morelike attach"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from morelike.cli.connection import open_project, url_flag
from morelike.cli.terminal import say
from morelike.errors import InputError
from morelike.expansion.options import GOALS, STRATEGIES

if TYPE_CHECKING:
    from morelike.studio.api import Studio
    from morelike.studio.attaching import Request
    from morelike.studio.projects import Project
    from morelike.studio.records import Records

strategy_flag = click.option("--strategy", type=click.Choice(STRATEGIES), help="How to rank. [default: auto]")


@click.command()
@click.argument("project")
@url_flag
@click.option("--stream/--no-stream", default=None, help="Order the project's own tasks. [default, with no other mode]")
@click.option("--pages/--no-pages", default=None, help="Ask about ten texts at a time, in a companion project.")
@strategy_flag
@click.option("--goal", type=click.Choice(GOALS), help="Collect examples, or teach a classifier. [default: recall]")
@click.option("--page-size", type=int, help="Texts on a page, 1 to 10. [default: 10]")
@click.option("--patience", type=int, help="Misses in a row that end a class. [default: the strategy's own rule]")
@click.option("--control", help="The Choices or Taxonomy control with the classes, where the config has several.")
@click.option("--catch-all", multiple=True, metavar="CLASS", help="A choice that means none of the classes.")
@click.option("--preselect/--no-preselect", default=None, help="In the stream, pre-select the guess.")
@click.option("--write-back/--no-write-back", default=None, help="Write labels from pages into the project.")
@click.option("--replace-model", is_flag=True, help="Let the stream displace another model's predictions.")
@click.option("--pool-index", metavar="NAME", help="Take the texts from this index of the search server, read-only.")
@click.option("--text-field", metavar="FIELD", help="The field of --pool-index that holds the text.")
@click.option(
    "--settings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A YAML or JSON file of settings. Flags override it.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
def attach(
    project: str,
    url: str | None,
    stream: bool | None,
    pages: bool | None,
    catch_all: tuple[str, ...],
    replace_model: bool,
    pool_index: str | None,
    text_field: str | None,
    settings: Path | None,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Let morelike choose what is labelled next in PROJECT (its id or title).

    Run it again to change settings; those that it does not name stay as they are.
    """
    from morelike.studio.attaching import Request

    preferences = _read_settings(settings) if settings else {}
    preferences |= {name: value for name, value in flags.items() if value is not None}
    for label in catch_all:
        preferences.setdefault("classes", {}).setdefault(label, {})["catch_all"] = True
    request = Request(stream, pages, preferences, replace_model, pool_index=pool_index, text_field=text_field)
    attach_project(*open_project(url, project), request, dry_run=dry_run)


def attach_project(
    studio: Studio, records: Records, project: Project, request: Request, *, dry_run: bool = False
) -> None:
    """Attach, and tell the user what that changes and what to do next."""
    from morelike.studio import attaching

    plan = attaching.plan_attachment(studio, records, project, request)
    say(f"Project {project.id} {project.title!r}", *(f"  {note}" for note in plan.notes), "")
    say("morelike would:" if dry_run else "morelike will:", *(f"  - {change}" for change in plan.changes), "")
    if dry_run:
        say("Nothing was changed.")
        return
    settings = attaching.attach(studio, records, plan)
    places = [project.id] * settings.stream + [settings.companion or 0] * settings.pages
    say(f"Attached. Annotators press Label All Tasks at {' or '.join(map(studio.link, places))}")
    say(f"The work is done by `morelike serve`. To put everything back: morelike detach {project.id}")


def _read_settings(path: Path) -> dict[str, Any]:
    import yaml

    from morelike.studio.settings import read_preferences

    try:
        content = path.read_bytes()
        # YAML is read as text, so that classes such as "no" or "007" keep their names; the fields convert the values.
        values = json.loads(content) if path.suffix.lower() == ".json" else yaml.load(content, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML or JSON in UTF-8: {error}") from error
    return read_preferences(_without_nulls(values or {}), str(path))


def _without_nulls(values: Any) -> Any:
    """Only an entry can be null; in a list of seeds, "null" is a text."""
    if isinstance(values, dict):
        return {name: _without_nulls(value) for name, value in values.items()}
    return None if values in ("null", "~") else values
