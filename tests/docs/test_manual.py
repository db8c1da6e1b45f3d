"""The manual's links lead somewhere, and its commands work as they are written."""

import csv
import re
import shlex
from pathlib import Path

import pytest
import xlsxwriter

from morelike.cli.main import COMMANDS, main
from morelike.studio.settings import ClassSettings, Preferences
from tests.support.backends import CLASSES, TRUTH, morelike, running_backend, wait_for

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = re.findall(r"^(?:docker compose exec morelike )?morelike (.+)", "".join(blocks), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_in(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_have_the_flags_that_are_shown(page):
    for name, *arguments in commands_in(page):
        known = {flag for option in main.get_command(None, name).params for flag in option.opts + option.secondary_opts}
        assert {argument for argument in arguments if argument.startswith("-")} <= known
    for module in re.findall(r"python -m (benchmarks\.\w+)", page.read_text()):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists()


def test_the_reference_names_every_command_and_setting():
    named = set(re.findall(r"`(\w+)", (ROOT / "docs" / "reference.md").read_text()))
    assert {*COMMANDS, *Preferences.model_fields, *ClassSettings.model_fields} - named == {"reopened_at"}


@pytest.mark.live
def test_the_guides_commands_run_in_order(studio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MORELIKE_ENCODER", "none")
    labelled = [(text, label) for text, label in TRUTH.items() if label in (*CLASSES[:3], "other")][:200]
    for name, rows in (("labelled.csv", labelled), ("inbox.csv", labelled[60:]), ("new.csv", labelled[:5])):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
    with xlsxwriter.Workbook("examples.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("text", "label"), *labelled[:60]]):
            sheet.write_row(number, 0, row)

    guides = ("files", "training", "simulate", "operator")
    commands = [command for guide in guides for command in commands_in(ROOT / "docs" / f"{guide}.md")]
    with running_backend(studio, tmp_path / "backend"):
        for command in commands:
            if command[0] == "doctor":
                wait_for(lambda: "tasks ranked ahead" in (said := morelike("status")) and " 0 tasks ranked" not in said)
                assert "0% to 100%" not in morelike("status")  # no answers, so no estimate
            if command[0] != "serve":
                morelike(*command)
    assert {"predictions.xlsx", "model.html", "simulation.html"} <= {path.name for path in tmp_path.iterdir()}
    assert "not attached" in morelike("status", "inbox")
