"""morelike demo"""

from __future__ import annotations

import logging
import signal
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from morelike.cli.attach import strategy_flag
from morelike.cli.connection import encoder_flag
from morelike.cli.serve import start_logging
from morelike.cli.terminal import say
from morelike.errors import MorelikeError

if TYPE_CHECKING:
    from morelike.studio.engine import Engine
    from morelike.studio.local import LocalStudio
    from morelike.studio.workspace import Workspace


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8080, show_default=True, help="Label Studio's port.")
@click.option("--stream", is_flag=True, help="Label one task at a time, in place of pages of ten.")
@strategy_flag
@encoder_flag
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the demo's answers in this folder. [default: a temporary one]",
)
def demo(port: int, stream: bool, strategy: str | None, encoder: str, data_dir: Path | None) -> None:
    """Start a local Label Studio and the backend on a model-written sample, until Ctrl+C."""
    from morelike.studio.attaching import check_strategy
    from morelike.studio.local import LocalStudio, free_port
    from morelike.studio.workspace import Workspace

    check_strategy(strategy)
    free_port(port)
    start_logging(logging.WARNING)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="morelike-demo-")))
        local = LocalStudio(folder / "label-studio", port, environment={"DISABLE_SIGNUP_WITHOUT_LINK": "true"})
        stack.callback(local.stop)
        say("Starting Label Studio. Setting up its database takes up to a minute.")
        local.launch()
        workspace, strategy = Workspace(folder / "morelike", encoder), strategy or "auto"
        if strategy == "auto" and workspace.has_encoder:
            _fetch_encoder(encoder)
        local.wait_until_ready()
        _run(stack, local, workspace, stream, strategy)
    say("Stopped.")


def _fetch_encoder(encoder: str) -> None:
    from morelike.cli.sample import read_sample
    from morelike.search.encoders import Encoder, choose_encoder

    with suppress(MorelikeError):  # the backend tries again, and says what to do
        Encoder(choose_encoder(encoder, [text for text, _ in read_sample()]))


def _run(stack: ExitStack, local: LocalStudio, workspace: Workspace, stream: bool, strategy: str) -> None:
    from morelike.cli.sample import load_sample
    from morelike.server.backend import Backend
    from morelike.studio.api import Studio

    studio = Studio(local.url, local.token)
    project, settings = load_sample(studio, stream=stream, strategy=strategy)
    backend = stack.enter_context(Backend(studio, workspace, port=0))
    _wait_for_first_page(backend.engine, project.id)
    say("", "The demo is ready. Its sample is model-written.", "")
    say(
        f"  Label:     {studio.link(project.id if stream else settings.companion or 0)}   (press Label All Tasks)",
        f"  Email:     {local.email}",
        f"  Password:  {local.password}",
        f"  Console:   {backend.console.login_link(project.id)}   (logs in once)",
        "",
        f"For other commands: export LABEL_STUDIO_URL={local.url} LABEL_STUDIO_API_KEY={local.token}",
        f"Then, for example:  {Path(sys.argv[0]).resolve()} status",
        "Ctrl+C stops both.",
    )
    while local.is_running:
        time.sleep(0.5)
    raise MorelikeError("Label Studio has stopped.")


def _wait_for_first_page(engine: Engine, project_id: int) -> None:
    while not ((worker := engine.workers.get(project_id)) and (worker.report.ready or worker.report.problems)):
        time.sleep(0.1)
