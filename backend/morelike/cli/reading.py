"""The flags that settle what a file leaves open, shared by every command that reads one."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from morelike.cli.terminal import say
from morelike.files.options import READ_FORMATS, ReadOptions

if TYPE_CHECKING:
    from morelike.files.reading import Labels
    from morelike.files.table import Table

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value in ("tab", r"\t"):
        return "\t"
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character, such as ';', or the word tab")
    return value


_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "text_column": ("text-column", {"metavar": "NAME", "help": "The column that holds the texts"}),
    "label_column": ("label-column", {"metavar": "NAME", "help": "The column that holds the labels"}),
    "label_separator": ("label-separator", {"metavar": "TEXT", "help": "What parts several labels in one cell"}),
    "file_format": ("format", {"type": click.Choice(READ_FORMATS), "help": "The format, if the name does not tell"}),
    "encoding": ("encoding", {"metavar": "NAME", "help": "The encoding, if it is not UTF-8"}),
    "separator": ("separator", {"metavar": "CHAR", "callback": _separator, "help": "What parts the cells of a row"}),
    "sheet": ("sheet", {"metavar": "NAME", "help": "The sheet of a workbook"}),
    "header_row": ("header-row", {"type": click.IntRange(0), "metavar": "N", "help": "The header's row; 0 for none"}),
}


def reading_flags(argument: str = "reading", *, of: str = "", labels: bool = True) -> Callable[[Any], Any]:
    """Add the flags, and pass them to the command as one ReadOptions. Those `of` a second file start with its name."""
    prefix = f"{of}-" if of else ""
    fields = [field for field in _FLAGS if labels or not field.startswith("label")]

    def decorate(command: Callable[..., Any]) -> Any:
        @wraps(command)
        def gathered(**values: Any) -> Any:
            chosen = {field: values.pop(f"{argument}_{field}") for field in fields}
            return command(**values, **{argument: ReadOptions(**chosen, flag_prefix=prefix)})

        for field in reversed(fields):
            flag, settings = _FLAGS[field]
            explained: dict[str, Any] = settings | {
                "help": f"As --{flag}, for --{of}." if of else f"{settings['help']}."
            }
            click.option(f"--{prefix}{flag}", f"{argument}_{field}", **explained)(gathered)
        return gathered

    return decorate


def read_file(path: Path, options: ReadOptions, labels: "Labels") -> "Table":
    """Read the file, and tell the user what was skipped or merged."""
    from morelike.files.reading import read_table

    table = read_table(path, options, labels=labels)
    for note in table.notes:
        say(f"{path.name}: {note}", err=True)
    return table
