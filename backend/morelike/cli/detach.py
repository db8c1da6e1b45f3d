"""morelike detach"""

import click

from morelike.cli.connection import open_project, url_flag
from morelike.cli.progress import progress_bar
from morelike.cli.terminal import say


@click.command()
@click.argument("project")
@url_flag
@click.option("--purge", is_flag=True, help="Also delete our predictions. No one should be labelling.")
@click.option("--undo", is_flag=True, help="Also delete the annotations that morelike wrote and no one has edited.")
def detach(project: str, url: str | None, purge: bool, undo: bool) -> None:
    """Stop working on PROJECT (its id or title), and put its settings back. Every answer is kept."""
    from morelike.studio import detaching

    studio, records, found = open_project(url, project)
    say(f"Detaching project {found.id} {found.title!r}; a running backend finishes its step first.")
    with progress_bar("Tidying") as progress:
        done = detaching.detach(studio, records, found, purge=purge, undo=undo, progress=progress)
    say(f"Detached. The project has {done.project.sampling}, and the model version {done.project.model_version!r}.")
    if purge:
        say(f"Deleted {done.predictions:,} of our predictions.")
    elif done.predictions:
        say(
            f"Left {done.predictions:,} predictions. They order nothing now, but record what the stream asked. "
            f"To delete them, when no one is labelling: morelike detach {found.id} --purge"
        )
    if done.annotations_kept:
        say(f"Kept {done.annotations_kept:,} annotations whose pages were deleted, since nothing else has them.")
    if undo:
        say(f"Deleted {done.annotations_removed:,} annotations that morelike wrote. The pages keep their answers.")
    elif done.unwritten:
        say(f"{done.unwritten:,} labels from pages are not in the project. `morelike export` has them.")
