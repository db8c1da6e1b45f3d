"""morelike simulate"""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from morelike.cli.connection import encoder_flag
from morelike.cli.output import OUTPUT_FILE, check_outputs, force_flag, write_output
from morelike.cli.progress import progress_bar
from morelike.cli.reading import INPUT_FILE, read_file, reading_flags
from morelike.cli.terminal import say
from morelike.cli.train import check_encoder, none_label_flag
from morelike.errors import MissingExtraError
from morelike.expansion.options import STRATEGIES
from morelike.files.options import ReadOptions
from morelike.training.choices import CLASSIFIERS

POSITIVE = click.IntRange(1)


@click.command()
@click.argument("labelled", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, default="simulation.html", show_default=True, help="The report.")
@click.option("--test", type=INPUT_FILE, help="Test texts. [default: rows whose split is test, or a random fifth]")
@click.option(
    "--strategy",
    "strategies",
    type=click.Choice(STRATEGIES),
    multiple=True,
    help="Run only these. [default: random, mlt, idp and auto]",
)
@click.option("--classifier", type=click.Choice(CLASSIFIERS), default="maxent", show_default=True, help="The judge.")
@click.option("--seeds", type=POSITIVE, default=10, show_default=True, help="Seeds for each class.")
@click.option("--classes", type=click.IntRange(2), help="Search for only this many classes, drawn at random.")
@click.option("--pool-size", type=POSITIVE, help="Keep only this many texts in the pool, drawn at random.")
@click.option("--page-size", type=POSITIVE, default=10, show_default=True, help="Texts on a page.")
@click.option("--patience", type=POSITIVE, help="Misses in a row that end a class. [default: the strategy's own rule]")
@click.option("--draw", type=click.IntRange(0), default=0, show_default=True, help="Seeds every random choice.")
@encoder_flag
@none_label_flag
@force_flag
@reading_flags()
def simulate(
    labelled: Path,
    output: Path,
    test: Path | None,
    strategies: tuple[str, ...],
    classifier: str,
    page_size: int,
    patience: int | None,
    encoder: str,
    force: bool,
    reading: ReadOptions,
    **drawing: Any,
) -> None:
    """See what morelike would save on LABELLED, whose labels stand in for the annotator. Needs no Label Studio.

    The figures are also written as JSON, beside the report.
    """
    from morelike.training.experiment import draw_experiment
    from morelike.training.reports import render_report
    from morelike.training.simulation import Judge, Scorer, play

    check_outputs(output, output.with_suffix(".json"), force=force, inputs=(labelled, test))
    check_encoder([classifier], encoder)
    strategies = _available(strategies)
    tables = read_file(labelled, reading, "required"), read_file(test, reading, "required") if test else None
    experiment = draw_experiment(*tables, **drawing)
    say(f"{len(experiment.seeds):,} classes, {len(experiment.pool):,} pool texts, {len(experiment.test):,} test texts.")
    if experiment.too_small:
        say(f"Too small to search for: {', '.join(experiment.too_small)}.")

    options = {"page_size": page_size, "patience": patience, "seed": drawing["draw"]}
    runs = {}
    for strategy in strategies:
        with progress_bar(f"Finding with {strategy}") as progress:
            runs[strategy] = play(
                experiment, strategy, progress, encoder=None if encoder == "none" else encoder, **options
            )
    with progress_bar("Making features") as progress:
        judge = Judge(experiment, classifier, encoder, progress)
    with progress_bar("Training classifiers") as progress:
        figures = Scorer(experiment, judge).figures(runs, progress)
    settings = {"file": labelled.name, "classifier": classifier, "encoder": encoder, "page_size": page_size}
    figures["settings"] = settings | drawing | {"patience": patience}
    write_output(output.with_suffix(".json"), json.dumps(figures).encode())
    write_output(output, render_report("simulation", **figures).encode(errors="replace"))
    _print_figures(figures)
    say(f"Wrote {output} and {output.with_suffix('.json')}.")


def _available(asked: tuple[str, ...]) -> tuple[str, ...]:
    strategies = tuple(dict.fromkeys(asked)) or ("random", "mlt", "idp", "auto")
    if "idp" not in strategies or find_spec("snorkel"):
        return strategies
    missing = MissingExtraError("The strategy 'idp'", "snorkel")
    if asked:
        raise missing
    say(str(missing), "Its place is taken by 'vote', which is the same with a majority vote.", err=True)
    return tuple("vote" if strategy == "idp" else strategy for strategy in strategies)


def _print_figures(figures: dict[str, Any]) -> None:
    rows = {"seeds alone": figures["initial"], **figures["strategies"]}
    if (cut := figures["auto_within"]) and cut["answers"] < rows["auto"]["answers"]:
        rows[f"auto, in {cut['answers_of']}'s answers"] = cut
    rows["all labelled"] = figures["optimal"]
    columns = {"accuracy": ".3f", "gap_closed": ".0%", "examples": ",", "answers": ",", "wasted": ",", "recall": ".0%"}
    say("", f"{'':24}" + "".join(f"{name.replace('_', ' ').capitalize():>12}" for name in columns))
    for name, row in rows.items():
        cells = ("" if row.get(column) is None else format(row[column], style) for column, style in columns.items())
        say(f"{name:24}{''.join(f'{cell:>12}' for cell in cells)}".rstrip())
    say("")
