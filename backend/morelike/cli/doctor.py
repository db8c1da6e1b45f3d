"""morelike doctor"""

import click

from morelike.cli.connection import connect, url_flag
from morelike.cli.terminal import say
from morelike.errors import MorelikeError


@click.command()
@click.argument("project", required=False)
@url_flag
def doctor(project: str | None, url: str | None) -> None:
    """Check the connection and PROJECT (its id or title), or every attached project, and name each fix."""
    from morelike.studio.api import TokenError
    from morelike.studio.checks import check_project
    from morelike.studio.projects import named_or_recorded
    from morelike.studio.records import Records

    try:
        studio = connect(url)
        owner = studio.me["email"]
    except MorelikeError as error:
        _show("token" if isinstance(error, TokenError) else "address", False, str(error))
        raise SystemExit(1) from error
    _show("address", True, f"Label Studio answers at {studio.url}.")
    _show("token", True, f"It belongs to {owner}.")
    records = Records(studio)
    records.read()
    healthy = True
    for each in named_or_recorded(studio, project, records.attached()):
        say("", f"Project {each.id} {each.title!r}")
        for check in check_project(studio, records, each):
            _show(*check)
            healthy &= check.passed
    if not healthy:
        raise SystemExit(1)


def _show(subject: str, passed: bool, message: str) -> None:
    click.secho("ok  " if passed else "FAIL", fg="green" if passed else "red", nl=False)
    say(f"  {subject:9} {message}")
