"""The running backend: its protocol, its connection in Model settings, its lease, and its records."""

import json
import os
import subprocess
import sys
import time

import httpx
import pytest

from morelike.errors import InputError
from morelike.studio import connections, pacing, stream
from morelike.studio.api import Studio
from morelike.studio.local import free_port
from morelike.studio.projects import change_project, project_titles, read_project
from morelike.studio.records import TITLE
from morelike.studio.steering import BY_SCORE, sampling_of
from tests.support.backends import (
    CLASSES,
    BackendProcess,
    all_tasks,
    belongs,
    morelike,
    ready_report,
    running_backend,
    sample_project,
    settings_of,
    wait_for,
    wait_until_listening,
)
from tests.support.people import Person, choice_result
from tests.support.proxy import FlakyProxy

pytestmark = pytest.mark.live


@pytest.fixture(autouse=True)
def small_reserve(monkeypatch):
    monkeypatch.setattr(stream, "RESERVE", 15)


def examples(backend, project):
    return sum(each.found + each.seeds for each in ready_report(backend, project).classes)


def steered(studio, project):
    return read_project(studio, project).sampling == BY_SCORE


def record_task(studio, project, kind):
    [home] = [id_ for id_, title in project_titles(studio).items() if title == TITLE]
    return next(
        task for task in all_tasks(studio, home) if (task["data"]["kind"], task["data"]["project"]) == (kind, project)
    )


def test_connecting_the_model_attaches_and_removing_it_detaches(open_studio, tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "ROUND_SECONDS", 2)
    studio, project = open_studio, sample_project(open_studio)
    before = sampling_of(read_project(studio, project))
    with running_backend(studio, tmp_path) as backend:
        form = {"project": project, "url": backend.url, "title": "morelike", "extra_params": '{"strategy": "mlt"}'}
        model = studio.send("POST", "ml/", form)
        wait_for(lambda: steered(studio, project))
        assert settings_of(studio, project).strategy == "mlt"
        ready_report(backend, project)
        wait_for(lambda: json.loads(morelike("status", project, "--json"))[0]["ready"])
        assert "with a webhook" in morelike("doctor", project)

        studio.send("PATCH", f"ml/{model['id']}", {**form, "extra_params": "{oops"})
        wait_for(lambda: "extra parameters must be mended" in " ".join(backend.engine.workers[project].report.problems))
        studio.send("PATCH", f"ml/{model['id']}", {**form, "extra_params": {"page_size": 5}})
        wait_for(lambda: settings_of(studio, project).page_size == 5)

        assert studio.send("POST", f"ml/{model['id']}/train", {}) is None
        everything = {"selectedItems": {"all": True, "excluded": []}}
        studio.send("POST", "dm/actions/", everything, id="retrieve_tasks_predictions", project=project)
        assert len(studio.get("predictions/", project=project)) < 40

        studio.send("DELETE", f"ml/{model['id']}")
        wait_for(lambda: not settings_of(studio, project).attached and not backend.engine.workers)
        wait_for(lambda: sampling_of(read_project(studio, project)) == before)


def test_a_webhook_brings_an_answer_in_without_a_poll(open_studio, tmp_path, monkeypatch):
    studio, project = open_studio, sample_project(open_studio)
    morelike("attach", project)
    with running_backend(studio, tmp_path) as backend:
        studio.send("POST", "ml/", {"project": project, "url": backend.url, "title": "morelike"})
        wait_for(lambda: settings_of(studio, project).connection and steered(studio, project))
        assert examples(backend, project) == 9
        monkeypatch.setattr(pacing, "FASTEST_SECONDS", 1000)
        monkeypatch.setattr(pacing, "SLOWEST_SECONDS", 1000)
        time.sleep(3)
        person = Person(studio)
        person.submit(person.next_task(project), choice_result(CLASSES[0]))
        wait_for(lambda: examples(backend, project) == 10)
    assert "cannot reach" in morelike("doctor", project, fails=True)


def test_forged_calls_change_nothing_and_a_flood_costs_little(studio, local_studio, tmp_path):
    project, unattached = sample_project(studio), sample_project(studio, title="Private")
    morelike("attach", project, "--pages")
    with (
        FlakyProxy(local_studio.url) as proxy,
        FlakyProxy(local_studio.url) as elsewhere,
        running_backend(Studio(proxy.url, local_studio.token), tmp_path) as backend,
        httpx.Client(base_url=backend.url) as client,
    ):
        ready_report(backend, project)
        before = all_tasks(studio, project)
        annotation = {"id": 1, "task": before[-1]["id"], "result": choice_result(CLASSES[0])}
        forged = {
            "hostname": elsewhere.url,
            "access_token": "x",
            "extra_params": {"strategy": "random"},
            "schema": "<View/>",
        }
        proxy.requests.clear()
        began = time.monotonic()
        for _ in range(100):
            replies = [
                client.post("/setup", json={**forged, "project": f"{unattached}.1"}),
                client.post("/predict", json={**forged, "project": f"{project}.1", "tasks": [{"id": before[0]["id"]}]}),
                client.post(
                    "/webhook",
                    json={"action": "ANNOTATION_CREATED", "project": {"id": project}, "annotation": annotation},
                ),
            ]
        assert [reply.json() for reply in replies] == [
            {"model_version": backend.engine.instance},
            {"results": [[]]},
            {"status": "ok"},
        ]
        # However many calls there are, the requests that they cause are bounded by time.
        assert len(proxy.requests) < 40 + 12 * (time.monotonic() - began)
        for body in (b"", b"[]", b"\xff", b'{"project": {"id": "../x"}}', b'{"tasks": 3}', b"[" * 100_000):
            assert all(client.post(path, content=body).is_success for path in ("/setup", "/predict", "/webhook"))
        wait_for(lambda: any(path.startswith("/api/ml/") for _, path in proxy.requests))
        assert (elsewhere.requests, settings_of(studio, unattached)) == ([], None)
        assert settings_of(studio, project).strategy == "auto"
        assert all_tasks(studio, project) == before
        assert examples(backend, project) == 9


