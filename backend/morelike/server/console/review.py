"""Checking the work: disputes, likely mistakes, confused classes and missing classes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from morelike.errors import InputError
from morelike.expansion.answers import Answer
from morelike.expansion.groups import Group, missing_classes
from morelike.expansion.loop import Loop
from morelike.expansion.review import Mistake, confused_pairs, likely_mistakes, texts_between
from morelike.server.console.classes import named_class
from morelike.server.console.forms import done, typed
from morelike.server.console.layout import counted
from morelike.server.console.project import PROJECT_PATH, view_of
from morelike.server.console.site import site
from morelike.server.console.texts import Listed, copies_of, list_texts, named_texts, published_reviews, screen_of
from morelike.studio import managing
from morelike.studio.companion import with_companion
from morelike.studio.settings import Ruling
from morelike.studio.state import ProjectState

routes = Blueprint("review", __name__, url_prefix=PROJECT_PATH)

MISTAKES, PAIRS, TEXTS_PER_PAIR = 500, 6, 20
GROUPS = 12


class Doubts(NamedTuple):
    """Each mistake comes with its text's answers, so that a ruling or a second answer takes it off the list."""

    mistakes: list[tuple[Mistake, set[Answer]]]
    pairs: list[tuple[str, str, list[int]]]


def find_doubts(loop: Loop) -> Doubts:
    mistakes = [(each, set(loop.ledger.answers(each.row))) for each in likely_mistakes(loop, MISTAKES)]
    between = texts_between(loop)
    pairs = [(a, b, sorted(between[a, b])) for a, b, count in confused_pairs(loop, PAIRS) if count > 1]
    return Doubts(mistakes, pairs)


def find_groups(loop: Loop) -> list[Group]:
    return missing_classes(loop, GROUPS)


@routes.get("/disputes")
def disputes(project_id: int) -> ResponseReturnValue:
    view = view_of(project_id)
    with view.locked() as state:
        screen = screen_of(sorted((row, label) for label in state.plans for row in state.loop.disputes(label)))
        texts = list_texts(state, screen.items)
    return render_template("disputes.html", view=view, screen=screen, texts=texts)


@routes.get("/mistakes")
def mistakes(project_id: int) -> ResponseReturnValue:
    view = view_of(project_id)
    insight = site.insights.of(view.ready_state(), find_doubts)
    doubts = insight.value or Doubts([], [])
    with view.locked() as state:
        screen = screen_of([each for each, said in doubts.mistakes if said == set(state.loop.ledger.answers(each.row))])
        texts = list_texts(state, [(each.row, each.label) for each in screen.items])
        pairs = [(a, b, len(rows), _between(state, (a, b), rows)) for a, b, rows in doubts.pairs]
    return render_template("mistakes.html", view=view, insight=insight, screen=screen, texts=texts, pairs=pairs)


@routes.get("/missing")
def missing(project_id: int) -> ResponseReturnValue:
    view = view_of(project_id)
    insight = site.insights.of(view.ready_state(), find_groups)
    with view.locked() as state:
        groups = [(each, list_texts(state, [(row, "") for row in each.examples])) for each in insight.value or []]
    return render_template("missing.html", view=view, insight=insight, groups=groups)


@routes.post("/class/ruling")
def rule(project_id: int) -> ResponseReturnValue:
    view = view_of(project_id)
    label, ruling = named_class(view), typed("ruling")
    with view.locked() as state:
        ((row, text),) = named_texts(state, [request.form.get("text", "")]).items()
    copies = {text} | copies_of(state, row, [each.text for each in view.settings.rulings])
    if ruling == "undo":
        view.change(lambda settings: managing.withdraw_ruling(settings, label, copies))
        return done("Ruling withdrawn: the answers decide again.")
    if ruling not in ("yes", "no"):
        raise InputError("Say whether the text belongs to the class.")
    decision = Ruling(text=text, label=label, belongs=ruling == "yes", who=g.session.user)
    view.change(lambda settings: managing.rule(settings, decision, copies, exclusive=view.control.exclusive))
    return done(f"Settled: it {'belongs' if decision.belongs else 'does not belong'} to “{view.title_of(label)}”.")


@routes.post("/ask-again")
def ask_again(project_id: int) -> ResponseReturnValue:
    """Each `ask` field is a text's key, a space, and the class to ask about."""
    view = view_of(project_id)
    asks = [ask.partition(" ") for ask in request.form.getlist("ask")]
    with view.locked() as state:
        entries = [(row, label) for key, _, label in asks if label in state.plans for row in named_texts(state, [key])]
        new = [each for each in list_texts(state, entries) if each.worth_asking]
        published = published_reviews(state)
    if not new:
        raise InputError("There is nothing to ask: those texts are already settled, or waiting for an annotator.")
    texts = defaultdict(list)
    for each in new:
        texts[each.label].append(each.text)
    studio = site.engine.studio
    view.change(lambda settings: with_companion(studio, view.project, managing.ask_again(settings, texts, published)))
    return done(f"{counted(len(new), 'text')} will be asked again, in the project of pages.")


def _between(state: ProjectState, pair: tuple[str, str], rows: Sequence[int]) -> list[Listed]:
    """The first of a pair's texts, each under the class that it has now."""
    entries = [(row, label) for row in rows[:TEXTS_PER_PAIR] for label in pair if label in state.loop.verdicts(row).yes]
    return list_texts(state, entries)
