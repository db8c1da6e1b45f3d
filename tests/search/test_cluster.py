"""What is particular to an index of morelike's own, to an existing one, and to shards."""

import numpy as np
import pytest

from morelike.cli.sample import read_sample
from morelike.errors import InputError
from morelike.search.opening import open_pool
from morelike.search.servers import SearchError
from tests.support.opensearch import Indices, running_node

pytestmark = pytest.mark.live
TEXTS = ["my card is lost", "the card was stolen", "exchange rate"]


def own(indices, name, texts):
    pool = open_pool(encoder=None, server=indices.server, own_index=name)
    pool.add(texts)
    return pool


def existing(indices, name, field="text", **options):
    return open_pool(**{"encoder": None, **options}, server=indices.server, pool_index=name, text_field=field)


def like(pool, *texts, exclude=()):
    return pool.fetch(pool.like(pool.register(texts), 5, pool.register(exclude)).rows)


def test_a_restart_reuses_the_index_and_ignores_texts_that_left(indices):
    name = indices.name()
    assert like(own(indices, name, TEXTS), "lost card") == TEXTS[:2]
    assert like(own(indices, name, TEXTS[:0:-1]), "lost card") == TEXTS[1:2]
    assert indices.call("count", index=name)["count"] == 3


@pytest.mark.parametrize("later", [[], ["one more text"]])
def test_a_deleted_index_is_built_again(indices, later):
    pool = own(indices, indices.name(), TEXTS)
    pool.sync()
    indices.call("indices.delete", index=pool.index)
    pool.add(later)
    assert like(pool, "lost card") == TEXTS[:2]


@pytest.mark.parametrize(("meta", "maker"), [({}, "other than morelike"), ({"morelike_format": 2}, "another release")])
def test_an_index_that_is_not_ours_is_left_alone(indices, meta, maker):
    name = indices.filled(["theirs"], mappings={"_meta": meta})
    with pytest.raises(SearchError, match=maker):
        like(own(indices, name, TEXTS), "card")
    assert indices.call("count", index=name)["count"] == 1


def test_document_ids_are_found_again_after_a_restart(indices):
    pool = existing(indices, indices.filled(TEXTS))
    assert [pool.document_id(row) for row in pool.register([*TEXTS, "my card"]).tolist()] == ["0", "1", "2", None]


def test_nested_listed_and_missing_fields(indices):
    documents = [{"chat": {"body": "lost card"}}, {"chat": [{"body": "hello"}, {"body": "new card"}]}, {"other": 1}]
    pool = existing(indices, indices.filled(documents), "chat.body")
    assert like(pool, "card") == ["lost card", "hello\nnew card"]
    assert len(pool) == 2


def test_a_text_cut_within_an_emoji_can_be_put_on_a_page(indices):
    pool = existing(indices, indices.filled([]))
    indices.call("index", index=pool.index, id="cut", body=r'{"text": "lost card \ud83d..."}')
    indices.call("indices.refresh", index=pool.index)
    assert like(pool, "card") == ["lost card ?..."]


def test_equal_ids_in_two_indices_are_different_texts(indices):
    pool = existing(indices, f"{indices.filled(TEXTS[:1])},{indices.filled(TEXTS[1:2])}")
    assert like(pool, "lost card") == TEXTS[:2]
    assert like(pool, "lost card", exclude=TEXTS[:1]) == TEXTS[1:2]


def test_copies_are_excluded_by_id_where_there_is_no_keyword_field(indices):
    name = indices.filled(["card"] * 100 + TEXTS, mappings={"properties": {"text": {"type": "text"}}})
    pool = existing(indices, name)
    assert like(pool, "lost card") == [TEXTS[0], "card", TEXTS[1]]
    assert like(pool, "lost card", exclude=["card"]) == TEXTS[:2]


def test_documents_that_arrive_later_are_found(indices):
    pool = existing(indices, indices.filled(TEXTS))
    assert like(pool, "zebra") == []
    indices.append(pool.index, ["a zebra"], first_id=3)
    assert like(pool, "zebra") == ["a zebra"]


@pytest.mark.parametrize(
    ("suffix", "field", "error", "cause"),
    [
        ("-typo", "text", SearchError, "no such index.*Check the name"),
        ("-typo*", "text", SearchError, "Check the name"),
        ("", "body", InputError, "does not exist.*--text-field"),
        ("", "text.keyword", InputError, "of type keyword.*--text-field"),
    ],
)
def test_a_wrong_index_or_field_is_named(indices, suffix, field, error, cause):
    with pytest.raises(error, match=cause):
        like(existing(indices, indices.filled(TEXTS) + suffix, field), "card")


@pytest.mark.parametrize(
    ("mappings", "cause"),
    [
        ({"properties": {"chat.body": {"type": "match_only_text"}}}, "of type match_only_text"),
        ({"properties": {"chat": {"type": "nested"}}}, "No document.*nested"),
        ({"_source": {"excludes": ["chat.body"]}}, "does not keep.*_source"),
    ],
)
def test_a_field_that_cannot_serve_is_named(indices, mappings, cause):
    pool = existing(indices, indices.filled([{"chat": {"body": "lost card"}}], mappings=mappings), "chat.body")
    with pytest.raises(InputError, match=cause):
        like(pool, "card")
    with pytest.raises(InputError, match=cause):
        pool.sample(1, np.random.default_rng(0))


def test_only_the_texts_asked_for_are_embedded(indices, tmp_path):
    pool = existing(indices, indices.filled(TEXTS), encoder="auto", cache_dir=tmp_path)
    pool.embed()
    query = pool.vectors(pool.register(TEXTS[:1])).matrix
    assert pool.fetch(pool.nearest(query, 5).rows) == TEXTS[:1]


def test_three_shards_on_two_nodes_rank_as_well_as_one(search_node):
    truth = dict(read_sample())
    texts, rng = list(truth), np.random.default_rng(0)
    queries = [
        (label, rng.choice([text for text in texts if truth[text] == label], size, replace=False).tolist())
        for label in sorted(set(truth.values()) - {"other"})
        for size in (1, 1, 3, 10)
    ]

    def precision(pool):
        hits = [(label, pool.fetch(pool.like(pool.register(seeds), 20).rows)) for label, seeds in queries]
        return sum(truth[text] == label for label, found in hits for text in found) / (20 * len(queries))

    with running_node(joining=search_node), Indices(search_node.server) as indices:
        one, three = indices.filled(texts), indices.filled(texts, shards=3)
        assert {shard["node"] for shard in indices.call("cat.shards", index=three, format="json")} == {
            "first",
            "second",
        }
        assert precision(existing(indices, three)) >= 0.95 * precision(existing(indices, one)) > 0.2  # chance is 0.1
