"""The `auto` ranker: its label model by hand, and seeded floors for what it finds."""

import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from morelike import Expansion
from morelike.ranking.auto.blend import blended, improved
from morelike.ranking.auto.label_model import PRIOR_LOG_ODDS, STRENGTH, Fit
from morelike.ranking.auto.pairs import Pairs
from morelike.ranking.auto.space import Space
from morelike.ranking.auto.wording import phrases, summaries
from morelike.search.embedded import EmbeddedPool
from morelike.search.nearest import unit
from tests.support.topics import texts_about


def made_up_words(rng, count):
    return ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(count)]


def corpus(sizes, vocabulary=30):
    """Shuffled texts and their topics. A text has three words of its topic, and four that all topics share."""
    rng = random.Random(0)
    shared, pairs = made_up_words(rng, 200), []
    for topic, size in sizes.items():
        own = made_up_words(rng, vocabulary)
        pairs += [(" ".join(rng.sample(own, 3) + rng.sample(shared, 4)), topic) for _ in range(size)]
    rng.shuffle(pairs)
    return [text for text, _ in pairs], np.array([topic for _, topic in pairs])


def start(texts, topics, label, seeds, **options):
    examples = [texts[place] for place in np.flatnonzero(topics == label)[:seeds]]
    return Expansion(texts, {label: examples}, encoder=None, **options)


def ask(run, label, members, pages, error_rate=0.0):
    """Answers that many pages, and returns the positions shown."""
    rng, shown = random.Random(0), []
    for _ in range(pages):
        page = run.next_page(label)
        run.answer(page, [item for item in page.items if members[item] != (rng.random() < error_rate)])
        shown += page.items
    assert len(set(shown)) == len(shown)
    return shown


def others(count, size=100):
    return {f"other {number}": size for number in range(count)}


def random_fit(size, core):
    vectors = np.random.default_rng(0).normal(size=(size, 5)).astype(np.float32)
    similarity = np.exp(-((vectors[:, None] - vectors) ** 2).sum(axis=2) / 5)
    return similarity, lambda n: Fit(similarity[:n, :n], np.arange(n) < 4, np.ones(n, np.float32), core)


def test_the_vote_of_a_lone_positive_by_hand():
    # With a self-similarity of 1 and the intercept's 1, a Newton step is vote = (target + 3) / (2 + slack).
    # From log odds 2: target 3.1353, slack 0.3175, vote 2.6474, so log odds 2.2948.
    # From there: target 3.3956, slack 0.4008, vote 2.6640.
    assert (STRENGTH, PRIOR_LOG_ODDS) == (30, -3)
    fit = Fit(np.ones((1, 1), np.float32), np.array([True]), np.ones(1, np.float32), 1)
    assert fit.votes == pytest.approx([2.664], abs=1e-3)


def test_overlapping_examples_share_one_vote():
    similarity = np.eye(6, dtype=np.float32)
    similarity[0, 1] = similarity[1, 0] = 1
    votes = Fit(similarity, np.arange(6) < 3, np.ones(6, np.float32), 6).votes
    assert votes[0] == pytest.approx(votes[1], rel=1e-3)
    assert votes[2] < votes[0] + votes[1] < 1.25 * votes[2]
    assert (votes[3:] < 0).all()


def test_the_core_votes_do_not_depend_on_the_examples_after_them():
    similarity, fit = random_fit(30, core=20)
    assert fit(30).votes == pytest.approx(fit(20).votes, abs=1e-3)
    assert fit(30).held_out() == pytest.approx(fit(20).held_out(), abs=1e-3)
    core, extended = (
        (votes @ similarity[: len(votes), 20:] + votes.sum()).mean()
        for votes in (fit(30).votes, fit(30).extended_votes)
    )
    assert extended < core


def test_a_held_out_positive_is_less_sure_than_a_fitted_one():
    similarity, fit = random_fit(20, core=20)
    fitted = fit(20).votes @ (similarity + 1) + PRIOR_LOG_ODDS
    assert (expit(fitted[:4]) > 0.5).all()
    assert (fit(20).held_out()[:4] < fitted[:4]).all()


@pytest.mark.parametrize("telling", [0, 1])
def test_the_similarity_that_tells_the_class_apart_gains_weight(telling):
    vectors = unit(np.random.default_rng(0).normal(size=(2, 200, 10)))
    similarities = [np.exp(2 * (layer @ layer.T - 1)) for layer in vectors]
    blend = usual = np.array([1.6, 1.6], np.float32)
    for _ in range(3):
        assert blended(similarities, blend) == pytest.approx(np.tensordot(blend, similarities, 1), rel=1e-5)
        fit = Fit(blended(similarities, blend), vectors[telling, :, 0] > 0.3, np.ones(200, np.float32), 200)
        blend = improved(blend, usual, similarities, fit)
    assert blend[telling] > 2 * blend[1 - telling] and blend.sum() == pytest.approx(3.2)


def points_of(texts):
    pool = EmbeddedPool(None)
    rows, space = pool.add(texts), Space(pool, seed=0)
    space.refresh()
    return space.points(rows)


@pytest.mark.slow
def test_similarities_are_the_cosines_of_the_terms():
    points = points_of(corpus(others(3, 20))[0])
    cosines = (points.terms @ points.terms.T).toarray()
    assert points.similarities()[0] == pytest.approx(cosines, abs=1e-4)


