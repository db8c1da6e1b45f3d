"""A manager's whole day, in Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from morelike.studio.projects import read_project
from tests.support.backends import (
    CLASSES,
    BackendProcess,
    belongs,
    sample_project,
    settings_of,
    wait_for,
    wait_until_listening,
)
from tests.support.browser import screenshot
from tests.support.people import Person, page_items

pytestmark = [pytest.mark.live, pytest.mark.slow]

NEW_CLASS = "cancel membership"
WAIT = {"timeout": 60_000}


def log_in(tab, url, token):
    wait_until_listening(urlsplit(url).port)
    tab.goto(url)
    expect(tab.get_by_label("Your Label Studio token")).to_be_focused()
    tab.keyboard.type(token)
    tab.keyboard.press("Enter")


def press(tab, name, role="button"):
    """By keyboard, which must reach everything."""
    with tab.expect_navigation():
        tab.get_by_role(role, name=name).first.press("Enter")


def figure(tab, name):
    return tab.locator(f"dt:text-is('{name}') + dd")


def answer_until(label, person, companion):
    """Answers pages truthfully, and returns the first of this class that holds a hit."""
    for _ in range(40):
        page = wait_for(lambda: person.next_task(companion))
        person.answer_page(page, belongs)
        if page["data"]["label"] == label and any(belongs(item["text"], label) for item in page_items(page)):
            return page
    pytest.fail(f"No page found anything for {label}")


def test_a_managers_day(studio, local_studio, tab, tmp_path):
    project, complaints = sample_project(studio), []
    morning = BackendProcess(local_studio.url, local_studio.token, tmp_path / "morning", "--encoder", "none")
    evening = BackendProcess(
        local_studio.url, local_studio.token, tmp_path / "evening", "--encoder", "none", port=morning.port
    )
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    tab.on("request", lambda request: not request.url.startswith(morning.url) and complaints.append(request.url))
    with morning:
        log_in(tab, morning.url, local_studio.token)
        press(tab, "Attach Sample", "link")
        press(tab, "Preview the changes")
        expect(tab.get_by_text("Create the project 'Sample · pages'")).to_be_visible()
        assert settings_of(studio, project) is None
        press(tab, "Attach")
        expect(tab.get_by_role("heading", name="Not yet: 3 of 3 classes are still open.")).to_be_visible(**WAIT)

        tab.get_by_label("Tick every class shown").check(**WAIT)
        press(tab, "Finish")
        expect(tab.get_by_role("heading", name="Yes: every class has stopped.")).to_be_visible(**WAIT)

        press(tab, "Add a class", "link")
        tab.get_by_label("Name").fill(NEW_CLASS)
        press(tab, "Preview")
        expect(tab.locator("ins")).to_have_text(f'<Choice value="{NEW_CLASS}"/>')
        screenshot(tab, "console-preview")
        press(tab, "Add the class")
        expect(figure(tab, "Found")).to_have_text("0", **WAIT)
        assert NEW_CLASS in read_project(studio, project).label_config

        page = answer_until(NEW_CLASS, Person(studio), settings_of(studio, project).companion)
        hits = [item["text"] for item in page_items(page) if belongs(item["text"], NEW_CLASS)]
        expect(figure(tab, "Found")).to_have_text(str(len(hits)), **WAIT)  # with no reload
        expect(tab.get_by_role("img", name=f"{len(hits)} found in")).to_be_visible()
        screenshot(tab, "console-class")
        press(tab, "Pause")
        expect(tab.locator("h1 .state")).to_have_text("Paused", **WAIT)

        Person.sign_up(local_studio.url).answer_page(page, lambda text, _: text in hits[1:])
        expect(tab.get_by_role("link", name="Disputes 1").first).to_be_visible(**WAIT)
        press(tab, "Disputes 1", "link")
        expect(tab.get_by_role("listitem")).to_contain_text(hits[0])
        screenshot(tab, "console-dispute")
        press(tab, "Belongs")
        expect(tab.get_by_text("No answers disagree.")).to_be_visible(**WAIT)

        press(tab, "Settings", "link")
        tab.get_by_label("Patience").fill("25")
        press(tab, "Save")
        press(tab, "Export", "link")
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download").press("Enter")
        assert f'"{NEW_CLASS}","confirmed"' in download.value.path().read_text(encoding="utf-8")
        press(tab, "Overview", "link")
        saved = settings_of(studio, project)

    expect(tab.get_by_text("This page has stopped updating")).to_be_visible(**WAIT)
    with evening:
        log_in(tab, tab.url, local_studio.token)
        expect(tab.get_by_role("heading", name="On hold: no class is open, but 1 is paused.")).to_be_visible(**WAIT)
        expect(tab.get_by_role("row", name=CLASSES[0])).to_contain_text("Finished", **WAIT)
        screenshot(tab, "console-overview")
        tab.get_by_role("searchbox").fill("paused")
        expect(tab.locator("#classes tr:visible")).to_have_count(1)
        press(tab, "Filter the classes", "searchbox")
        expect(figure(tab, "Found")).to_have_text(str(len(hits)))
        expect(tab.get_by_role("listitem").filter(has_text=hits[0])).to_contain_text("ruled yes")
        press(tab, "Settings", "link")
        expect(tab.get_by_label("Patience")).to_have_value("25")
    assert settings_of(studio, project) == saved
    assert not complaints
    assert local_studio.token not in morning.log.read_text()
