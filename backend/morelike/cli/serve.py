"""morelike serve"""

from __future__ import annotations

import logging
import signal
import threading
from typing import TYPE_CHECKING

import click

from morelike.cli.connection import connect, url_flag, workspace_flags
from morelike.cli.terminal import printable

if TYPE_CHECKING:
    from morelike.studio.workspace import Workspace

# Logged and not printed, so that a full disk under the log does not stop the backend.
log = logging.getLogger(__name__)


@click.command()
@url_flag
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=9090, show_default=True, help="The port to listen on.")
@workspace_flags
@click.option(
    "--public-url", envvar="MORELIKE_PUBLIC_URL", show_envvar=True, help="The console's address, as a browser has it."
)
@click.option(
    "--studio-public-url",
    envvar="MORELIKE_STUDIO_PUBLIC_URL",
    show_envvar=True,
    help="Label Studio's address for the console's links, where it differs from --url.",
)
@click.option(
    "--manager",
    "managers",
    multiple=True,
    metavar="EMAIL",
    envvar="MORELIKE_MANAGERS",
    show_envvar=True,
    help="Someone who may make changes in the console; repeat for more. [default: the token's owner]",
)
def serve(
    url: str | None,
    host: str,
    port: int,
    workspace: Workspace,
    public_url: str | None,
    studio_public_url: str | None,
    managers: tuple[str, ...],
) -> None:
    """Run the backend for every attached project, and the manager's console."""
    from morelike.server.backend import Backend
    from morelike.studio.api import StudioError, TokenError

    start_logging()
    studio = connect(url)
    try:
        log.info("Connected to Label Studio at %s as %s.", studio.url, studio.me["email"])
    except TokenError:
        raise
    except StudioError as error:
        log.warning("%s morelike keeps trying.", error)
    stopped = stop_event()
    with Backend(
        studio,
        workspace,
        host=host,
        port=port,
        public_url=public_url,
        studio_public_url=studio_public_url,
        managers=managers,
    ) as backend:
        log.info("morelike is at %s. Ctrl+C stops it.", backend.url)
        stopped.wait()
        log.info("Stopping: the projects get their own order of tasks back.")


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def start_logging(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("morelike").setLevel(level)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def stop_event() -> threading.Event:
    """Set by Ctrl+C, or by the signal that a service manager sends."""
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    return stopped