def test_one_projects_failure_stops_no_other(studio, tmp_path):
    broken, deleted, healthy = (sample_project(studio, title=title) for title in ("Broken", "Deleted", "Healthy"))
    for project in (broken, deleted, healthy):
        morelike("attach", project, "--pages")
    with running_backend(studio, tmp_path) as backend:
        for project in (broken, deleted, healthy):
            ready_report(backend, project)
        config = read_project(studio, broken).label_config
        change_project(studio, broken, label_config=config.replace('value="$text"', 'value="$text" valueType="url"'))
        studio.send("DELETE", f"projects/{deleted}/")
        person = Person(studio)
        person.answer_page(person.next_task(settings_of(studio, healthy).companion), belongs)
        wait_for(lambda: examples(backend, healthy) > 9 and settings_of(studio, deleted) is None)
        wait_for(lambda: "from a URL" in morelike("status", broken))
        change_project(studio, broken, label_config=config)
        wait_for(lambda: "Problem" not in morelike("status", broken))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"record": {"attached": True, "strategy": "magic"}}, "Unknown strategy 'magic'"),
        ({"format": 2}, "Upgrade morelike"),
    ],
)
def test_unreadable_settings_are_reported_and_never_overwritten(studio, tmp_path, edit, message):
    project = sample_project(studio)
    morelike("attach", project)
    with running_backend(studio, tmp_path) as backend:
        ready_report(backend, project)
        task = record_task(studio, project, "settings")
        studio.send("PATCH", f"tasks/{task['id']}/", {"data": {**task["data"], **edit}})
        wait_for(lambda: message in " ".join(backend.engine.workers[project].report.problems))
        assert steered(studio, project)
    assert message in morelike("status", project)
    assert message in morelike("attach", project, fails=True)


def test_a_clean_stop_restores_the_sampling_and_a_dead_backend_leaves_its_queue(studio, local_studio, tmp_path):
    project = sample_project(studio)
    before = sampling_of(read_project(studio, project))
    morelike("attach", project)
    with BackendProcess(local_studio.url, local_studio.token, tmp_path, "--encoder", "none") as backend:
        wait_for(lambda: steered(studio, project))
        with pytest.raises(InputError, match="Another morelike is using"), running_backend(studio, backend.data_dir):
            pass
        assert "Cannot listen" in morelike("serve", "--port", backend.port, fails=True)
        backend.kill()
        assert "No backend is serving" in morelike("status", project)
        assert steered(studio, project)
        backend.start()
        wait_for(lambda: "Backend: running" in morelike("status", project))
        wait_for(lambda: json.loads(morelike("status", project, "--json"))[0]["ready"])
        assert backend.stop() == 0
    assert sampling_of(read_project(studio, project)) == before
    assert local_studio.token not in backend.log.read_text()


def test_detach_waits_for_a_running_backend(studio, tmp_path):
    project = sample_project(studio)
    before = sampling_of(read_project(studio, project))
    morelike("attach", project)
    with running_backend(studio, tmp_path) as backend:
        wait_for(lambda: steered(studio, project))
        morelike("detach", project, "--purge")
        wait_for(lambda: not backend.engine.workers)
        assert (sampling_of(read_project(studio, project)), studio.get("predictions/", project=project)) == (before, [])


STOCK_SERVER = """
import sys
from label_studio_ml.api import init_app
from morelike.server.stock import MorelikeModel
init_app(model_class=MorelikeModel, model_dir=sys.argv[2]).run(host="127.0.0.1", port=int(sys.argv[1]))
"""


def test_the_stock_server_hosts_the_same_engine(open_studio, tmp_path):
    studio, project, port = open_studio, sample_project(open_studio), free_port()
    url = f"http://127.0.0.1:{port}"
    environment = {**os.environ, "MORELIKE_ENCODER": "none", "MORELIKE_PUBLIC_URL": url}
    server = subprocess.Popen([sys.executable, "-c", STOCK_SERVER, str(port), tmp_path], env=environment)
    try:
        wait_until_listening(port)
        studio.send("POST", "ml/", {"project": project, "url": url, "title": "stock"})
        wait_for(lambda: steered(studio, project))
        person = Person(studio)
        person.submit(person.next_task(project), choice_result(CLASSES[0]))
        wait_for(lambda: json.loads(morelike("status", project, "--json"))[0]["answers"] == 10)
    finally:
        server.terminate()
        server.wait()
