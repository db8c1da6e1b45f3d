"""What a released morelike stored must open whole in every later one. `format_1/` is never regenerated."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from morelike.search.embedded import EmbeddedPool
from morelike.studio.formats import FORMAT, NewerFormatError
from morelike.studio.journal import Journal
from morelike.studio.labels import export_rows
from morelike.studio.marks import our_labels
from morelike.studio.mirror import Mirror
from morelike.studio.page import read_page
from morelike.studio.projects import Project
from morelike.studio.records import TITLE, Records
from morelike.studio.settings import Settings
from morelike.studio.state import ProjectState
from morelike.studio.task_cache import TaskCache
from morelike.studio.tasks import read_task
from morelike.studio.written import Written

FOLDER = Path(__file__).parent / "format_1"
PROJECT = Project(**json.loads((FOLDER / "project.json").read_bytes()))


def listed(name, format_=1):
    lines = (FOLDER / f"{name}.jsonl").read_text("utf-8").replace('"format": 1', f'"format": {format_}').splitlines()
    return list(map(json.loads, lines))


def mirror_of(name):
    mirror = Mirror(None, 0)
    for raw in listed(name):
        mirror.put(read_task(raw))
    return mirror


class RecordedStudio:
    def __init__(self, tasks):
        self._tasks = tasks

    def get(self, path, **_):
        if path == "projects/":
            return {"results": [{"id": 1, "title": TITLE}], "next": None, "count": 1}
        return {"tasks": self._tasks, "total": len(self._tasks)}

    def send(self, method, path, body):
        next(task for task in self._tasks if path == f"tasks/{task['id']}/").update(body)


def stored_records(format_=1):
    records = Records(RecordedStudio(listed("records", format_)))
    records.read()
    return records


def stored_cache(folder, format_=1):
    cache = TaskCache(folder, "http://studio", PROJECT)
    cache.path.parent.mkdir()
    with closing(sqlite3.connect(cache.path)) as database:
        database.executescript(f"{(FOLDER / 'task_cache.sql').read_text()} PRAGMA user_version = {format_};")
    return cache


def test_settings_pages_and_written_labels_open_whole():
    records = stored_records()
    settings = records.get(Settings, PROJECT.id)
    state = ProjectState(EmbeddedPool(None), mirror_of("tasks"), PROJECT, settings)
    state.written = Written(records.get(Journal, PROJECT.id))
    state.configure(PROJECT, settings)
    state.follow(mirror_of("pages"))
    state.apply()
    assert {(row.text, row.label, row.origin) for row in export_rows(state, rejections=True)} == {
        ("refund me", "refund", "seed"),
        ("I want my money back", "refund", "seed"),
        ("my parcel is late", "late", "seed"),
        ("my money, back to me", "refund", "confirmed"),
        ("parcel late again", "late", "confirmed"),
        ("give my money back now", "refund", "rejected"),
    }
    assert (state.plans["refund"].description, state.plans["refund"].target_count) == ("Wants money back", 50)
    assert state.plans["late"].paused
    assert state.book.open and state.pushed and not state.withdrawn
    labelled = [place for row in state.closed_rows if state.ours(row) for place in state.book.places(row)]
    assert labelled and any(state.written.has(*place) for place in labelled)
    assert records.get(Journal, PROJECT.id).restore.sampling == "Sequential sampling"
    assert [each.found for each in records.lease(PROJECT.id).report.classes] == [0, 1]


def test_the_task_cache_opens_whole(tmp_path):
    tasks, _ = stored_cache(tmp_path).load()
    stored = mirror_of("tasks").tasks
    assert {id_: (task.data, task.annotations, task.pushes) for id_, task in tasks.items()} == {
        id_: (task.data, task.annotations, task.pushes) for id_, task in stored.items()
    }


@pytest.mark.parametrize(("carriers", "format_"), [({}, 1), ({7: {0: 12}}, 2)])
def test_a_journal_is_stored_in_the_oldest_format_that_holds_it(carriers, format_):
    tasks, journal = listed("records"), Journal(written={7: 1}, carriers=carriers)
    writer, reader = Records(RecordedStudio(tasks)), Records(RecordedStudio(tasks))
    writer.read()
    writer.put(PROJECT.id, journal)
    reader.read()
    assert reader.get(Journal, PROJECT.id) == journal
    assert [task["data"]["format"] for task in tasks if task["data"]["kind"] == "journal"] == [format_]


def test_a_newer_format_is_refused_everywhere(tmp_path):
    newer = FORMAT + 1
    annotations = [each for raw in listed("tasks", newer) for each in read_task(raw).annotations]
    cache = stored_cache(tmp_path, newer)
    for read in (
        lambda: stored_records(newer).get(Settings, PROJECT.id),
        lambda: read_page(read_task(listed("pages", newer)[0])),
        lambda: list(map(our_labels, annotations)),
        lambda: stored_records(Journal.NEWEST_FORMAT + 1).get(Journal, PROJECT.id),
        cache.load,
    ):
        with pytest.raises(NewerFormatError, match="Upgrade morelike"):
            read()
    assert cache.path.exists()