def test_names_and_descriptions_become_texts_to_search_with():
    assert summaries("card_lost/stolenCard", " ") == ["card lost stolen Card"]
    assert phrases("Refunds, late parcels or a broken item. 42") == ["Refunds", "late parcels", "a broken item"]


@pytest.mark.slow
@pytest.mark.parametrize(("seeds", "error_rate", "floor"), [(5, 0, 0.95), (1, 0, 0.9), (5, 0.05, 0.85)])
def test_a_class_is_found_with_few_wasted_answers(seeds, error_rate, floor):
    texts, topics = corpus({"wanted": 100 + seeds} | others(20))
    members = topics == "wanted"
    shown = ask(start(texts, topics, "wanted", seeds), "wanted", members, 12, error_rate)
    assert members[shown].sum() >= 100 * floor


@pytest.mark.slow
def test_a_rare_class_is_found_among_thousands():
    texts, topics = corpus({"wanted": 13} | others(50), vocabulary=12)
    members = topics == "wanted"
    assert members[ask(start(texts, topics, "wanted", 3), "wanted", members, 2)].sum() >= 9


@pytest.mark.slow
def test_a_class_that_is_most_of_the_pool_is_found():
    texts, topics = corpus({"wanted": 803} | others(2))
    members = topics == "wanted"
    assert members[ask(start(texts, topics, "wanted", 3), "wanted", members, 80)].sum() >= 780


@pytest.mark.slow
def test_a_class_with_more_words_than_one_query_holds_is_found():
    texts, topics = corpus({"wanted": 310} | others(10, 300), vocabulary=150)
    members = topics == "wanted"
    assert members[ask(start(texts, topics, "wanted", 10), "wanted", members, 35)].sum() >= 270


@pytest.mark.slow
@pytest.mark.parametrize("copies", [40, 2_000])
def test_near_copies_do_not_fill_a_page(copies):
    texts, topics = corpus({"wanted": 60} | others(5), vocabulary=10)
    seeds = [texts[place] for place in np.flatnonzero(topics == "wanted")[:3]]
    near_copies = [f"{seeds[0]} {number}" for number in range(copies)]
    run = Expansion(near_copies + texts, {"wanted": seeds}, encoder=None)
    shown = np.array(ask(run, "wanted", np.r_[np.ones(copies, bool), topics == "wanted"], 3))
    assert 1 <= (shown < copies).reshape(3, 10).sum(axis=1).max() <= 3


@pytest.mark.slow
def test_a_pool_of_nothing_but_near_copies_is_ranked_whole():
    texts = [f"my parcel from last week has still not arrived, order {number}" for number in range(600)]
    run = Expansion(texts, {"late": ["my parcel has not arrived"]}, encoder=None)
    assert len(set(run.loop.rank("late", 600))) == 600
    assert len(ask(run, "late", np.ones(600, bool), 60)) == 600


@pytest.mark.slow
def test_a_description_leads_to_a_part_that_has_no_seed():
    texts = texts_about("fruit", 60) + texts_about("tools", 60) + corpus(others(10))[0]
    seeds, descriptions = {"wanted": texts_about("fruit", 5, seed=1)}, {"wanted": "apples or a hammer"}
    run = Expansion(texts, seeds, encoder=None, descriptions=descriptions)
    shown = ask(run, "wanted", np.arange(len(texts)) < 120, 13)
    assert sum(60 <= item < 120 for item in shown) >= 50


@pytest.mark.slow
def test_a_name_alone_is_enough_to_start():
    texts = texts_about("birds", 40) + texts_about("tools", 200)
    page = Expansion(texts, {"robin_or_heron": []}, encoder=None).next_page()
    assert sum(item < 40 for item in page.items) >= 9


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [1, 2, 11, 25])
def test_a_tiny_pool_is_asked_to_its_end(size):
    texts = ["?", *texts_about("tools", size - 1)]
    run, shown = Expansion(texts, {"fruit": ["apple"]}, encoder=None), []
    while (page := run.next_page("fruit")) is not None:
        run.answer(page, page.items[:1])
        shown += page.items
    assert sorted(shown) == list(range(size))


@pytest.mark.slow
def test_the_same_seed_gives_the_same_pages():
    texts, topics = corpus({"wanted": 50} | others(8))
    first, second = (ask(start(texts, topics, "wanted", 2), "wanted", topics == "wanted", 6) for _ in range(2))
    assert first == second


@pytest.mark.slow
@pytest.mark.parametrize("layers", [0, 2])
def test_similarities_kept_from_the_last_turn_equal_fresh_ones(layers):
    points = points_of(corpus(others(3, 20))[0])
    vectors = np.random.default_rng(0).normal(size=(layers, 60, 8)).astype(np.float32) / 3
    waiting = vectors * (points.rows != 20)[:, None]
    pairs, later = Pairs(), replace(points, layers=tuple(vectors))[np.arange(59, 4, -1)]
    pairs.of(replace(points, layers=tuple(waiting))[:55], epoch=1)
    for kept, fresh in zip(pairs.of(later, epoch=1), later.similarities(), strict=True):
        assert kept == pytest.approx(fresh, rel=1e-4, abs=1e-4)
