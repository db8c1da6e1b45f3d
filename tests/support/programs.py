"""Other people's programs in a test: whether they must be there, and as whom and where a server runs."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def absent(reason):
    """Skips the test, except in CI, which must run everything."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def server_user():
    """Options for subprocess: OpenSearch and PostgreSQL refuse to run as root."""
    return {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


@contextmanager
def server_folder():
    """A temporary folder that `server_user` owns. Pytest's own are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="morelike-server-") as folder:
        if user := server_user():
            shutil.chown(folder, user["user"], user["group"])
        yield Path(folder)
