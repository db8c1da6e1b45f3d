"""Pages mode and write-back against a real Label Studio."""

import csv
import io
from collections import Counter

import pytest

from morelike.studio import page_book, pages, reconciler, stream, write_back
from morelike.studio.config import read_config
from morelike.studio.projects import change_project, create_project, project_titles, read_project
from morelike.studio.records import TITLE
from tests.support.backends import (
    CLASSES,
    Stepper,
    all_tasks,
    belongs,
    morelike,
    sample_project,
    settings_of,
    written_labels,
)
from tests.support.configs import CONFIGS
from tests.support.people import Person, choice_result, page_items, page_result, times_asked

pytestmark = pytest.mark.live


class Run:
    """A project in Pages mode, and one person at its companion."""

    def __init__(self, studio, project, folder, *flags):
        morelike("attach", project, "--pages", *flags)
        self.studio, self.project, self.companion = studio, project, settings_of(studio, project).companion
        self.person, self.stepper = Person(studio), Stepper(studio, project, folder)
        self.exported = folder / "labels.csv"
        self.settle = self.stepper.settle
        self.settle()

    def next_page(self):
        return self.person.next_task(self.companion)

    def open_pages(self):
        return [page for page in all_tasks(self.studio, self.companion) if not page["annotations"]]

    def tick(self, *positions, unsure=()):
        page = self.next_page()
        items = page_items(page)
        answer = self.person.submit(
            page, page_result(*([items[at]["key"] for at in each] for each in (positions, unsure)))
        )
        self.settle()
        return page, items, answer

    def written(self):
        return written_labels(self.studio, self.project)

    def annotations_of(self, task_id):
        return self.studio.get(f"tasks/{task_id}/annotations/")

    def ask_again(self, label, text):
        review = {"key": f"{label} {text}", "label": label, "texts": [text]}
        self.stepper.records.change_settings(self.project, lambda old: old.updated({"reviews": [review]}))
        self.settle()
        return all_tasks(self.studio, self.companion)[-1]

    def export(self, *flags):
        morelike("export", self.project, "--encoder", "none", "-o", self.exported, "--force", *flags)
        return list(csv.DictReader(io.StringIO(self.exported.read_text("utf-8-sig"))))


@pytest.fixture(autouse=True)
def same_at_any_speed(monkeypatch):
    monkeypatch.setattr(pages, "LEAD_SECONDS", -60)
    monkeypatch.setattr(write_back, "SHARE_WHILE_BUSY", 1)


@pytest.fixture
def run(studio, tmp_path):
    return Run(studio, sample_project(studio), tmp_path)


def chosen(*labels):
    return [{"choices": list(labels)}]


def test_ticks_go_back_credited_and_follow_edits_and_deletions(run):
    run.person = Person.sign_up(run.studio.url)
    page, items, answer = run.tick(0, 1, 2, unsure=[2, 3])
    label = page["data"]["label"]
    assert run.written() == {items[0]["task"]: chosen(label), items[1]["task"]: chosen(label)}
    assert run.annotations_of(items[0]["task"])[0]["completed_by"] == run.person.id
    [report] = [each for each in run.settle().classes if each.label == label]
    assert (report.found, report.rejected) == (2, 6)
    stock_export = run.studio.get(f"projects/{run.project}/export", exportType="JSON_MIN")
    assert {row["id"]: row["class"] for row in stock_export}[items[0]["task"]] == label
    assert Counter(row["origin"] for row in run.export("--rejections")) == {"seed": 9, "confirmed": 2, "rejected": 6}

    run.person.edit(answer, page_result([items[1]["key"], items[4]["key"], "none"]))
    run.settle()
    assert run.written() == {items[1]["task"]: chosen(label), items[4]["task"]: chosen(label)}
    run.person.delete(answer)
    run.settle()
    assert run.written() == {}


def test_what_a_person_edits_is_theirs_and_what_they_delete_stays_deleted(run, tmp_path):
    _, items, answer = run.tick(0, 1, 2)
    edited, deleted, kept = (run.annotations_of(item["task"])[0] for item in items[:3])
    run.person.edit(edited, choice_result("other"))
    run.person.delete(deleted)
    for stepper in (run.stepper, Stepper(run.studio, run.project, tmp_path / "rebuilt")):
        assert sum(each.found for each in stepper.settle().classes) == 1
        assert run.annotations_of(deleted["task"]) == []
    assert run.annotations_of(kept["task"])[0]["id"] == kept["id"]

    run.person.delete(answer)
    run.settle()
    assert run.written() == {edited["task"]: chosen("other")}


