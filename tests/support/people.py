"""Scripted annotators, who make the same requests as Label Studio's editor."""

import secrets
from collections import Counter
from dataclasses import dataclass

import httpx

from morelike.studio.api import NotFoundError, Studio, StudioError


def choice_result(labels, control="class", to="text"):
    labels = [labels] if isinstance(labels, str) else list(labels)
    return [{"from_name": control, "to_name": to, "type": "choices", "value": {"choices": labels}}] if labels else []


def page_result(picked, unsure=()):
    return choice_result(list(picked) or "none", "picks", "about") + choice_result(unsure, "unsure", "about")


def page_items(task):
    return task["data"]["morelike"]["items"]


def times_asked(pages):
    """How many of the pages ask about each class and task."""
    return Counter((page["data"]["label"], item["task"]) for page in pages for item in page_items(page))


@dataclass
class Person:
    studio: Studio
    email: str = ""
    password: str = ""
    token: str = ""

    @classmethod
    def sign_up(cls, url):
        email, password = f"{secrets.token_hex(4)}@example.com", secrets.token_hex(8)
        with httpx.Client(base_url=url, timeout=60) as client:
            client.get("/user/signup/")
            form = {"email": email, "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
            client.post("/user/signup/", data=form)
            token = client.get("/api/current-user/token").json()["token"]
        return cls(Studio(url, token), email, password, token)

    @property
    def id(self):
        return self.studio.me["id"]

    def next_task(self, project, *, tries=3):
        """What Label All Tasks serves, or None for "No More Tasks"."""
        try:
            return self.studio.send("POST", "dm/actions/", {"project": str(project)}, id="next_task", project=project)
        except NotFoundError:
            return None
        except StudioError as error:
            # With no reason given, it failed outside the view: SQLite was locked for five seconds. One presses again.
            if tries == 1 or not str(error).endswith("(HTTP 500)."):
                raise
            return self.next_task(project, tries=tries - 1)

    def submit(self, task, result, *, skip=False):
        task_id = task["id"] if isinstance(task, dict) else task
        return self.studio.send("POST", f"tasks/{task_id}/annotations/", {"result": result, "was_cancelled": skip})

    def answer_page(self, task, belongs):
        """`belongs(text, label)` is the truth."""
        label = task["data"]["label"]
        return self.submit(task, page_result(item["key"] for item in page_items(task) if belongs(item["text"], label)))

    def edit(self, annotation, result):
        return self.studio.send("PATCH", f"annotations/{annotation['id']}/", {"result": result})

    def delete(self, annotation):
        self.studio.send("DELETE", f"annotations/{annotation['id']}/")
