import csv
from collections import Counter

import pytest

from morelike.cli.init import _new_texts
from morelike.files.reading import read_table
from morelike.files.table import Record, Table
from morelike.studio import reconciler
from morelike.studio.importing import NewText, import_project
from morelike.studio.projects import find_project
from tests.support.backends import CLASSES, TRUTH, Stepper, all_tasks, belongs, morelike, settings_of
from tests.support.people import Person, page_items

WANTED = CLASSES[:3]
POOL = list(TRUTH)[:200]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "inbox.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([("Ticket", "Message"), *enumerate(POOL)])
    seeds = {label: [text for text in TRUTH if belongs(text, label)] for label in WANTED}
    with (tmp_path / "seeds.csv").open("w", encoding="cp1252", newline="") as file:
        rows = [(text, label) for label, texts in seeds.items() for text in (texts[0], texts[-2], texts[-1])]
        csv.writer(file).writerows([("Exemple à lire", "Intent"), *rows])
    return "inbox.csv", "--seeds", "seeds.csv", "--seeds-encoding", "cp1252"


def test_a_dry_run_needs_no_server(files, monkeypatch):
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    output = morelike("init", *files, "--dry-run")
    assert "Pool: 200 rows\n  text column: Message\n  other columns: Ticket\n" in output
    assert all(f"3  {label}\n" in output for label in WANTED)


def test_a_column_called_text_does_not_displace_another():
    record = Record("hello", (), {"text": "one", "text_original": "two"})
    table = Table([record], "message", None, list(record.columns))
    (new,) = _new_texts(table, table)
    assert (new.columns["text_original"], new.columns["text_original_original"]) == ("two", "one")


def test_a_message_names_the_flag_for_the_file_at_fault(files):
    assert "--seeds-encoding" in morelike("init", *files[:3], "--dry-run", fails=True)


def test_a_pool_without_seeds_is_refused(files):
    assert "--seeds" in morelike("init", "inbox.csv", fails=True)


@pytest.mark.live
def test_run_again_it_adds_only_what_is_new(studio, files, tmp_path):
    assert "Added 206 texts" in morelike("init", *files, "--stream")
    project = find_project(studio, "inbox").id
    before = settings_of(studio, project)
    with (tmp_path / "inbox.csv").open("a", encoding="utf-8") as file:
        file.write("200;007\n201;007\n")
    (tmp_path / "seeds.csv").write_text(f"text,label\n007,{WANTED[0].upper()}\n")
    assert "Added 2 texts; 200 were there" in morelike("init", *files)
    tasks = all_tasks(studio, project)
    assert Counter(len(task["annotations"]) for task in tasks) == {0: 198, 1: 10}
    assert tasks[-1]["data"] == {"text": "007", "Ticket": "201"}
    assert tasks[-2]["annotations"][0]["result"][0]["value"] == {"choices": [WANTED[0]]}
    assert settings_of(studio, project) == before


@pytest.mark.live
def test_a_project_that_only_shares_the_files_name_is_left_alone(studio, files):
    theirs = import_project(studio, "inbox", [NewText("their text", ["their class"])]).project_id
    before = find_project(studio, "inbox").label_config
    assert "--title" in morelike("init", *files, fails=True)
    assert (find_project(studio, "inbox").label_config, len(all_tasks(studio, theirs))) == (before, 1)
    assert "Added 206 texts" in morelike("init", *files, "--title", "inbox")
    assert len(all_tasks(studio, theirs)) == 207


@pytest.mark.live
def test_from_two_files_to_predictions(studio, files, tmp_path, monkeypatch):
    monkeypatch.setattr(reconciler, "BUSY_SECONDS", 0)  # write-back need not yield to this annotator
    morelike("init", *files)
    project = find_project(studio, "inbox").id
    backend, person = Stepper(studio, project, tmp_path / "data"), Person(studio)
    picked = set()
    for _ in range(9):
        backend.settle()
        page = person.next_task(settings_of(studio, project).companion)
        person.answer_page(page, belongs)
        picked |= {item["text"] for item in page_items(page) if belongs(item["text"], page["data"]["label"])}
    backend.settle()

    place = "--encoder", "none", "--data-dir", tmp_path / "export"
    morelike("export", project, "-o", "labels.xlsx", "--guesses", "--rejections", *place)
    export = read_table("labels.xlsx")
    confirmed = [record for record in export.records if record.columns["origin"] == "confirmed"]
    assert {record.text for record in confirmed} == picked != set()
    assert all(belongs(record.text, *record.labels) for record in confirmed)
    assert all(POOL[int(record.columns["Ticket"])] == record.text for record in confirmed)

    assert f"{len(picked) + 9} confirmed texts" in morelike("train", "labels.xlsx")
    unseen = [text for text in list(TRUTH)[200:] if TRUTH[text] in WANTED and text not in export.texts]
    (tmp_path / "new.txt").write_text("\n".join(unseen), encoding="utf-8")
    morelike("predict", "model.morelike", "new.txt", "-o", "predictions.jsonl", "--none-below", 0)
    right = [record.guesses == (TRUTH[record.text],) for record in read_table("predictions.jsonl").records]
    assert sum(right) > 0.6 * len(unseen)
