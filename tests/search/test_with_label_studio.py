"""Label Studio, the backend and a search server together."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from snorkel.labeling.model import LabelModel

from morelike.search.cluster import connection, queries
from morelike.server.backend import THREADS
from morelike.studio import stream
from morelike.studio.importing import NewText, import_project
from morelike.studio.records import Records
from tests.support.backends import (
    CLASSES,
    TRUTH,
    BackendProcess,
    Stepper,
    all_tasks,
    belongs,
    morelike,
    running_backend,
    sample_project,
    settings_of,
    wait_for,
)
from tests.support.console import Visitor, words
from tests.support.opensearch import Indices
from tests.support.people import Person, choice_result, page_items
from tests.support.search_front import make_certificate, running_front

pytestmark = pytest.mark.live


def counted(monkeypatch, owner, name):
    """The results of all calls to a function, which still does its work."""
    results, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **kwargs: results.append(real(*args, **kwargs)) or results[-1])
    return results


def status(project):
    return json.loads(morelike("status", project, "--json"))[0]


def problems(project):
    return " ".join(status(project)["problems"])


def test_the_papers_whole_pipeline(studio, indices, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "RESERVE", 20)
    searches, fits = counted(monkeypatch, queries, "more_like_this"), counted(monkeypatch, LabelModel, "fit")
    label = CLASSES[0]
    project = sample_project(studio, classes=1, seeds=10, size=len(TRUTH))
    morelike("attach", project, "--strategy", "idp")
    stepper = Stepper(studio, project, tmp_path, search_server=indices.server)
    stepper.state.pool.index = indices.name()
    person, hits = Person(studio), []
    for _ in range(5):
        assert not stepper.settle().problems
        for _ in range(10):
            task = person.next_task(project)
            hits.append(belongs(task["data"]["text"], label))
            person.submit(task, choice_result(label if hits[-1] else "other"))

    assert searches and fits
    assert indices.call("count", index=stepper.state.pool.index)["count"] == len(stepper.state.pool)
    by_chance = list(TRUTH.values()).count(label) / len(TRUTH)
    assert sum(hits) / len(hits) > 2 * by_chance


def test_a_member_cannot_point_a_project_at_another_index(studio, indices, tmp_path):
    project = sample_project(studio, size=20)
    morelike("attach", project, "--pages", "--pool-index", indices.filled(["public"]), "--text-field", "text")
    private = indices.filled(["a private text"])
    settings = Records(studio).change_settings(project, lambda settings: settings.updated({"pool_index": private}))
    with running_backend(studio, tmp_path, search_server=indices.server):
        wait_for(lambda: "not chosen with this token" in problems(project))
        assert not all_tasks(studio, settings.companion)
        morelike("attach", project, "--pool-index", private, "--text-field", "text")
        page = wait_for(lambda: all_tasks(studio, settings.companion))[0]
    assert [item["text"] for item in page_items(page)] == ["a private text"]


@pytest.mark.parametrize("pool", ["own", "existing"])
def test_only_ranking_waits_for_a_cluster_that_hangs(studio, local_studio, search_node, tmp_path, monkeypatch, pool):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 3600)
    project, person, going = sample_project(studio), Person(studio), threading.Event()
    going.set()
    with (
        Indices(search_node.server) as indices,
        running_front(search_node.url, *make_certificate(tmp_path), elastic=False) as front,
        running_backend(studio, tmp_path, search_server=front.server) as backend,
    ):
        front.fault = lambda path, *reply: going.wait() and reply
        flags = ("--pool-index", indices.filled(list(TRUTH)), "--text-field", "text") if pool == "existing" else ()
        morelike("attach", project, "--pages", *flags)
        backend.engine.wake()
        companion = settings_of(studio, project).companion
        wait_for(lambda: status(project).get("open_pages") and not problems(project))
        manager, label = Visitor(backend.url, local_studio.token), CLASSES[0]

        going.clear()
        try:
            ticked = 0
            while page := person.next_task(companion):
                person.answer_page(page, lambda *_: True)
                ticked += len(page_items(page))
            wait_for(lambda: "slow to answer, or hangs" in problems(project), 60)
            assert manager.get(f"/projects/{project}/class", params={"name": label}).status_code == 200
            with ThreadPoolExecutor(THREADS + 1) as tabs:
                path, query = f"/projects/{project}/class/seeds", {"name": label, "q": "refund"}
                searches = tabs.map(lambda _: manager.get(path, params=query), range(THREADS + 1))
                assert all("or hangs" in words(each) for each in searches)
            wait_for(lambda: sum(bool(task["annotations"]) for task in all_tasks(studio, project)) == 9 + ticked)
            wait_for(lambda: sum(each["found"] for each in status(project)["classes"]) == ticked)
        finally:
            going.set()
        wait_for(lambda: person.next_task(companion))
        wait_for(lambda: not problems(project))


def test_pages_over_an_existing_index_outlive_a_stopped_cluster(studio, local_studio, search_node, tmp_path):
    texts, person = list(TRUTH), Person(studio)
    seeds = {text: label for label in CLASSES[:2] for text in [text for text in texts if belongs(text, label)][:5]}
    project = import_project(studio, "Chats", [NewText(text, [label]) for text, label in seeds.items()]).project_id
    backend = BackendProcess(local_studio.url, local_studio.token, tmp_path, "--search-url", search_node.url)
    asked, confirmed = [], set()

    def answer(page):
        person.answer_page(page, belongs)
        for item in page_items(page):
            asked.append((page["data"]["label"], item["text"]))
            if belongs(item["text"], page["data"]["label"]):
                confirmed.add((item["text"], str(texts.index(item["text"]))))

    def new_tasks():
        tasks = [task["data"] for task in all_tasks(studio, project) if task["data"]["text"] not in seeds]
        return sorted((data["text"], data["document_id"]) for data in tasks)

    with Indices(search_node.server) as indices, backend:
        index = indices.filled(texts)
        morelike("attach", project, "--pages", "--pool-index", index, "--text-field", "text")
        companion = settings_of(studio, project).companion
        answer(wait_for(lambda: person.next_task(companion)))
        wait_for(lambda: len(all_tasks(studio, companion)) >= 4)

        search_node.stop()
        try:
            for _ in range(3):
                answer(person.next_task(companion))
            wait_for(lambda: f"Cannot reach the search server at {search_node.url}" in problems(project))
            while page := person.next_task(companion):
                answer(page)
            wait_for(lambda: new_tasks() == sorted(confirmed))
        finally:
            search_node.start()

        answer(wait_for(lambda: person.next_task(companion)))
        wait_for(lambda: not problems(project))
        wait_for(lambda: new_tasks() == sorted(confirmed))
        assert len(confirmed) >= 10 and len(asked) == len(set(asked))
        assert indices.call("count", index=index)["count"] == len(texts)
    assert "Traceback" not in backend.log.read_text()
