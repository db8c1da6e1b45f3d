"""Both clients, over TLS with an API key, against a real server whose answers a front can spoil."""

import inspect
import json
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from elasticsearch import Elasticsearch, dsl

from morelike.errors import InputError, MissingExtraError
from morelike.search.cluster import connection, queries
from morelike.search.opening import open_pool
from morelike.search.servers import SearchError, SearchServer
from morelike.studio.local import free_port
from tests.support.search_front import make_certificate, running_front

live = pytest.mark.live
TEXTS = ["my card is lost", "the card was stolen", "exchange rate"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(params=["elasticsearch", "opensearch"])
def product(request):
    return request.param


@pytest.fixture
def front(product, search_server, certificate):
    if search_server.api_key or search_server.login or connection.Connection(search_server).product != "opensearch":
        pytest.skip("The front stands before an OpenSearch that needs no login.")
    with running_front(search_server.url, *certificate, elastic=product == "elasticsearch") as running:
        yield running


def own_pool(server, indices):
    pool = open_pool(encoder=None, server=server, own_index=indices.name())
    pool.add(TEXTS)
    return pool


def lost(pool):
    return pool.fetch(pool.like(pool.register(["lost card"]), 5).rows)


def spoil(front, endpoint, change):
    front.fault = lambda path, status, answer: change(answer) if endpoint in path else (status, answer)


def mend(front):
    spoil(front, "_nothing", None)


@live
def test_the_url_chooses_the_client(front, indices, product):
    pool = own_pool(front.server, indices)
    assert lost(pool) == TEXTS[:2]
    assert pool.connection.product == product
    pool.discard(pool.register(TEXTS[:1]))
    assert lost(pool) == TEXTS[1:2]
    assert indices.call("count", index=pool.index)["count"] == 2


@live
def test_an_existing_index_is_only_read_and_by_requests_that_elasticsearch_knows(front, indices):
    pool = open_pool(encoder=None, server=front.server, pool_index=indices.filled(TEXTS), text_field="text")
    assert lost(pool) == TEXTS[:2]
    assert len(pool.sample(5, np.random.default_rng(0), pool.register(TEXTS[:1]))) == 2
    assert pool.like(pool.register(TEXTS[:1]), 5).rows.size == 1
    for method, path, content in front.requests:
        assert method == "GET" or "/_search?" in path
        if content:
            body = json.loads(content)
            assert {key.lstrip("_") for key in body} <= set(inspect.signature(Elasticsearch.search).parameters)
            assert dsl.Q(body["query"]).to_dict()


def test_more_like_this_sets_every_limit_that_elasticsearch_has():
    sent = set(queries.more_like_this("text", ["a"], 1)["more_like_this"])
    known = set(inspect.signature(dsl.query.MoreLikeThis.__init__).parameters)
    assert {name for name in known if name.startswith(("min", "max"))} <= sent <= known


@live
def test_a_user_and_password_in_the_url_log_in_and_are_never_shown(front, indices):
    def logging_in(password):
        return replace(front.server, url=front.server.url.replace("//", f"//me:{password}@"), api_key=None)

    assert lost(own_pool(logging_in("p%40ss€"), indices)) == TEXTS[:2]
    with pytest.raises(SearchError, match=r"401.*MORELIKE_SEARCH_API_KEY") as caught:
        lost(own_pool(logging_in("hunter2"), indices))
    assert "hunter2" not in f"{caught.value} {logging_in('hunter2')}"


@live
def test_an_unknown_certificate_is_refused(front, indices):
    with pytest.raises(SearchError, match=r"certificate is not trusted.*MORELIKE_SEARCH_CA"):
        lost(own_pool(replace(front.server, ca_file=None), indices))


@live
def test_the_client_itself_checks_the_certificate(front, indices, product):
    pool = own_pool(replace(front.server, ca_file=None), indices)
    pool.connection.product = product
    with pytest.raises(SearchError, match="certificate is not trusted"):
        lost(pool)


@live
@pytest.mark.parametrize(
    ("flaw", "cause"), [({"timed_out": True}, "timed out"), ({"_shards": {"total": 3, "failed": 1}}, "1 of 3 shards")]
)
def test_a_partial_result_is_an_error(front, indices, flaw, cause):
    spoil(front, "_search", lambda answer: (200, answer | flaw))
    with pytest.raises(SearchError, match=f"only part.*{cause}"):
        lost(own_pool(front.server, indices))


@live
def test_a_failed_bulk_item_is_an_error_and_is_sent_again(front, indices):
    item = {"create": {"error": {"type": "cluster_block_exception", "reason": "disk usage exceeded"}}}
    spoil(front, "_bulk", lambda answer: (200, {"items": [item]}))
    pool = own_pool(front.server, indices)
    with pytest.raises(SearchError, match=r"rejected 1 of 3.*disk usage exceeded"):
        lost(pool)
    mend(front)
    assert lost(pool) == TEXTS[:2]
    assert sum("_bulk" in path for _, path, _ in front.requests) == 2


@live
def test_a_text_whose_deletion_seemed_to_fail_is_sent_when_it_returns(front, indices):
    pool = own_pool(front.server, indices)
    pool.sync()
    pool.discard(pool.register(TEXTS[:1]))
    spoil(front, "_bulk", lambda answer: (500, answer))
    with pytest.raises(SearchError, match="500"):
        pool.sync()
    mend(front)
    indices.call("indices.refresh", index=pool.index)
    pool.add(TEXTS[:1])
    assert lost(pool) == TEXTS[:2]


@live
def test_exclusions_from_a_thousand_daily_indices_fit_in_one_query(front, indices):
    def one_index_a_document(answer):
        for hit in answer["hits"]["hits"]:
            hit["_index"] += hit["_id"]
        return 200, answer

    name = indices.filled([f"card {number}" for number in range(1_200)])
    pool = open_pool(encoder=None, server=front.server, pool_index=name, text_field="text")
    seed = pool.register(["card"])
    spoil(front, "_search", one_index_a_document)
    first = pool.like(seed, 1_100).rows
    mend(front)
    assert len(np.union1d(first, pool.like(seed, 200, first).rows)) == 1_200


@live
def test_opensearch_is_known_while_it_poses_as_elasticsearch(front, indices):
    posing = {"cluster_name": "logs", "version": {"number": "7.10.2"}}
    front.fault = lambda path, status, answer: (status, answer | posing if path == "/" else answer)
    assert lost(own_pool(front.server, indices)) == TEXTS[:2]


@live
def test_a_busy_server_is_tried_again(front, indices):
    statuses = [429, 503, 200]
    spoil(front, "_search", lambda answer: (statuses.pop(0), answer))
    assert lost(own_pool(front.server, indices)) == TEXTS[:2]
    assert not statuses


@live
def test_a_silent_server_times_out(front, indices, monkeypatch):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 0.05)
    spoil(front, "_mapping", lambda answer: (time.sleep(0.5) or 200, answer))
    with pytest.raises(SearchError, match="did not answer in time"):
        lost(own_pool(front.server, indices))