def test_pages_wait_stay_on_a_class_and_never_share_a_text(run):
    labels = []
    for _ in range(8):
        page = run.next_page()
        labels.append(page["data"]["label"])
        run.person.answer_page(page, belongs)
        assert run.settle().open_pages >= 3
    assert max(times_asked(all_tasks(run.studio, run.companion)).values()) == 1
    assert len(set(labels)) <= 3 and labels[0] == labels[1]


def test_a_fast_team_gets_more_pages_ahead(run, monkeypatch):
    run.tick(0)
    usual = run.settle().open_pages
    monkeypatch.setattr(pages, "LEAD_SECONDS", 3600)
    run.tick(0)
    assert run.settle().open_pages == usual + 2


def test_the_backlog_of_a_team_that_never_pauses_stops_growing(run, monkeypatch):
    monkeypatch.setattr(reconciler, "BUSY_SECONDS", 3600)
    monkeypatch.setattr(write_back, "SHARE_WHILE_BUSY", 1e-6)
    monkeypatch.setattr(write_back, "LONG_BACKLOG", 15)
    monkeypatch.setattr(write_back, "OWED_SLICE_SECONDS", 3600)
    backlogs, worker = [], run.stepper.reconciler
    for _ in range(4):
        run.person.answer_page(run.next_page(), lambda *_: True)
        worker.pace.hurry()
        while not worker.step(run.stepper.state.settings):
            pass
        backlogs.append(worker.report.backlog)
    assert 0 < backlogs[0] < 10 < backlogs[-1] <= 15
    assert len(run.written()) == 40 - backlogs[-1]


def test_a_page_that_two_people_were_served_keeps_both_answers_and_counts_once(run):
    page, items, _ = run.tick(0, 1)
    second = Person.sign_up(run.studio.url)
    second.submit(page, page_result(item["key"] for item in items[:2]))
    [report] = [each for each in run.settle().classes if each.label == page["data"]["label"]]
    assert (report.asked, report.found, report.rejected, report.disputes) == (10, 2, 8, 0)
    assert run.written() == {item["task"]: chosen(report.label) for item in items[:2]}
    assert [each["completed_by"] for each in run.annotations_of(page["id"])] == [run.person.id, second.id]


def test_a_skipped_pages_texts_go_back_to_the_pool(studio, tmp_path):
    run = Run(studio, sample_project(studio, classes=1), tmp_path)
    page = run.next_page()
    run.person.submit(page, page_result([page_items(page)[0]["key"]]), skip=True)
    run.settle()
    assert run.written() == {}
    assert any(page_items(page)[0] in page_items(each) for each in run.open_pages())


def test_an_abandoned_pages_claim_lapses(run):
    abandoned = Person.sign_up(run.studio.url).next_task(run.companion)
    run.tick(0)
    now = run.studio.now().timestamp() + 5
    assert abandoned["id"] in [each.task.id for each in run.stepper.state.book.claims(now)]
    assert abandoned["id"] not in [
        each.task.id for each in run.stepper.state.book.claims(now + page_book.CLAIM_SECONDS)
    ]


def test_two_answers_that_disagree_are_asked_again(studio, tmp_path):
    run = Run(studio, sample_project(studio, classes=1), tmp_path)
    page, items, _ = run.tick(0, 1)
    Person.sign_up(run.studio.url).submit(page, page_result([items[0]["key"]]))
    assert sum(each.disputes for each in run.settle().classes) == 1
    assert list(run.written()) == [items[0]["task"]]
    run.tick()
    [again] = [each for each in run.open_pages() if items[1] in page_items(each)]
    assert page_items(again)[0] == items[1]
    run.person.submit(again, page_result([items[1]["key"]]))
    run.settle()
    assert run.written()[items[1]["task"]] == chosen(page["data"]["label"])


def test_a_text_ticked_for_two_exclusive_classes_is_a_tie_and_an_annotation_outranks_pages(run):
    page, items, _ = run.tick(0, 1)
    rival = next(label for label in CLASSES if label != page["data"]["label"])
    run.person.answer_page(run.ask_again(rival, items[0]["text"]), lambda *_: True)
    own = run.person.submit(items[1]["task"], choice_result(rival))
    run.settle()
    assert run.written() == {}
    assert [each["id"] for each in run.annotations_of(items[1]["task"])] == [own["id"]]


