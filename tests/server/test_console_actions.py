import csv
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from morelike.expansion.answers import Verdict
from morelike.expansion.groups import Group
from morelike.expansion.review import Mistake
from morelike.server.console import review
from morelike.studio import companion
from morelike.studio.attaching import Request, attach, plan_attachment
from morelike.studio.companion import create_companion
from morelike.studio.config_edit import with_choice
from morelike.studio.projects import change_project, read_project
from tests.support.backends import (
    CLASSES,
    TRUTH,
    all_tasks,
    attached,
    belongs,
    read_records,
    ready_report,
    running_backend,
    sample_project,
    settings_of,
    wait_for,
)
from tests.support.console import Visitor, fields, words
from tests.support.people import Person, choice_result, page_items

pytestmark = [pytest.mark.live, pytest.mark.slow]

FIRST, SECOND, THIRD = CLASSES[:3]


class Desk:
    """A manager at the console of one attached project."""

    def __init__(self, backend, token, project):
        self.backend, self.project, self.path = backend, project, f"/projects/{project}"
        self.visitor = Visitor(backend.url, token)

    @property
    def settings(self):
        return settings_of(self.backend.engine.studio, self.project)

    @property
    def state(self):
        return self.backend.engine.workers[self.project].state

    def get(self, path="", **params):
        return self.visitor.get(self.path + path, params=params)

    def see(self, phrase, path="", **params):
        return wait_for(lambda: phrase in words(page := self.get(path, **params)) and page, 30)

    def submit(self, path, name=None, /, **form):
        return self.visitor.submit(self.path + path, name, **form)

    def add_class(self, name, **form):
        (basis,) = fields(self.submit("/classes/new", name=name, **form), "basis")
        return self.submit("/classes/new", name=name, previewed=name, basis=basis, confirmed="", **form)


@pytest.fixture
def desk(studio, local_studio, tmp_path, request):
    project = sample_project(studio, size=200)
    attached(studio, project, **getattr(request, "param", {"pages": True}))
    with running_backend(studio, tmp_path) as backend:
        ready_report(backend, project)
        yield Desk(backend, local_studio.token, project)


def test_any_name_stays_text_and_a_class_is_added_only_as_previewed(desk, studio):
    names = ["<script>alert(1)</script>", "a/../b?c=1&d#e", '"{{7*7}}" 配送 استرداد']
    for name in names:
        desk.add_class(name, description="<i>said</i>", seeds="<img src=x>\r\n\r\n007")
        desk.see("Seeds 2" if name == names[0] else "Disputes 2", "/class", name=name)
    assert desk.settings.of(names[1]).seeds == ("<img src=x>", "007")
    for path in ("", "/class", "/class/settings", "/class/seeds", "/disputes"):
        page = desk.get(path, name=names[0], q="<img src=x>")
        assert names[0] in words(page) and not any(tag in page.text for tag in ("<script>", "<img src=x", "<i>"))
    assert set(names) < set(fields(desk.get(), "class"))
    assert desk.get("/class", name="no such").status_code == 404

    before = read_project(studio, desk.project).label_config
    for name in (FIRST.upper(), "", "x" * 201, "\ufffe"):
        assert desk.submit("/classes/new", name=name, previewed=name, confirmed="").status_code == 400
    (basis,) = fields(desk.submit("/classes/new", name="mine"), "basis")
    assert read_project(studio, desk.project).label_config == before
    theirs = change_project(studio, desk.project, label_config=with_choice(before, "class", "theirs")).label_config
    refusal = desk.submit("/classes/new", name="mine", previewed="mine", basis=basis, confirmed="")
    assert "since your preview" in words(refusal) and fields(refusal, "basis") != [basis]
    assert read_project(studio, desk.project).label_config == theirs and "mine" not in desk.settings.classes


