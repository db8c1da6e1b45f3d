"""Calls Elasticsearch or OpenSearch through its own client, and explains what goes wrong."""

import logging
import ssl
from base64 import b64encode
from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import httpx

from morelike.errors import InputError, MissingExtraError
from morelike.search.servers import SearchError, SearchServer

CONNECT_SECONDS = 5
REQUEST_SECONDS = 60
# Every request is safe to repeat: documents are written and deleted by id.
_RETRIES: dict[str, Any] = {"max_retries": 2, "retry_on_status": (429, 502, 503, 504), "retry_on_timeout": False}

_ADVICE = {
    401: "Check MORELIKE_SEARCH_API_KEY, or the user and password in the URL.",
    403: "Give the key or user the privileges in docs/search-cluster.md.",
    404: "Check the name of the index.",
    429: "It is overloaded or short of disk; see its log.",
}


class RefusedError(SearchError):
    """The server answered with an error."""

    def __init__(self, address: str, status: int, body: Any) -> None:
        error = body.get("error") if isinstance(body, dict) else None
        cause = (error.get("root_cause") or [error])[0] if isinstance(error, dict) else {}
        self.is_missing_index = cause.get("type") == "index_not_found_exception"
        reason = cause.get("reason") or cause.get("type") or httpx.codes.get_reason_phrase(status)
        advice = _ADVICE.get(status, "See the cluster's health and its log.")
        super().__init__(f"The search server at {address} answered {status}: {reason[:300]}. {advice}")


class _Client(NamedTuple):
    api: Any
    errors: tuple[type[Exception], ...]
    answer_in: Callable[[Any], Any]


class Connection:
    """Connects on first use, so that a backend can start while its cluster is down."""

    def __init__(self, server: SearchServer) -> None:
        self.server = server

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        """Calls a method that both clients have, such as "search" or "indices.create"."""
        client = self._client
        try:
            response = attrgetter(method)(client.api)(**arguments)
        except client.errors as error:
            status = getattr(error, "status_code", None)
            if isinstance(status, int):
                raise RefusedError(self.server.address, status, client.answer_in(error)) from error
            raise self._unreachable(error) from error
        return getattr(response, "body", response)

    @cached_property
    def product(self) -> str:
        """Either "elasticsearch" or "opensearch". Each client works only with its own server, so ask without one."""
        server = self.server
        try:
            response = httpx.get(
                server.address,
                headers=self._login_header(),
                verify=self._tls(),
                timeout=CONNECT_SECONDS,
                trust_env=False,  # the clients use no proxy either
            )
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        # An account that may only read an index is refused this page, but each server still signs the refusal.
        if response.status_code != 401:
            if "x-elastic-product" in response.headers:
                return "elasticsearch"
            # Its tagline, which stays when it poses as Elasticsearch 7.10 for the sake of old clients.
            if "The OpenSearch Project" in response.text or "no permissions for" in response.text:
                return "opensearch"
        if response.is_error and response.status_code != 404:
            raise RefusedError(server.address, response.status_code, None)
        raise SearchError(f"{server.address} is neither Elasticsearch nor OpenSearch. Check the search server's URL.")

    @cached_property
    def _client(self) -> _Client:
        # They log each failed try with a traceback; the failure reaches the user once, as a SearchError.
        for name in ("elastic_transport", "opensearch"):
            logging.getLogger(name).setLevel(logging.ERROR)
        try:
            return self._elasticsearch() if self.product == "elasticsearch" else self._opensearch()
        except ImportError as error:
            raise MissingExtraError(f"The search server at {self.server.address}", self.product) from error

    def _elasticsearch(self) -> _Client:
        from elasticsearch import ApiError, Elasticsearch, TransportError

        api = Elasticsearch(
            self.server.address,
            headers=self._login_header(),
            request_timeout=REQUEST_SECONDS,
            **self._tls_option(),
            **_RETRIES,
        )
        return _Client(api, (ApiError, TransportError), attrgetter("body"))

    def _opensearch(self) -> _Client:
        from opensearchpy import OpenSearch, OpenSearchException

        api = OpenSearch(
            self.server.address,
            headers=self._login_header(),
            timeout=REQUEST_SECONDS,
            **self._tls_option(),
            **_RETRIES,
        )
        return _Client(api, (OpenSearchException,), attrgetter("info"))

    def _login_header(self) -> dict[str, str]:
        """Made here, since the clients fail on a password outside ASCII, with an error that quotes it."""
        if login := self.server.login:
            return {"authorization": f"Basic {b64encode(':'.join(login).encode()).decode()}"}
        return {"authorization": f"ApiKey {self.server.api_key}"} if self.server.api_key else {}

    def _tls_option(self) -> dict[str, Any]:
        return {"ssl_context": self._tls()} if self.server.address.startswith("https") else {}

    def _tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.server.ca_file)
        except OSError as error:
            raise InputError(f"Cannot read the CA file {self.server.ca_file}: {error}. Give a PEM file.") from error

    def _unreachable(self, error: Exception) -> SearchError:
        details = f"{error!r} {error}"
        if "CERTIFICATE_VERIFY_FAILED" in details:
            cause = "its TLS certificate is not trusted for that address. Name its CA's file in MORELIKE_SEARCH_CA"
        elif "Timeout" in details:
            cause = "it did not answer in time. Check its load, and the network between"
        else:
            cause = "the connection failed. Check that it is running, and the URL's host, port and http or https"
        return SearchError(f"Cannot reach the search server at {self.server.address}: {cause}.")