def test_overlapping_classes_are_written_only_on_request_and_in_one_annotation(studio, tmp_path):
    project = sample_project(studio)
    config = read_project(studio, project).label_config.replace('"single"', '"multiple"')
    change_project(studio, project, label_config=config)
    run = Run(studio, project, tmp_path)
    page, items, _ = run.tick(0)
    other = next(label for label in CLASSES if label != page["data"]["label"])
    assert run.written() == {}
    assert "--write-back" in " ".join(run.settle().notes)
    assert [row["label"] for row in run.export() if row["origin"] == "confirmed"] == [page["data"]["label"]]

    morelike("attach", project, "--write-back")
    run.settle()
    run.person.answer_page(run.ask_again(other, items[0]["text"]), lambda *_: True)
    run.settle()
    assert run.written() == {items[0]["task"]: chosen(*sorted([other, page["data"]["label"]]))}


def test_imported_votes_each_count_but_a_persons_second_answer_replaces_the_first(run):
    votes = [{"result": choice_result(label)} for label in (CLASSES[0], CLASSES[0], CLASSES[1])]
    run.studio.send("POST", f"projects/{run.project}/import", [{"data": {"text": "voted on"}, "annotations": votes}])
    task = run.studio.send("POST", "tasks/", {"project": run.project, "data": {"text": "thought over"}})
    for vote in votes:
        run.person.submit(task, vote["result"])
    labels = {row["text"]: row["label"] for row in run.export()}
    assert (labels["voted on"], labels["thought over"]) == (CLASSES[0], CLASSES[1])


def test_both_modes_learn_from_each_other(studio, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "RESERVE", 15)
    run = Run(studio, sample_project(studio), tmp_path, "--stream")
    page, items, _ = run.tick(0, 1)
    task = run.person.next_task(run.project)
    assert task["id"] not in (items[0]["task"], items[1]["task"])
    run.person.submit(task, choice_result(page["data"]["label"]))
    assert sum(each.found + each.seeds for each in run.settle().classes) == 9 + 3


def test_copies_are_asked_once_and_exported_only_as_guesses(run):
    _, items, _ = run.tick(0)
    copy = run.studio.send(
        "POST", "tasks/", {"project": run.project, "data": {"text": items[0]["text"].upper() + " !"}}
    )
    run.settle()
    assert list(run.written()) == [items[0]["task"]]
    assert str(copy["id"]) not in [row["task_id"] for row in run.export()]
    assert {row["task_id"]: row["origin"] for row in run.export("--guesses")}[str(copy["id"])] == "guessed"
    run.studio.send("DELETE", f"tasks/{items[0]['task']}/")
    run.settle()
    assert list(run.written()) == [copy["id"]]


def add_copies(run, item, count):
    body = {"project": run.project, "data": {"text": item["text"]}}
    return [run.studio.send("POST", "tasks/", body)["id"] for _ in range(count)]


def test_a_label_passes_from_copy_to_copy_until_someone_deletes_it(run, tmp_path):
    _, [item, *_], _ = run.tick(0)
    first, second = add_copies(run, item, 2)
    for gone, heir in ((item["task"], first), (first, second)):
        run.studio.send("DELETE", f"tasks/{gone}/")
        run.settle()
        assert list(run.written()) == [heir]
    run.person.delete(run.annotations_of(second)[0])
    for stepper in (Stepper(run.studio, run.project, tmp_path / "rebuilt"), run.stepper):
        assert sum(each.found for each in stepper.settle().classes) == 0
        assert run.written() == {}


def test_a_deleted_label_does_not_pass_to_a_copy_when_its_task_goes_too(run, tmp_path):
    _, [item, *_], _ = run.tick(0)
    add_copies(run, item, 1)
    run.person.delete(run.annotations_of(item["task"])[0])
    run.settle()
    run.studio.send("DELETE", f"tasks/{item['task']}/")
    for stepper in (Stepper(run.studio, run.project, tmp_path / "rebuilt"), run.stepper):
        stepper.settle()
        assert run.written() == {}


def test_a_label_follows_its_task_through_an_edit_and_goes_with_its_deletion(run):
    _, items, _ = run.tick(0, 1)
    run.studio.send("PATCH", f"tasks/{items[0]['task']}/", {"data": {"text": "with the typo mended"}})
    run.studio.send("DELETE", f"tasks/{items[1]['task']}/")
    assert sum(each.found for each in run.settle().classes) == 1
    assert list(run.written()) == [items[0]["task"]]