@live
def test_an_account_that_may_only_read_an_index_still_connects(front, indices):
    refusal = {"error": {"type": "security_exception", "reason": "no permissions for [cluster:monitor/main]"}}
    front.fault = lambda path, status, answer: (403, refusal) if path == "/" else (status, answer)
    assert lost(own_pool(front.server, indices)) == TEXTS[:2]


@live
def test_a_missing_client_names_its_extra(front, indices, product, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy" if product == "opensearch" else product, None)
    with pytest.raises(MissingExtraError, match=rf"\[{product}\]"):
        lost(own_pool(front.server, indices))
    monkeypatch.undo()


def test_texts_are_taken_while_the_server_is_down():
    pool = open_pool(encoder=None, server=SearchServer(f"http://127.0.0.1:{free_port()}"), own_index="pool")
    assert pool.askable(pool.add(TEXTS)).all()
    with pytest.raises(SearchError, match=r"Cannot reach the search server at http://127.0.0.1:\d+: .* is running"):
        lost(pool)


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"url": "localhost:9200"}, "must look like"),
        ({"url": "http://127.0.0.1:port"}, "must look like"),
        ({"url": "http://me:123/secret@127.0.0.1:1"}, "percent-encoded"),
        ({"url": "http://me:secret@127.0.0.1:1", "api_key": "key"}, "only one"),
        ({"url": "http://127.0.0.1:1", "api_key": "key\nother: header"}, "encoded form"),
        ({"url": "http://127.0.0.1:1", "ca_file": "ca.pem"}, "https://"),
        ({"url": "https://127.0.0.1:1", "ca_file": "no-such.pem"}, "does not exist"),
    ],
)
def test_a_bad_server_setting_names_the_fix(fields, advice):
    with pytest.raises(InputError, match=advice):
        SearchServer(**fields)
