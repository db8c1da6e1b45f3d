"""A connection for callers that have other work to do, and will try again: it does not wait for a server that hangs."""

import logging
import threading
import time
from concurrent.futures import Future, wait
from typing import Any

from morelike.search.cluster.connection import Connection, RefusedError
from morelike.search.servers import SearchError, SearchServer

log = logging.getLogger(__name__)

WAIT_SECONDS = 5
MEMORY_SECONDS = 300


class WatchedConnection(Connection):
    """A late request goes on by itself, and until it ends all others fail at once.

    If it is answered after all, the server is slow and not hung: for a while, callers wait twice as long as it took.
    """

    def __init__(self, server: SearchServer) -> None:
        super().__init__(server)
        self._lock = threading.Lock()
        self._began: dict[Future[Any], float] = {}
        self._slow_answers: list[tuple[float, float]] = []  # when each came, and the seconds that it took

    @property
    def problem(self) -> str | None:
        """Set while a request is late, also if its caller still waits."""
        return str(self._lateness()) if self._longest_wait() >= WAIT_SECONDS else None

    def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        seconds = self._seconds_to_wait()
        if self._longest_wait() >= seconds:
            raise self._lateness()
        reply: Future[dict[str, Any]] = Future()
        with self._lock:
            self._began[reply] = time.monotonic()
        # A daemon, since the threads of an executor would hold up the exit.
        threading.Thread(target=self._request, args=(reply, method, arguments), name="search", daemon=True).start()
        if not wait([reply], seconds).done:
            reply.add_done_callback(_log_failure)
            raise self._lateness()
        return reply.result()

    def _request(self, reply: Future[Any], method: str, arguments: dict[str, Any]) -> None:
        try:
            answer = super().call(method, **arguments)
        except Exception as error:
            # That an index is not there yet is an answer, which the caller acts on.
            self._end(reply, answered=isinstance(error, RefusedError) and error.is_missing_index)
            reply.set_exception(error)
        else:
            self._end(reply, answered=True)
            reply.set_result(answer)

    def _end(self, reply: Future[Any], *, answered: bool) -> None:
        with self._lock:
            now = time.monotonic()
            took = now - self._began.pop(reply)
            if answered and 2 * took > WAIT_SECONDS:
                self._slow_answers.append((now, took))

    def _seconds_to_wait(self) -> float:
        with self._lock:
            since = time.monotonic() - MEMORY_SECONDS
            self._slow_answers = [(came, took) for came, took in self._slow_answers if came > since]
            return max((2 * took for _, took in self._slow_answers), default=WAIT_SECONDS)

    def _longest_wait(self) -> float:
        with self._lock:
            now = time.monotonic()
            return now - min(self._began.values(), default=now)

    def _lateness(self) -> SearchError:
        return SearchError(
            f"The search server at {self.server.address} is slow to answer, or hangs, so ranking waits. "
            "Check its load, and the network between."
        )


def _log_failure(reply: Future[Any]) -> None:
    if error := reply.exception():
        log.info("A late request has failed. %s", error)