def test_bad_values_are_refused_and_what_was_typed_is_kept(desk):
    before, good = desk.settings, {"strategy": "mlt", "goal": "recall", "page_size": "5", "patience": "12"}
    for bad in ({"strategy": "best"}, {"goal": ""}, {"page_size": "11"}, {"patience": "-1"}, {"patience": "9" * 5000}):
        assert desk.submit("/settings", **good | bad).status_code == 400
    for bad in ({"target_count": "1.5"}, {"target_recall": "0.9"}, {"target_recall": "nan"}, {"target_recall": "x"}):
        refusal = desk.submit("/class/settings", FIRST, description="worth keeping", **bad)
        assert refusal.status_code == 400 and "worth keeping" in refusal.text
    assert "2000 characters" in words(desk.submit("/class/settings", FIRST, description="x" * 2001))
    for key in ("", "3-000000000000", "-1-x", f"{10**30}-x", "999999-x"):
        assert desk.submit("/class/ruling", FIRST, text=key, ruling="yes").status_code == 400
    assert desk.submit("/class/seeds", FIRST, seeds="x" * 3 * 2**20).status_code == 413
    assert desk.settings == before

    desk.submit("/settings", **good, write_back="on")
    desk.submit("/class/settings", FIRST, target_count="2", target_recall="87.5")
    saved = desk.settings
    assert (saved.strategy, saved.page_size, saved.patience, saved.write_back) == ("mlt", 5, 12, None)
    assert (saved.of(FIRST).target_count, saved.of(FIRST).target_recall) == (2, 0.875)
    desk.see(f"{FIRST} Done", "/class", name=FIRST)
    desk.submit("/classes/state", action="reopen", **{"class": FIRST})
    desk.see(f"{FIRST} Open", "/class", name=FIRST)


def test_seeds_from_a_search_merging_catch_alls_and_the_export(desk):
    wanted = next(text for text, label in list(TRUTH.items())[100:200] if label == FIRST)
    results = desk.get("/class/seeds", name=FIRST, q=wanted)
    key = fields(results, "text")[0]
    assert wanted in words(desk.submit("/class/seeds", FIRST, text=key))
    desk.see("Seeds 4", "/class", name=FIRST)
    assert key not in fields(desk.get("/class/seeds", name=FIRST, q=wanted), "text")

    desk.submit("/class/merge", FIRST, into=SECOND)
    desk.see("Seeds 7", "/class", name=SECOND)
    desk.submit("/class/catch-all", THIRD, catch_all="on")
    desk.see("1 of 1 class is still open")
    download = desk.submit("/export", format="csv")
    assert download.headers["Content-Disposition"] == "attachment; filename=Sample.csv"
    rows = list(csv.DictReader(io.StringIO(download.content.decode("utf-8-sig"))))
    assert {(row["label"], row["origin"]) for row in rows if row["text"] == wanted} == {(SECOND, "seed")}
    assert desk.submit("/export", format="pdf").status_code == 400

    desk.submit("/class/seeds/remove", SECOND, text=key)
    desk.submit("/class/separate", FIRST)
    desk.submit("/class/catch-all", THIRD)
    desk.see("Seeds 3", "/class", name=FIRST)
    desk.submit("/classes/state", action="finish", **{"class": [FIRST, SECOND, THIRD]})
    desk.see("Yes: every class has stopped.")
    assert "Detached" in words(desk.submit("/detach"))
    assert desk.get().url.path == f"{desk.path}/attach"


