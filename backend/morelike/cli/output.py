"""Files that commands write: checked before the work starts, and never left half written."""

import os
import shutil
import sys
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import click

from morelike.cli.terminal import printable
from morelike.errors import InputError, MorelikeError

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

force_flag = click.option("--force", is_flag=True, help="Replace files that exist.")


def check_outputs(*paths: Path, force: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Not even `force` replaces one of the `inputs`."""
    if len(set(paths)) < len(paths):
        raise InputError(f"Two outputs would both be {paths[0]}. Give the name another ending.")
    for path, source in product(paths, filter(None, inputs)):
        if path.exists() and path.samefile(source):
            raise InputError(f"{path} is an input, and would be replaced. Choose another name with --output.")
    for path in paths:
        if path.exists() and not force:
            raise InputError(f"{path} exists. Choose another name with --output, or add --force to replace it.")
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent} to write {path.name} in.")


def write_output(path: Path | None, content: bytes) -> None:
    """None and "-" stand for standard output, which gets the exact bytes unless it is a terminal."""
    if path is None or path == Path("-"):
        click.echo(printable(content.decode(errors="replace")) if sys.stdout.isatty() else content, nl=False)
    elif path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(content)
    else:
        _replace(path.resolve(), content)


def _replace(path: Path, content: bytes) -> None:
    """Click's atomic files take the old one's place even after a failed write."""
    partial = path.with_name(f".morelike-{os.getpid()}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(content)
        partial.replace(path)
    except OSError as error:
        raise MorelikeError(f"{path} could not be written ({error.strerror}), and was left as it was.") from error
    finally:
        partial.unlink(missing_ok=True)
