"""What commands show on a terminal, and how they write files."""

import json
import os
import resource
import sys

import pytest
from click.testing import CliRunner

from morelike.cli.main import main
from morelike.cli.output import write_output
from morelike.cli.terminal import say
from morelike.errors import MorelikeError
from tests.support.backends import morelike

RETITLE = "\x1b]0;owned\x07"


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = {f"big{RETITLE}": 20, "other big": 20, f"small{RETITLE}": 2}
    rows = [{"text": f"{label} {n}", "label": label, RETITLE: n} for label, size in sizes.items() for n in range(size)]
    (tmp_path / "labelled.json").write_text(json.dumps(rows))
    return "labelled.json"


def test_joined_letters_stay_and_control_characters_go(capsys):
    say("می\u200cخواهم 👩\u200d🍳", "a\x1b[2Jb\nc\rd\x9be\u202ef\ud83d")
    assert capsys.readouterr().out == "می\u200cخواهم 👩\u200d🍳\na [2Jb c d e f \n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["init --dry-run", "train --encoder none", "simulate --encoder none --strategy mlt --seeds 3"]
)
def test_no_name_in_a_file_drives_the_terminal(labelled, command):
    output = morelike(*command.split(), labelled)
    assert "small ]0;owned" in output
    assert not {"\x1b", "\x07"} & set(output)


def test_letters_that_the_output_cannot_encode_are_escaped(tmp_path):
    (pool := tmp_path / "pool.txt").write_text("é日", encoding="utf-8")
    assert "> é\\u65e5\n" in CliRunner(charset="latin-1").invoke(main, ["init", str(pool), "--dry-run"]).output


@pytest.mark.parametrize(("terminal", "shown"), [(True, " ]0;owned \n"), (False, f"{RETITLE}\n")])
def test_standard_output_is_exact_unless_it_is_a_terminal(capsys, monkeypatch, terminal, shown):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    write_output(None, f"{RETITLE}\n".encode())
    assert capsys.readouterr().out == shown


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "labels.csv").write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, before[1]))
    try:
        with pytest.raises(MorelikeError, match=r"labels\.csv could not be written"):
            write_output(path, bytes(2**21))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    (path := tmp_path / "labels.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_output(link, b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "labels.csv")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_output(path, b"new")
        assert pipe.read() == b"new"


@pytest.mark.slow
@pytest.mark.parametrize(("command", "output"), [("simulate", "labelled.html"), ("train", "labelled.json")])
def test_not_even_force_replaces_an_input(labelled, command, output):
    assert "labelled.json is an input" in morelike(command, labelled, "-o", output, "--force", fails=True)
