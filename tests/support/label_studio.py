"""Real Label Studio servers for the tests. MORELIKE_TEST_STUDIO_PYTHON names a Python that has another version."""

import hashlib
import os
import shutil
import sys
from contextlib import contextmanager

import pytest
from filelock import FileLock

from morelike.studio.api import Studio
from morelike.studio.local import LocalStudio, free_port
from morelike.studio.projects import project_titles

PYTHON = os.environ.get("MORELIKE_TEST_STUDIO_PYTHON", sys.executable)
LOCAL_ADDRESSES_ALLOWED = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}


@contextmanager
def running_studio(folder, template=None, environment=None, *, port=0):
    if template:
        shutil.copytree(template, folder, dirs_exist_ok=True)
    local = LocalStudio(folder, free_port(port), environment=environment, python=PYTHON)
    try:
        local.launch()
        local.wait_until_ready()
        yield local
    finally:
        local.stop()


@pytest.fixture(scope="session")
def empty_studio(pytestconfig):
    """A data folder with the migrations done, which takes most of a first start."""
    cache = pytestconfig.cache.mkdir("label-studio")
    folder = cache / hashlib.sha256(PYTHON.encode()).hexdigest()[:8]
    with FileLock(cache / "lock"):
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            with running_studio(folder):
                (folder / "ready").touch()
    return folder


@pytest.fixture(scope="session")
def local_studio(tmp_path_factory, empty_studio):
    """With its address protections on, as it ships."""
    with running_studio(tmp_path_factory.mktemp("studio"), empty_studio) as local:
        yield local


@pytest.fixture(scope="session")
def open_local_studio(tmp_path_factory, empty_studio):
    """One that may call a backend and a webhook on loopback."""
    with running_studio(tmp_path_factory.mktemp("open-studio"), empty_studio, LOCAL_ADDRESSES_ALLOWED) as local:
        yield local


@pytest.fixture
def studio(local_studio, monkeypatch, tmp_path):
    """A connection to a Label Studio without projects. The environment points the commands at it."""
    return connected(local_studio, monkeypatch, tmp_path)


@pytest.fixture
def open_studio(open_local_studio, monkeypatch, tmp_path):
    return connected(open_local_studio, monkeypatch, tmp_path)


def connected(local, monkeypatch, tmp_path):
    monkeypatch.setenv("LABEL_STUDIO_URL", local.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", local.token)
    monkeypatch.setenv("MORELIKE_DATA_DIR", str(tmp_path / "data"))
    connection = Studio(local.url, local.token)
    for project_id in project_titles(connection):
        connection.send("DELETE", f"projects/{project_id}/")
    return connection
