"""morelike export"""

from __future__ import annotations

import io
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from morelike.cli.connection import open_project, url_flag, workspace_flags
from morelike.cli.output import OUTPUT_FILE, check_outputs, force_flag, write_output
from morelike.cli.progress import progress_bar
from morelike.cli.terminal import say
from morelike.files.export import FORMATS, format_of, write_export

if TYPE_CHECKING:
    from morelike.studio.workspace import Workspace


@click.command()
@click.argument("project")
@click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    help="The file to write. [default: standard output]",
)
@click.option("--format", "format_", type=click.Choice(list(FORMATS)), help="[default: by the file's name, or csv]")
@click.option("--guesses", is_flag=True, help="Add the label model's guesses, marked as such, with their probability.")
@click.option("--rejections", is_flag=True, help="Add the texts that were rejected for a class.")
@force_flag
@url_flag
@workspace_flags
def export(
    project: str,
    output: Path | None,
    format_: str | None,
    guesses: bool,
    rejections: bool,
    force: bool,
    url: str | None,
    workspace: Workspace,
) -> None:
    """Write the labels of PROJECT (its id or title), each with its origin. The backend need not be running."""
    from morelike.studio.labels import export_rows

    format_ = format_ or (format_of(output) if output else "csv")
    if output:
        check_outputs(output, force=force)
    with progress_bar("Reading tasks") as progress:
        state = workspace.read_state(*open_project(url, project), progress)
    if guesses and state.settings.strategy == "auto":
        with progress_bar("Embedding") as progress:
            state.pool.embed(progress)
        state.refresh()
    rows = export_rows(state, guesses=guesses, rejections=rejections)
    content = io.BytesIO()
    write_export(rows, content, format_)
    write_output(output, content.getvalue())
    counts = ", ".join(f"{count:,} {origin}" for origin, count in Counter(row.origin for row in rows).items())
    say(f"Wrote {len(rows):,} rows{counts and f' ({counts})'} to {output or 'standard output'}.", err=True)
