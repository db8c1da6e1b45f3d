"""Real search servers for the tests and benchmarks.

MORELIKE_TEST_SEARCH_TOOLS names the folder that scripts/install-search-server filled. MORELIKE_TEST_SEARCH_URL names
an Elasticsearch or OpenSearch to use instead, with MORELIKE_TEST_SEARCH_API_KEY and MORELIKE_TEST_SEARCH_CA. Only
indices named morelike-test-* are made or deleted there.
"""

import os
import secrets
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from morelike.search.cluster.connection import Connection
from morelike.search.servers import SearchServer
from morelike.studio.local import free_port
from tests.support.programs import absent, server_folder, server_user

START_SECONDS = 300


def tools_folder():
    if not (folder := os.environ.get("MORELIKE_TEST_SEARCH_TOOLS")):
        absent("No search server. Run: export MORELIKE_TEST_SEARCH_TOOLS=$(scripts/install-search-server)")
    return Path(folder)


def given_server():
    """The server that MORELIKE_TEST_SEARCH_URL names, if any."""
    if not (url := os.environ.get("MORELIKE_TEST_SEARCH_URL")):
        return None
    ca_file = os.environ.get("MORELIKE_TEST_SEARCH_CA")
    return SearchServer(url, os.environ.get("MORELIKE_TEST_SEARCH_API_KEY"), Path(ca_file) if ca_file else None)


class Node:
    """One OpenSearch process on loopback: a cluster of its own, or a data node in that of `joining`."""

    def __init__(self, folder, joining=None, *, heap="512m", java_options="-XX:TieredStopAtLevel=1"):
        self.folder, self.port, self.transport_port = folder, free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.server = SearchServer(self.url)
        tools = tools_folder()
        self._home = tools / "libexec/opensearch"
        self._environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(tools / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": str(folder),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap} {java_options}",
        }
        settings = {
            "node.name": "second" if joining else "first",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self.transport_port,
            "discovery.seed_hosts": f"127.0.0.1:{(joining or self).transport_port}",
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **({"node.roles": "[data]"} if joining else {"cluster.initial_cluster_manager_nodes": "first"}),
        }
        config = shutil.copytree(self._home / "config", folder / "config")
        (config / "opensearch.yml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
        options = (config / "jvm.options").read_text().splitlines()
        (config / "jvm.options").write_text("\n".join(line for line in options if "logs/" not in line))
        if user := server_user():
            shutil.chown(config, user["user"], user["group"])

    def start(self):
        log_path = self.folder / "output.log"
        with log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [self._home / "bin/opensearch"],
                env=self._environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **server_user(),
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._is_ready():
            assert self.process.poll() is None and time.monotonic() < deadline, log_path.read_text()[-3000:]
            time.sleep(0.25)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _is_ready(self):
        try:
            health = httpx.get(f"{self.url}/_cluster/health", trust_env=False)
        except httpx.HTTPError:
            return False
        return health.is_success and health.json()["status"] != "red"


@contextmanager
def running_node(joining=None, **options):
    with server_folder() as folder:
        node = Node(folder, joining, **options)
        try:
            node.start()
            yield node
        finally:
            node.stop()


class Indices:
    """Makes indices as a team's own software would, and deletes them afterwards."""

    def __init__(self, server):
        self.server, self.call, self._names = server, Connection(server).call, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in self._names:
            self.call("indices.delete", index=name, ignore_unavailable=True)

    def name(self):
        self._names.append(f"morelike-test-{secrets.token_hex(6)}")
        return self._names[-1]

    def filled(self, documents, *, shards=1, mappings=None):
        """A new index of these documents, or of these texts in the field "text". Their ids are their positions."""
        name = self.name()
        settings = {"number_of_shards": shards, "number_of_replicas": 0}
        self.call("indices.create", index=name, body={"settings": settings, "mappings": mappings or {}})
        self.append(name, documents)
        return name

    def append(self, name, documents, first_id=0):
        for start in range(0, len(documents), 5_000):
            lines = []
            for id_, document in enumerate(documents[start : start + 5_000], first_id + start):
                lines += [{"index": {"_id": str(id_)}}, {"text": document} if isinstance(document, str) else document]
            assert not self.call("bulk", index=name, body=lines, filter_path="errors")["errors"]
        self.call("indices.refresh", index=name)


@pytest.fixture(scope="session")
def search_node():
    """A local node, which a test may stop if it starts it again."""
    with running_node() as node:
        yield node


@pytest.fixture(scope="session")
def search_server(request):
    return given_server() or request.getfixturevalue("search_node").server


@pytest.fixture
def indices(search_server):
    with Indices(search_server) as made:
        yield made
