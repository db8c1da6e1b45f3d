"""morelike train"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from morelike.cli.connection import encoder_flag
from morelike.cli.output import OUTPUT_FILE, check_outputs, force_flag, write_output
from morelike.cli.progress import progress_bar
from morelike.cli.reading import INPUT_FILE, read_file, reading_flags
from morelike.cli.terminal import say
from morelike.errors import InputError
from morelike.files.options import ReadOptions
from morelike.training.choices import CLASSIFIERS, NGRAM_CLASSIFIERS, NGRAM_KINDS

if TYPE_CHECKING:
    from morelike.training.evaluation import Evaluation
    from morelike.training.examples import Examples
    from morelike.training.selection import Trainer

none_label_flag = click.option(
    "--none-label", "none_labels", multiple=True, metavar="LABEL", help="A label that means none of the classes."
)


@click.command()
@click.argument("labels", type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, default="model.morelike", show_default=True, help="The model's file.")
@click.option("--test", type=INPUT_FILE, help="Labelled texts to measure the model on, read like LABELS.")
@click.option(
    "--classifier", "classifiers", type=click.Choice(CLASSIFIERS), multiple=True, help="Try only these. [default: all]"
)
@click.option("--ngrams", type=click.Choice(NGRAM_KINDS), help="Use only this kind of n-gram. [default: both]")
@encoder_flag
@none_label_flag
@click.option("--guesses/--no-guesses", default=True, show_default=True, help="Learn from an export's guesses too.")
@click.option(
    "--several/--single", default=None, help="Whether a text can have several classes. [default: as in LABELS]"
)
@force_flag
@reading_flags()
def train(
    labels: Path,
    output: Path,
    test: Path | None,
    classifiers: tuple[str, ...],
    ngrams: str | None,
    encoder: str,
    none_labels: tuple[str, ...],
    guesses: bool,
    several: bool | None,
    force: bool,
    reading: ReadOptions,
) -> None:
    """Train a classifier on LABELS: an export, or any file of labelled texts. A report is written beside the model."""
    from morelike.training import evaluation
    from morelike.training.examples import gather_examples
    from morelike.training.reports import render_report

    report = output.with_suffix(".html")
    check_outputs(output, report, force=force, inputs=(labels, test))
    check_encoder(classifiers, encoder)
    classifiers = tuple(dict.fromkeys(classifiers)) or (NGRAM_CLASSIFIERS if encoder == "none" else CLASSIFIERS)
    records = read_file(labels, reading, "required").records
    test_records = read_file(test, reading, "required").records if test else None
    examples = gather_examples(records, none_labels=none_labels, guesses=guesses, several=several)
    test_truth = evaluation.gather_test(test_records, examples.classes, none_labels) if test_records else None
    confirmed = int(examples.confirmed.sum())
    guessed = len(examples.texts) - confirmed
    say(
        f"{confirmed:,} confirmed texts and {guessed:,} guesses in {sum(map(bool, examples.classes)):,} classes, "
        f"{'several' if examples.several else 'one'} a text. Copies count once."
    )

    trainer = _with_features(examples, classifiers, [ngrams] if ngrams else NGRAM_KINDS, encoder)
    with progress_bar("Comparing classifiers") as progress:
        trials = trainer.compare(classifiers, progress)
    say("", f"{'F1' if examples.several else 'Accuracy'} on {len(trials[0].truth):,} held-out confirmed texts:")
    say(*(f"  {trial.quality:.3f}  {trial.name}" for trial in trials))
    say("", "Fitting the first on all the texts.", "")
    model = trainer.fit(trials[0])
    write_output(output, model.to_bytes())

    result = (
        evaluation.evaluate_test(model, test_truth) if test_truth else evaluation.evaluate_held_out(model, trials[0])
    )
    lexical = model.lexical or trainer.best_lexical(trials)
    features = evaluation.strongest_features(*lexical, model.classes) if lexical else {}
    facts = {"confirmed": confirmed, "guessed": guessed, "source": labels.name, "tested": test is not None}
    page = render_report("train", model=model, trials=trials, result=result, features=features, **facts)
    write_output(report, page.encode(errors="replace"))
    _print_result(result, features, "test" if test else "held-out")
    say(f"Wrote the model to {output} and its report to {report}.")


def check_encoder(classifiers: Sequence[str], encoder: str) -> None:
    if encoder == "none" and "embedding" in classifiers:
        raise InputError("--classifier embedding needs sentence vectors. Leave out --encoder none.")


def _with_features(examples: Examples, classifiers: Sequence[str], kinds: Sequence[str], encoder: str) -> Trainer:
    from morelike.training.selection import Trainer

    trainer = Trainer(examples)
    if "embedding" in classifiers:
        with progress_bar("Embedding") as progress:
            trainer.add_vectors(encoder, progress)
    if set(classifiers) & set(NGRAM_CLASSIFIERS):
        with progress_bar("Counting n-grams") as progress:
            trainer.add_ngrams(kinds, progress)
    return trainer


def _print_result(result: Evaluation, features: Mapping[str, list[str]], kind: str) -> None:
    say("  Texts  Precision  Recall  Class")
    for one in result.classes:
        precision, recall = ("-" if value is None else f"{value:.3f}" for value in (one.precision, one.recall))
        strongest = f"  ({', '.join(own[:4])})" if (own := features.get(one.label)) else ""
        say(f"{one.texts:7,}  {precision:>9}  {recall:>6}  {one.label or '(none)'}{strongest}")
    forced = f", or {result.forced_accuracy:.3f} with --none-below 0" * (result.forced_accuracy != result.accuracy)
    say("", f"Accuracy on {result.texts:,} {kind} texts: {result.accuracy:.3f}{forced}.")
