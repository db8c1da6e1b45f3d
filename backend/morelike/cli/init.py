"""morelike init"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from morelike.cli.attach import attach_project
from morelike.cli.connection import connect, url_flag
from morelike.cli.progress import progress_bar
from morelike.cli.reading import INPUT_FILE, read_file, reading_flags
from morelike.cli.terminal import say
from morelike.errors import InputError
from morelike.files.options import ReadOptions
from morelike.files.table import Record, Table

if TYPE_CHECKING:
    from morelike.studio.importing import NewText

_SHOWN_TEXTS = 3
_SHOWN_LENGTH = 100


@click.command()
@click.argument("pool", type=INPUT_FILE)
@click.option("--seeds", type=INPUT_FILE, help="A few labelled examples of each class. [default: POOL's own labels]")
@click.option("--title", help="The project's title. [default: POOL's name]")
@click.option("--stream", is_flag=True, help="Show one text at a time, in place of pages of ten.")
@click.option("--dry-run", is_flag=True, help="Print what was read, and stop. Needs no server.")
@url_flag
@reading_flags()
@reading_flags("seed_reading", of="seeds")
def init(
    pool: Path,
    seeds: Path | None,
    title: str | None,
    stream: bool,
    dry_run: bool,
    url: str | None,
    reading: ReadOptions,
    seed_reading: ReadOptions,
) -> None:
    """Make a Label Studio project of POOL's texts, and attach it. Run again, it adds only what is new."""
    texts = read_file(pool, reading, "ignored" if seeds else "optional")
    examples = read_file(seeds, seed_reading, "required") if seeds else texts
    _describe("Pool", texts)
    if seeds:
        _describe("Seeds", examples)
    _describe_classes(examples)
    if dry_run:
        return
    if not examples.examples():
        raise InputError(f"{pool} has no labels, so there is no class to find. Give some examples with --seeds FILE.")

    from morelike.studio.attaching import Request
    from morelike.studio.importing import import_project
    from morelike.studio.projects import find_project
    from morelike.studio.records import Records
    from morelike.studio.settings import Settings

    studio, new = connect(url), _new_texts(texts, examples)
    with progress_bar("Importing") as progress:
        report = import_project(studio, title or _title_for(pool), new, title_guessed=not title, progress=progress)
    labelled = f", and {report.labelled:,} of those became seeds" * bool(report.labelled)
    say(f"Added {report.added:,} texts; {report.present:,} were there already{labelled}.")
    project, records = find_project(studio, str(report.project_id)), Records(studio)
    records.read()
    settings = records.get(Settings, project.id)
    if settings and settings.attached and (settings.stream or not stream):
        say(f"Project {project.id} {project.title!r} is attached, and its settings stay as they are.")
    else:
        attach_project(studio, records, project, Request(stream=stream, pages=not stream))


def _title_for(pool: Path) -> str:
    """Label Studio takes 3 to 50 characters, and a bare number would be taken for a project's id."""
    name = Path(pool.name.removesuffix(".gz")).stem.strip()
    return (f"{name} texts" if len(name) < 3 or name.isdecimal() else name)[:50].strip()


def _new_texts(pool: Table, seeds: Table) -> list[NewText]:
    """The pool, then the seeds that are not in it. A text's first row carries all its labels."""
    from morelike.studio.importing import NewText

    labels = seeds.labels_by_text()
    only_seeds: dict[str, Record] = {record.text: record for record in seeds.records if record.labels}
    texts = [NewText(record.text, labels.pop(record.text, ()), _task_columns(record)) for record in pool.records]
    return texts + [NewText(text, own, _task_columns(only_seeds[text])) for text, own in labels.items()]


def _task_columns(record: Record) -> Mapping[str, Any]:
    """The task keeps its text under "text", which another column may be called too."""
    if "text" not in record.columns:
        return record.columns
    name = "text"
    while name in record.columns:
        name += "_original"
    return {**record.columns, name: record.columns["text"]}


def _describe(role: str, table: Table) -> None:
    say(f"{role}: {len(table.records):,} rows")
    say(f"  text column: {table.text_column}")
    if table.label_column is not None:
        unlabelled = sum(not record.labels for record in table.records)
        say(f"  label column: {table.label_column}" + f" (no seed in {unlabelled:,} rows)" * bool(unlabelled))
    if table.other_columns:
        say(f"  other columns: {', '.join(table.other_columns)}")
    for record in table.records[:_SHOWN_TEXTS]:
        say(f"  > {record.text[:_SHOWN_LENGTH]}{'...' * (len(record.text) > _SHOWN_LENGTH)}")


def _describe_classes(seeds: Table) -> None:
    classes = seeds.examples()
    say(f"Classes: {len(classes):,}" + ", with these numbers of seeds" * bool(classes))
    for label in sorted(classes, key=str.casefold):
        say(f"  {len(classes[label]):6,}  {label}")
    if several := [text for text, labels in seeds.labels_by_text().items() if len(labels) > 1]:
        say(
            f"A text may have several classes, since {len(several):,} of the seeds do, "
            f"such as {several[0][:_SHOWN_LENGTH]!r}."
        )
