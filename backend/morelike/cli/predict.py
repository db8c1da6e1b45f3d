"""morelike predict"""

import io
from dataclasses import replace
from pathlib import Path

import click

from morelike.cli.output import OUTPUT_FILE, check_outputs, force_flag, write_output
from morelike.cli.progress import progress_bar
from morelike.cli.reading import INPUT_FILE, read_file, reading_flags
from morelike.cli.terminal import say
from morelike.errors import InputError
from morelike.files.export import ExportRow, format_of, write_export
from morelike.files.options import ReadOptions
from morelike.files.table import Record


@click.command()
@click.argument("model_file", metavar="MODEL", type=INPUT_FILE)
@click.argument("texts", type=INPUT_FILE, required=False)
@click.option("--text", "typed", multiple=True, help="A text to classify, in place of a file.")
@click.option("-o", "--output", type=OUTPUT_FILE, help="A .csv, .xlsx, .jsonl or .yml file. [default: CSV on stdout]")
@click.option(
    "--none-below",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Predict none where no class has this probability. [default: as chosen in training]",
)
@force_flag
@reading_flags(labels=False)
def predict(
    model_file: Path,
    texts: Path | None,
    typed: tuple[str, ...],
    output: Path | None,
    none_below: float | None,
    force: bool,
    reading: ReadOptions,
) -> None:
    """Classify the file TEXTS with MODEL. Each row is marked as a guess, and an empty label means no class."""
    from morelike.training.model import Model

    if bool(texts) == bool(typed):
        raise InputError("Give either a file of texts or --text.")
    file_format = format_of(output) if output else "csv"
    check_outputs(*filter(None, [output]), force=force)
    model = Model.load(model_file)
    if none_below is not None:
        model = replace(model, threshold=none_below)
    records = read_file(texts, reading, "ignored").records if texts else [Record(text, (), {}) for text in typed]
    with progress_bar("Predicting") as progress:
        predictions = model.predict([record.text for record in records], progress)
    rows = [
        ExportRow(record.text, label, "guessed", probability, columns=record.columns)
        for record, own in zip(records, predictions, strict=True)
        for label, probability in own
    ]
    content = io.BytesIO()
    write_export(rows, content, file_format)
    write_output(output, content.getvalue())
    if output:
        classless = sum(not row.label for row in rows)
        say(f"Wrote {len(records):,} texts to {output}; {classless:,} of them belong to no class.", err=True)
