"""A real Label Studio as a child process, on loopback and with its call-outs off, for the demo and the tests."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import httpx

from morelike.errors import InputError, MissingExtraError, MorelikeError

HOST = "127.0.0.1"
START_SECONDS = 600
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}


def free_port(wanted: int = 0) -> int:
    """`wanted` if nothing listens there; 0 takes any. Label Studio would silently move to the next port."""
    try:
        with socket.create_server((HOST, wanted)) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        raise InputError(
            f"Port {wanted} cannot be used ({os.strerror(error.errno or 0)}). Choose another with --port."
        ) from error


class LocalStudio:
    """`python` is the interpreter that has Label Studio installed. The login is made once for a folder, and kept."""

    def __init__(
        self, folder: Path, port: int, *, environment: Mapping[str, str] | None = None, python: str = sys.executable
    ) -> None:
        if python == sys.executable and find_spec("label_studio") is None:
            raise MissingExtraError("A local Label Studio", "demo")
        self.folder, self.port, self.url = folder, port, f"http://{HOST}:{port}"
        self.email = "demo@example.com"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        login = folder / "login"
        if not login.exists():
            login.write_text(f"{secrets.token_hex(6)} {secrets.token_hex(20)}")
        self.password, self.token = login.read_text().split()
        self._environment, self._python = environment or {}, python
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def launch(self) -> None:
        free_port(self.port)
        # The user's own Label Studio settings, such as its database, must not reach this one.
        theirs = ("LABEL_STUDIO_", "HEARTEX_", "DJANGO_", "POSTGRE_", "DATABASE_", "REDIS_")
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(theirs) and name != "HOST"},
            **OFFLINE,
            "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder.resolve()),
            "LABEL_STUDIO_USERNAME": self.email,
            "LABEL_STUDIO_PASSWORD": self.password,
            "LABEL_STUDIO_USER_TOKEN": self.token,
            **self._environment,
        }
        command = [self._python, "-c", "from label_studio.server import main; main()", "start", "--no-browser"]
        command += ["--internal-host", HOST, "--port", str(self.port), "--enable-legacy-api-token"]
        with (self.folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen(
                command, env=environment, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.is_running and time.monotonic() < deadline:
            try:
                if httpx.get(f"{self.url}/health", trust_env=False).is_success:
                    return
            except httpx.HTTPError:
                pass
            time.sleep(0.25)
        # Quoted, since a temporary folder is gone by the time that this is read.
        last_lines = (self.folder / "server.log").read_text(errors="replace").strip().splitlines()[-3:]
        raise MorelikeError("\n".join([f"Label Studio did not start. Its log, in {self.folder}, ends:", *last_lines]))

    def stop(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process.wait()
