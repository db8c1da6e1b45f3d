"""The entry point: gathers the commands, and turns morelike's errors into plain messages."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from morelike.cli.terminal import printable
from morelike.errors import MorelikeError

# Each command is the function of its own name in the module of that name.
COMMANDS = ("demo", "serve", "init", "attach", "detach", "status", "doctor", "export", "train", "predict", "simulate")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"morelike.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (MorelikeError, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="morelike")
def main() -> None:
    """Grow a few examples of each text class into all of them, in Label Studio."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack a text's letters
