"""What commands show. Texts and names come from other people, and must not drive the terminal."""

import re

import click

# Control characters but the line feed, line separators, and overrides of the writing direction. Joiners are spelling.
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with a space for each character that a terminal would act on. Its lines stay."""
    return _CONTROLS.sub(" ", text)


def say(*lines: str, err: bool = False) -> None:
    """Print each on one line, whatever it holds. An empty string is a blank line."""
    click.echo("\n".join(printable(line).replace("\n", " ") for line in lines), err=err)