def test_detach_keeps_the_answers_and_undo_removes_only_what_is_ours(run, tmp_path):
    _, items, _ = run.tick(0, 1)
    run.person.edit(run.annotations_of(items[0]["task"])[0], choice_result("other"))
    morelike("detach", run.project)
    assert len(run.written()) == 2
    assert "no more pages" in read_project(run.studio, run.companion).description
    assert "Deleted 1 annotations" in morelike("detach", run.project, "--undo")
    assert list(run.written()) == [items[0]["task"]]
    assert len(Run(run.studio, run.project, tmp_path / "again").written()) == 2


def test_written_labels_outlive_the_companion(run, tmp_path):
    run.tick(0, 1, 2)
    written = run.written()
    run.studio.send("DELETE", f"projects/{run.companion}/")
    for stepper in (run.stepper, Stepper(run.studio, run.project, tmp_path / "rebuilt")):
        assert sum(each.found + each.seeds for each in stepper.settle().classes) == 9 + 3
    assert "rejections on 1 answered pages, and 0 confirmed labels" in morelike("status", run.project)
    assert "Kept 3 annotations" in morelike("detach", run.project, "--undo")
    again = Run(run.studio, run.project, tmp_path / "again")
    assert again.written() == written
    assert not {item["task"] for item in page_items(again.next_page())} & written.keys()


def test_the_project_says_when_every_class_is_done(studio, tmp_path):
    run = Run(studio, sample_project(studio), tmp_path, "--patience", 10, "--strategy", "mlt")
    while run.next_page():
        run.tick()
    assert "Every class is done" in read_project(studio, run.companion).description


def test_merged_classes_share_their_labels(run):
    page, items, _ = run.tick(0)
    old = page["data"]["label"]
    new = next(label for label in CLASSES if label != old)
    run.stepper.records.change_settings(
        run.project, lambda settings: settings.updated({"classes": {old: {"merged_into": new}}})
    )
    [merged] = [each for each in run.settle().classes if each.label == new]
    assert (merged.found + merged.seeds, merged.rejected) == (7, 0)
    assert run.written() == {items[0]["task"]: chosen(new)}
    run.stepper.records.change_settings(
        run.project, lambda settings: settings.updated({"classes": {old: {"merged_into": None}}})
    )
    run.settle()
    assert run.written() == {items[0]["task"]: chosen(old)}


def test_a_ruling_for_another_class_replaces_the_written_label_until_someone_deletes_it(run):
    page, [item, *_], _ = run.tick(0)
    other = next(label for label in CLASSES if label != page["data"]["label"])
    ruling = {"text": item["text"], "label": other, "belongs": True, "who": run.person.id}
    run.stepper.records.change_settings(run.project, lambda settings: settings.updated({"rulings": [ruling]}))
    run.settle()
    assert run.written() == {item["task"]: chosen(other)}
    run.person.delete(run.annotations_of(item["task"])[0])
    run.settle()
    assert run.written() == {}


def test_pages_are_found_again_after_the_settings_were_lost(run, tmp_path):
    run.tick(0, 1)
    [home] = [id_ for id_, title in project_titles(run.studio).items() if title == TITLE]
    run.studio.send("DELETE", f"projects/{home}/")
    again = Run(run.studio, run.project, tmp_path / "again")
    assert again.companion == run.companion
    assert sum(each.rejected for each in again.settle().classes) == 8


@pytest.mark.parametrize("case", CONFIGS.values(), ids=CONFIGS)
def test_an_existing_config_works_in_both_modes(studio, tmp_path, case):
    project = create_project(studio, "Existing", case.xml).id
    control = read_config(case.xml)
    seeds = zip(case.labels, ["I want my money back", "the parcel is late"], strict=True)
    tasks = [{"data": case.data(text), "annotations": [{"result": [control.result([label])]}]} for label, text in seeds]
    tasks += [{"data": case.data(f"my parcel {number} is late")} for number in range(3)]
    studio.send("POST", f"projects/{project}/import", tasks)
    (paused := tmp_path / "settings.yaml").write_text("classes: {refund: {paused: true}}")
    run = Run(studio, project, tmp_path, "--write-back", "--settings", paused)
    _, items, _ = run.tick(0, unsure=[1])
    assert run.written() == {items[0]["task"]: [case.second_value]}

    more = studio.send("POST", f"projects/{project}/import", [case.data("so late again")], return_task_ids=True)
    morelike("attach", project, "--stream", "--no-pages")
    run.settle()
    assert run.person.next_task(project)["id"] == more["task_ids"][0]
