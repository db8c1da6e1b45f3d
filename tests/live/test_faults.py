"""Seeded faults against a real Label Studio, with both modes on. MORELIKE_TEST_FAULTS sets how many."""

import json
import logging
import os
import random
import resource
import shutil
import time

import httpx
import pytest

from morelike.studio.config_edit import with_choice
from morelike.studio.projects import change_project, project_titles, read_project
from morelike.studio.records import TITLE
from morelike.studio.status import read_status
from morelike.studio.workspace import Workspace
from tests.support.backends import (
    TRUTH,
    BackendProcess,
    all_tasks,
    belongs,
    morelike,
    read_records,
    sample_project,
    settings_of,
    wait_for,
)
from tests.support.people import Person, choice_result, page_items, page_result, times_asked
from tests.support.proxy import FlakyProxy

pytestmark = [pytest.mark.live, pytest.mark.timeout(0)]

log = logging.getLogger(__name__)

FLAGS = ("--encoder", "none")


class Trial:
    """Keeps its own account of what people answered, to hold Label Studio and the backend against."""

    def __init__(self, studio, local, proxy, folder, seed):
        self.studio, self.local, self.proxy, self.folder = studio, local, proxy, folder
        self.random, self.person = random.Random(seed), Person(studio)
        self.project = sample_project(studio, classes=8, size=len(TRUTH))
        morelike("attach", self.project, "--pages", "--stream", "--patience", 100_000, "--page-size", 3)
        self.companion = settings_of(studio, self.project).companion
        self.backend = BackendProcess(proxy.url, local.token, folder, *FLAGS)
        self.own = {task["id"]: task["annotations"] for task in all_tasks(studio, self.project) if task["annotations"]}
        self.pages = {}  # by page: its task, our answer, and the source tasks ticked
        self.deleted = set()

    def answer(self):
        act = self.random.choice(["page", "page", "stream", "edit", "delete"])
        if act == "page" and (page := self.person.next_task(self.companion)):
            ticked = {item["task"] for item in page_items(page) if belongs(item["text"], page["data"]["label"])}
            self.pages[page["id"]] = page, self.person.answer_page(page, belongs), ticked
        elif act == "stream" and (task := self.person.next_task(self.project)):
            self.own[task["id"]] = [self.person.submit(task, choice_result(TRUTH[task["data"]["text"]]))]
        elif act == "edit" and self.pages:
            page, answer, ticked = self.pages[self.random.choice(sorted(self.pages))]
            ticked -= set(sorted(ticked)[:1])
            self.person.edit(answer, page_result(item["key"] for item in page_items(page) if item["task"] in ticked))
        elif act == "delete" and self.pages:
            self.person.delete(self.pages.pop(self.random.choice(sorted(self.pages)))[1])

    def faults(self):
        return [self.spoil_requests] * 3 + [
            self.kill,
            self.lose_data_folder,
            self.damage_data_folder,
            self.fill_disk,
            self.restart_label_studio,
            self.revoke_token,
            self.muddle_webhooks,
            self.start_second_backend,
            self.edit_config,
            self.delete_task,
            self.delete_settings_project,
        ]

    def spoil_requests(self):
        self.proxy.faults += [(kind, self.random.random() < 0.8) for kind in self.random.sample(FlakyProxy.KINDS, 4)]

    def kill(self, meanwhile=lambda: None, **options):
        time.sleep(self.random.random())
        self.backend.kill()
        meanwhile()
        # A backend does not start with a token that is refused, so the operator has mended that by now.
        self.proxy.faults = [fault for fault in self.proxy.faults if fault[0] != "401"]
        self.backend.start(**options)

    def lose_data_folder(self):
        self.kill(lambda: shutil.rmtree(self.backend.data_dir))

    def damage_data_folder(self):
        def damage():
            for path in self.backend.data_dir.glob("tasks/*.sqlite"):
                content = path.read_bytes()
                start = self.random.randrange(len(content) + 1)
                path.write_bytes(content[:start] + self.random.randbytes(3000) + content[start + 3000 :])

        self.kill(damage)

    def fill_disk(self):
        self.kill(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
        self.answer()
        self.wait_for_problem("data folder cannot be written")
        self.kill()

    def restart_label_studio(self):
        self.local.stop()
        self.local.launch()
        self.local.wait_until_ready()

    def revoke_token(self):
        self.proxy.faults += [("401", False)] * 12

    def muddle_webhooks(self):
        events = [{"action": "ANNOTATION_CREATED", "project": {"id": id_}} for id_ in (self.project, self.companion)]
        for event in self.random.choices([*events, {"action": "ANNOTATIONS_DELETED", "annotations": [{"id": 1}]}], k=8):
            httpx.post(f"{self.backend.url}/webhook", json=event)

    def start_second_backend(self):
        with BackendProcess(self.local.url, self.local.token, self.folder / "second", *FLAGS) as second:
            self.answer()
            wait_for(lambda: "this one stands by" in second.log.read_text())
        second.log.unlink()

    def edit_config(self):
        config = read_project(self.studio, self.project).label_config
        if '<Choice value="spare"/>' in config:
            config = config.replace('<Choice value="spare"/>', "")
        else:
            config = with_choice(config, "class", "spare")
        change_project(self.studio, self.project, label_config=config)

    def delete_task(self):
        task_id = self.random.choice(sorted(self.own.keys() | self.ticked().keys()))
        self.studio.send("DELETE", f"tasks/{task_id}/")
        self.deleted.add(task_id)
        self.own.pop(task_id, None)

    def delete_settings_project(self):
        [home] = [id_ for id_, title in project_titles(self.studio).items() if title == TITLE]
        self.studio.send("DELETE", f"projects/{home}/")

    def ticked(self):
        return {task: page["data"]["label"] for page, _, tasks in self.pages.values() for task in tasks - self.deleted}

    def status(self):
        records = read_records(self.studio)
        return records, read_status(self.studio, records, read_project(self.studio, self.project))

    def wait_for_problem(self, words):
        wait_for(lambda: words in " ".join(self.status()[1].problems))

    def differences(self):
        records, status = self.status()
        if not status.backend or not status.report.ready or status.problems:
            return f"status: {status.backend} {status.problems}"
        ticked = self.ticked()
        for task in all_tasks(self.studio, self.project):
            ours = [each["result"][0]["value"]["choices"] for each in task["annotations"] if each["import_id"] == -1]
            theirs = [(each["id"], each["result"]) for each in task["annotations"] if each["import_id"] != -1]
            assert theirs == [(each["id"], each["result"]) for each in self.own.get(task["id"], [])]
            allowed = [[[ticked[task["id"]]]]] if task["id"] in ticked else [[]]
            if ours not in allowed + [[]] * bool(theirs):
                return f"task {task['id']} has {ours}, not {allowed}"
        rebuilt = Workspace(self.folder / "nothing", "none").read_state(self.studio, records, status.project)
        truth = {
            label: (each.found, each.seeds, each.rejected)
            for label in rebuilt.plans
            for each in [rebuilt.loop.progress(label)]
        }
        told = {each.label: (each.found, each.seeds, each.rejected) for each in status.report.classes}
        return None if told == truth else f"status says {told}, a rebuild {truth}"

    def check(self, after):
        deadline = time.monotonic() + 180
        while difference := self.differences():
            assert time.monotonic() < deadline, f"after {after}: {difference}\n{self.backend.log.read_text()[-3000:]}"
            time.sleep(1)
        pages = all_tasks(self.studio, self.companion)
        answers = {page["id"]: [each["id"] for each in page["annotations"]] for page in pages if page["annotations"]}
        assert answers == {page_id: [answer["id"]] for page_id, (_, answer, _) in self.pages.items()}
        assert max(times_asked(pages).values()) == 1, f"after {after}, a text is on two pages"


def test_no_fault_loses_or_doubles_an_answer(studio, local_studio, tmp_path):
    with FlakyProxy(local_studio.url) as proxy:
        trial = Trial(studio, local_studio, proxy, tmp_path, seed=int(os.environ.get("MORELIKE_TEST_SEED", 1)))
        kinds = trial.faults()
        count = int(os.environ.get("MORELIKE_TEST_FAULTS", len(kinds)))
        faults = [fault for _ in range(0, count, len(kinds)) for fault in trial.random.sample(kinds, len(kinds))]
        with trial.backend:
            trial.check("the start")
            for number, fault in enumerate(faults[:count], 1):
                trial.answer()
                fault()
                trial.answer()
                trial.check(f"fault {number}, {fault.__name__}")
                log.info("Fault %s, %s: all is well", number, fault.__name__)
        assert "Traceback" not in trial.backend.log.read_text()
        assert not json.loads(morelike("status", trial.project, "--json"))[0]["backend"]
