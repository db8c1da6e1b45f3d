"""The embedded pool's own workings. What it shares with the cluster pools is in test_contract.py."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from morelike.search import lexical, nearest
from morelike.search.embedded import EmbeddedPool


def zipf_texts(count, seed=0):
    words = np.random.default_rng(seed).zipf(1.3, (count, 9)) % 3_000
    return [" ".join(f"w{word}" for word in text) for text in words]


def filled(*parts):
    pool = EmbeddedPool(None)
    for texts in parts:
        pool.add(texts)
    return pool


def test_scores_are_lucenes_boosted_bm25():
    pool = filled(["red fox", "red red hen coop", "fox", "red sky"])
    hits = pool.like([0], 10)

    # Four texts of mean length 2.25. "red" is in three, and "fox", the rarer and so the unboosted term, in two.
    def bm25(count, length, frequency):
        return math.log(1 + (4 - frequency + 0.5) / (frequency + 0.5)) * count / (count + 0.3 + 0.9 * length / 2.25)

    boost = (math.log(5 / 4) + 1) / (math.log(5 / 3) + 1)
    assert hits.rows.tolist() == [2, 1, 3]
    assert hits.scores == pytest.approx([bm25(1, 1, 2), boost * bm25(2, 4, 3), boost * bm25(1, 2, 3)])


def test_appends_rank_as_one_build_does():
    texts = zipf_texts(2_000)
    whole, appended = filled(texts), filled(texts[:1500], *([text] for text in texts[1500:1600]), texts[1600:])
    for examples in ([3], range(1550, 1560)):
        assert np.array_equal(whole.like(examples, 50), appended.like(examples, 50))


def test_a_bounded_search_keeps_the_best_hits_and_never_runs_short(monkeypatch):
    pool = filled(zipf_texts(10_000))
    monkeypatch.setattr(lexical, "POSTINGS_BUDGET", 10**9)
    exact, everything = pool.like(range(10), 20), pool.like(range(10), 10_000).rows
    monkeypatch.setattr(lexical, "POSTINGS_BUDGET", 3_000)
    assert len(np.intersect1d(pool.like(range(10), 20).rows, exact.rows)) >= 18
    assert set(pool.like(range(10), 20, everything[:-5]).rows) == set(everything[-5:])


def test_searches_go_on_while_other_threads_add():
    pool = filled(zipf_texts(100))

    def work(seed):
        texts = zipf_texts(300, seed)
        rows = np.concatenate([pool.add(texts[start : start + 20]) for start in range(0, 300, 20)])
        return pool.fetch(rows) == texts and len(pool.like(rows[:5], 10).rows) == 10

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(1, 9)))


def test_the_version_changes_when_growth_changes_the_features():
    pool = filled(zipf_texts(100))
    before, version = pool.features([0]).words, pool.version
    pool.add(["one more"])
    assert pool.version == version and (pool.features([0]).words != before).nnz == 0
    pool.add(zipf_texts(500, seed=1))
    assert pool.version != version


def test_a_partitioned_search_finds_the_nearest_vectors(monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_LIMIT", 1_000)
    monkeypatch.setattr(nearest, "ROWS_READ", 500)
    rng = np.random.default_rng(0)
    vectors = nearest.unit(rng.normal(size=(50, 32))[rng.integers(50, size=6_000)] + rng.normal(size=(6_000, 32)) / 2)
    index, rows = nearest.VectorIndex((1, 32)), np.arange(6_000)
    index.put(rows[:5_000], nearest.quantize(vectors[:5_000, None]))
    index.partition()
    index.put(rows[5_000:], nearest.quantize(vectors[5_000:, None]))

    found = index.nearest(vectors[:2], 40, lambda rows: rows % 2 == 1).rows
    exact = rows[1::2][np.argsort(-(vectors[:2] @ vectors[1::2].T).max(axis=0))[:40]]
    assert len(np.intersect1d(found, exact)) >= 37
    assert not len(index.nearest(vectors[:1, :16], 40, lambda rows: rows >= 0).rows)
    assert sorted(index.nearest(vectors[:1], 40, lambda rows: rows > 5_996).rows) == [5_997, 5_998, 5_999]
