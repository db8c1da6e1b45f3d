"""The compose file, as far as it can be tested without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from morelike.studio.api import Studio
from morelike.studio.local import free_port
from tests.support.backends import BackendProcess, all_tasks, belongs, morelike, sample_project, settings_of, wait_for
from tests.support.label_studio import running_studio
from tests.support.opensearch import tools_folder
from tests.support.people import Person
from tests.support.programs import absent, server_folder, server_user

pytestmark = pytest.mark.live
ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path):
    """A checkout's deployment files, with the .env that the command in the docs makes."""
    for name in ("docker-compose.yml", ".env.example"):
        shutil.copy(ROOT / name, tmp_path)
    command = re.search(r"```sh\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)[1]
    subprocess.run(["sh", "-ec", command], cwd=tmp_path, check=True)
    return tmp_path


def compose_config(folder):
    command = [tools_folder() / "bin/docker-compose", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def services(folder):
    result = compose_config(folder)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


@pytest.mark.parametrize(
    "secret", ["LABEL_STUDIO_PASSWORD", "LABEL_STUDIO_API_KEY", "POSTGRES_PASSWORD", "ELASTIC_PASSWORD"]
)
def test_no_secret_has_a_default(folder, secret):
    (folder / ".env").write_text(re.sub(f"(?m)^{secret}=.+", f"{secret}=", (folder / ".env").read_text()))
    result = compose_config(folder)
    assert result.returncode and secret in result.stderr


def test_the_defaults_are_closed_and_elasticsearch_is_a_profile(folder):
    assert set(services(folder)) == {"postgres", "label-studio", "morelike"}
    (folder / ".env").write_text(re.sub("#(?=COMPOSE_PROFILES|MORELIKE_SEARCH_URL)", "", (folder / ".env").read_text()))
    found = services(folder)

    password = found["elasticsearch"]["environment"]["ELASTIC_PASSWORD"]
    assert found["morelike"]["environment"]["MORELIKE_SEARCH_URL"] == f"http://elastic:{password}@elasticsearch:9200"
    for service in found.values():
        assert service["volumes"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert "build" in service or (service["healthcheck"] and re.search(r":\d+\.\d+", service["image"]))
    environment = found["label-studio"]["environment"]
    assert environment["SSRF_PROTECTION_ENABLED"] == environment["ML_BLOCK_LOCAL_IP"] == "true"


@contextmanager
def running_postgres(environment):
    """A PostgreSQL on loopback with the user, password and database that the image would make. Yields its port."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or absent("Install Debian's postgresql.")
    port, user, password = str(free_port()), environment["POSTGRES_USER"], environment["POSTGRES_PASSWORD"]
    with server_folder() as home:

        def run(program, *arguments):
            options = {"cwd": home, "env": {"PGPASSWORD": password}, "stdout": subprocess.DEVNULL, **server_user()}
            subprocess.run([programs / program, *arguments], check=True, **options)

        (home / "password").write_text(password)
        run("initdb", "-D", "data", "-U", user, "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {home} -F")
        try:
            run("createdb", "-h", "127.0.0.1", "-p", port, "-U", user, environment["POSTGRES_DB"])
            yield port
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


def test_its_settings_run_label_studio_on_postgresql_and_the_backend(folder, monkeypatch):
    found = services(folder)
    settings = found["label-studio"]["environment"]
    token = found["morelike"]["environment"]["LABEL_STUDIO_API_KEY"]
    with (
        running_postgres(found["postgres"]["environment"]) as port,
        running_studio(
            folder / "studio", None, settings | {"POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": port}
        ) as local,
    ):
        assert not list(local.folder.glob("*.sqlite3"))
        with httpx.Client(base_url=local.url, trust_env=False) as stranger:
            stranger.get("/user/signup/")
            form = {"email": "stranger@example.com", "password": os.urandom(8).hex()}
            form["csrfmiddlewaretoken"] = stranger.cookies["csrftoken"]
            assert stranger.post("/user/signup/", data=form).status_code == 403

        for name, value in (found["morelike"]["environment"] | {"LABEL_STUDIO_URL": local.url}).items():
            monkeypatch.setenv(name, value)
        studio = Studio(local.url, token)
        project, person = sample_project(studio), Person(studio)
        morelike("attach", project, "--pages", "--stream")
        companion = settings_of(studio, project).companion
        with BackendProcess(local.url, token, folder / "backend") as backend:
            for _ in range(3):
                person.answer_page(wait_for(lambda: person.next_task(companion)), belongs)
            wait_for(lambda: sum(bool(task["annotations"]) for task in all_tasks(studio, project)) > 9 + 5)
            assert studio.get("predictions/", project=project)
            assert httpx.get(f"{backend.url}/health", trust_env=False).is_success
        assert "Traceback" not in backend.log.read_text()
