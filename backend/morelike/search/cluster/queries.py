"""The searches that both pools send, in the query language that Elasticsearch and OpenSearch share."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from morelike.search.cluster.connection import Connection
from morelike.search.pool import MAX_QUERY_TERMS
from morelike.search.servers import SearchError

Json: TypeAlias = dict[str, Any]

# The servers' default limits are 10,000 hits a request, 65,536 values a terms query, and 1,024 clauses a query.
MAX_HITS = 10_000
# Beyond this many documents, or those of this many indices, the excluded come back as hits, and are dropped here.
MAX_EXCLUDED, MAX_EXCLUDED_INDICES = 50_000, 300


def more_like_this(field: str, texts: Sequence[str], min_doc_freq: int) -> Json:
    """Every parameter is explicit: the defaults find nothing for most single short texts."""
    return {
        "more_like_this": {
            "fields": [field],
            "like": list(map(sendable, texts)),
            "max_query_terms": MAX_QUERY_TERMS,
            "min_term_freq": 1,
            "min_doc_freq": min_doc_freq,
            "max_doc_freq": 2**31 - 1,
            "min_word_length": 0,
            "max_word_length": 0,
            "minimum_should_match": 1,
            "boost_terms": 1,
            "include": False,
            "fail_on_unsupported_field": True,
        }
    }


def random_order(field: str) -> Json:
    """The documents that have the field, in a random order that is the same on every call."""
    return {
        "function_score": {
            "query": {"exists": {"field": field}},
            "functions": [{"random_score": {"seed": 0, "field": "_seq_no"}}],
            "boost_mode": "replace",
        }
    }


def any_of(field: str, values: Sequence[str]) -> Json:
    return {"terms": {field: list(values)}}


def without(query: Json, unwanted: list[Json]) -> Json:
    return {"bool": {"must": [query], "must_not": unwanted}}


def sendable(text: str) -> str:
    """The text without lone surrogates, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()


def search(connection: Connection, index: str, body: Json) -> Json:
    """The `hits` part of the answer. An answer that lacks a shard is an error, since its ranking would be wrong."""
    response = connection.call(
        "search",
        index=index,
        body={"_source": False, "track_total_hits": False, **body},
        # Scores use the term statistics of all shards, and equal requests meet the same replicas.
        search_type="dfs_query_then_fetch",
        preference="morelike",
        allow_partial_search_results=False,
    )
    check_shards(connection, index, response)
    return response["hits"]


def check_shards(connection: Connection, index: str, response: Json) -> None:
    shards = response["_shards"]
    if response.get("timed_out") or shards["failed"]:
        cause = (
            "it timed out" if response.get("timed_out") else f"{shards['failed']} of {shards['total']} shards failed"
        )
        raise SearchError(
            f"The search server at {connection.server.address} answered for only part of {index!r}: {cause}. "
            "See the cluster's health and its log."
        )


def hit_pages(
    connection: Connection, index: str, query: Json, size: int, *, fields: Sequence[str] = (), after: Any = None
) -> Iterator[list[Json]]:
    """All hits, best first, in pages that start at `size` and grow. `after` is the `sort` of the last hit seen."""
    while True:
        size = min(size, MAX_HITS)
        body: Json = {"query": query, "size": size, "sort": [{"_score": "desc"}, {"_doc": "asc"}]}
        body |= {name: value for name, value in (("fields", fields), ("search_after", after)) if value}
        hits = search(connection, index, body)["hits"]
        if hits:
            yield hits
        if len(hits) < size:
            return
        after, size = hits[-1]["sort"], 3 * size
