"""Chromium, from the PATH or from MORELIKE_TEST_CHROMIUM. MORELIKE_TEST_SCREENSHOTS names a folder for pictures."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import absent

NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("MORELIKE_TEST_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        absent("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def tab(browser):
    """A tab that reaches loopback only. Label Studio's tips would make the server itself call out."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    context.route(lambda url: urlsplit(url).hostname != "127.0.0.1" or "heidi-tips" in url, lambda route: route.abort())
    yield context.new_page()
    context.close()


def screenshot(tab, name, **options):
    if folder := os.environ.get("MORELIKE_TEST_SCREENSHOTS"):
        tab.screenshot(path=Path(folder) / f"{name}.png", **options)


def start_labelling(tab, local, project):
    tab.goto(f"{local.url}/user/login/?next=/projects/{project}/data")
    tab.fill("#email", local.email)
    tab.fill("#password", local.password)
    with tab.expect_navigation() as arrival:
        tab.keyboard.press("Enter")
    response = arrival.value
    for _ in range(3):
        if not response.ok:  # a first page writes the session, which fails if SQLite is locked just then
            response = tab.reload()
    tab.get_by_role("button", name="Label All Tasks").click()
    tab.locator(".lsf-main-content").wait_for()