@pytest.mark.parametrize("desk", [{"stream": True}], indirect=True)
def test_asking_again_makes_a_page_even_for_a_stream_and_a_contradiction_is_a_dispute(desk, studio, monkeypatch):
    row = desk.state.loop.evidence.classes[FIRST].positives[0]
    monkeypatch.setattr(review, "likely_mistakes", lambda loop, n: [Mistake(row, FIRST, Verdict.YES, 0.9, SECOND)])
    ask = fields(desk.see(f"Confirmed for {FIRST}, but looks like {SECOND}", "/mistakes"), "ask")[-1]
    # Calls are counted, since a busy Label Studio can make two projects for one.
    monkeypatch.setattr(companion, "create_companion", creating := Mock(wraps=create_companion))
    with ThreadPoolExecutor() as double_click:
        list(double_click.map(lambda _: desk.submit("/ask-again", ask=ask), range(2)))
    assert creating.call_count == 1
    desk.see("Being asked again", "/mistakes")
    assert desk.submit("/ask-again", ask=ask).status_code == 400
    assert not desk.settings.pages
    (page,) = wait_for(lambda: all_tasks(studio, desk.settings.companion))
    assert [item["text"] for item in page_items(page)] == desk.state.texts([row])

    Person(studio).answer_page(page, lambda *_: False)
    dispute = desk.see("For now it does.", "/disputes")
    assert f"?task={page_items(page)[0]['task']}" in dispute.text
    desk.submit("/class/ruling", FIRST, text=fields(dispute, "text")[0], ruling="no")
    desk.see("No answers disagree.", "/disputes")
    desk.see("ruled no", "/class", name=FIRST, list="rejected")
    desk.submit("/class/ruling", FIRST, text=fields(dispute, "text")[0], ruling="undo")
    desk.see("For now it does.", "/disputes")


@pytest.mark.parametrize("desk", [{"stream": True}], indirect=True)
def test_asking_again_finds_the_pages_that_the_settings_no_longer_name(desk, studio):
    _twin, earlier = (create_companion(studio, read_project(studio, desk.project)).id for _ in range(2))
    key = fields(desk.get("/class", name=FIRST, list="seeds"), "text")[0]
    desk.submit("/ask-again", ask=f"{key} {FIRST}")
    assert desk.settings.companion == earlier


def test_attaching_twice_at_once_makes_one_project_of_pages(studio):
    project, records = read_project(studio, sample_project(studio, size=20)), read_records(studio)
    plan = plan_attachment(studio, records, project, Request(pages=True))
    assert attach(studio, records, plan).companion == attach(studio, records, plan).companion


def test_messages_are_shown_as_they_are_and_name_the_consoles_remedy(desk, studio):
    version = "v2 --pages, run: morelike attach it"
    task = all_tasks(studio, desk.project)[-1]
    studio.send("POST", "predictions/", {"task": task["id"], "result": [], "model_version": version})
    change_project(studio, desk.project, model_version=version)
    assert f"its predictions from {version!r}" in words(desk.submit("/attach", mode="both"))
    studio.send("DELETE", f"projects/{desk.settings.companion}/")
    desk.backend.engine.cue(desk.project)
    desk.see("For new pages, apply the modes again in the console's Settings")


def test_a_slow_list_holds_up_no_one_and_a_group_becomes_a_class(desk, studio, monkeypatch):
    release, real = threading.Event(), review.missing_classes

    def slow(loop, n):
        release.wait(60)
        rows = loop.rank(FIRST, 150)[-5:]
        return [Group(rows, ["some", "words"], rows), *real(loop, n)]

    monkeypatch.setattr(review, "missing_classes", slow)
    assert "Looking for groups" in words(desk.get("/missing"))
    companion = desk.settings.companion
    pages = all_tasks(studio, companion)
    for page in pages:
        Person(studio).answer_page(page, belongs)
    wait_for(lambda: len(all_tasks(studio, companion)) > len(pages), 30)
    with desk.state.lock:
        assert "Are we done?" in words(desk.get())
    assert "Looking for groups" in words(desk.get("/missing"))

    release.set()
    offered = fields(desk.see("Make it a class", "/missing"), "offered")[:3]
    row = int(offered[0].partition("-")[0])
    Person(studio).submit(desk.state.tasks_of(row)[0].id, choice_result("other"))
    wait_for(lambda: row in desk.state.closed_rows)
    desk.add_class("a group", offered=offered, text=offered[:2])
    desk.see("Seeds 2", "/class", name="a group")


def test_a_second_backend_shows_the_figures_of_the_first(desk, studio, local_studio, tmp_path):
    with running_backend(studio, tmp_path / "second") as second:
        other = Desk(second, local_studio.token, desk.project)
        assert "serves this project" in words(other.see("3 of 3 classes are still open"))
        assert other.get("/class", name=FIRST).url.path == desk.path
