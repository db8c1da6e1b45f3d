"""The connection that does not wait for a hung server, on a clock that the test moves."""

import threading
import time
from types import SimpleNamespace

import pytest

from morelike.search.cluster import watched
from morelike.search.cluster.connection import Connection, RefusedError
from morelike.search.servers import SearchError, SearchServer

WAIT = 0.01
NO_INDEX = {"error": {"type": "index_not_found_exception"}}


class Scene:
    """A connection whose requests hang until `answer`, and then take several times the usual wait."""

    def __init__(self):
        self.now, self.requests, self.error, self.going = 0.0, [], None, threading.Event()
        self.connection = watched.WatchedConnection(SearchServer("http://127.0.0.1:1"))

    def serve(self, method):
        self.requests.append(method)
        self.going.wait()
        time.sleep(5 * WAIT)
        if self.error:
            raise self.error
        return {"method": method}

    def gives_up(self):
        with pytest.raises(SearchError) as caught:
            self.connection.call("search")
        return "or hangs" in str(caught.value)

    def answer(self, error=None):
        self.error = error
        self.going.set()
        for thread in threading.enumerate():
            if thread.name == "search":
                thread.join()
        self.error = None


@pytest.fixture
def scene(monkeypatch):
    """With a request that has hung for a minute."""
    scene = Scene()
    monkeypatch.setattr(watched, "WAIT_SECONDS", WAIT)
    monkeypatch.setattr(watched, "time", SimpleNamespace(monotonic=lambda: scene.now))
    monkeypatch.setattr(Connection, "call", scene.serve)
    assert scene.gives_up()
    scene.now += 60
    yield scene
    scene.answer()


def test_while_a_request_hangs_no_other_is_sent(scene):
    assert scene.gives_up() and "or hangs" in scene.connection.problem
    scene.answer()
    assert (len(scene.requests), scene.connection.problem) == (1, None)


@pytest.mark.parametrize("error", [None, RefusedError("there", 404, NO_INDEX)])
def test_a_slow_server_is_waited_for_for_a_while(scene, error):
    scene.answer(error)
    assert scene.connection.call("count") == {"method": "count"}
    scene.now += watched.MEMORY_SECONDS
    scene.going.clear()
    assert scene.gives_up()


@pytest.mark.parametrize("error", [SearchError("timed out"), RefusedError("there", 504, None)])
def test_a_request_that_failed_late_earns_no_longer_wait(scene, error):
    scene.answer(error)
    scene.going.clear()
    assert scene.gives_up()
    scene.answer()
    assert len(scene.requests) == 2
