import csv
import io
import zipfile
from pathlib import Path

import pytest
import yaml

from morelike.errors import InputError
from morelike.files.export import FORMATS, ExportRow, format_of, write_export
from morelike.files.reading import read_table

AWKWARD = [
    *(
        "=1+1",
        "+44 20",
        "-1",
        "@home",
        " =SUM(A1)",
        "\t=1",
        "'=1",
        "''-x",
        "'plain",
        "＝1",
        "{=A1}",
        "http://a.example",
    ),
    *(
        "NA",
        "007",
        "1e5",
        "no",
        "null",
        'say "hi"; bye, now',
        "two\nlines",
        "two\r\nlines",
        " padded ",
        "e\u0301 日本語 🙂",
    ),
    *(
        "[Paris](city)",
        "['a', 'b']",
        "- dash: colon #hash",
        "_x000D_",
        "<r>a & b</r>",
        "\x1b[0m",
        "a\u2028b\x85c",
        "text",
    ),
]


def exported(tmp_path, rows, format):
    path = tmp_path / f"labels{FORMATS[format].suffix}"
    with path.open("wb") as file:
        write_export(rows, file, format)
    return path


@pytest.mark.parametrize("format", FORMATS)
def test_texts_and_labels_survive_the_round_trip(tmp_path, format):
    path = exported(tmp_path, [ExportRow(text, text, "confirmed") for text in AWKWARD], format)
    assert [(record.text, *record.labels) for record in read_table(path).records] == [(text, text) for text in AWKWARD]


@pytest.mark.parametrize("format", FORMATS)
def test_a_guess_never_reads_as_a_label(tmp_path, format):
    rows = [ExportRow("one", "a", "seed"), ExportRow("two", "a", "guessed", 0.75)]
    table = read_table(exported(tmp_path, rows, format))
    assert table.examples() == {"a": ["one"]}
    assert (table.records[1].guesses, float(table.records[1].columns["probability"])) == (("a",), 0.75)


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_rejections_and_other_columns_are_kept_apart(tmp_path, format):
    columns = {"Label": "theirs", "origin": "web", "id": 2**60}
    rows = [ExportRow("one", "a", "rejected", columns=columns), ExportRow("two", "", "confirmed")]
    first, second = read_table(exported(tmp_path, rows, format)).records
    assert (first.labels, first.rejections, first.classless, second.classless) == ((), ("a",), False, True)
    assert (first.columns["Label_original"], first.columns["origin_original"]) == ("theirs", "web")
    assert int(first.columns["id"]) == 2**60


def test_two_exports_joined_end_to_end_are_one(tmp_path):
    path = exported(tmp_path, [ExportRow("one", "a", "seed")], "csv")
    path.write_bytes(2 * path.read_bytes())
    assert read_table(path).texts == ["one", "one"]


def test_another_reader_of_yaml_gets_the_same_values(tmp_path):
    path = exported(tmp_path, [ExportRow(text, "no", "guessed", 0.0001) for text in AWKWARD], "rasa")
    examples = [{"text": text, "metadata": {"origin": "guessed", "probability": 0.0001}} for text in AWKWARD]
    assert yaml.safe_load(path.read_bytes()) == {"version": "3.1", "nlu": [{"intent": "no", "examples": examples}]}
    assert b"'1e5'" in path.read_bytes()  # a number in the YAML 1.2 that Rasa reads


def test_nothing_becomes_a_formula(tmp_path):
    rows = [ExportRow(text, text, "confirmed", columns={"=name": text}) for text in AWKWARD]
    with exported(tmp_path, rows, "csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]
    with zipfile.ZipFile(exported(tmp_path, rows, "xlsx")) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("row", "format"), [(ExportRow("a" * 40_000, "a", "seed"), "xlsx"), (ExportRow("one", "a", "rejected"), "rasa")]
)
def test_what_a_format_cannot_hold_is_refused_before_writing(row, format):
    file = io.BytesIO()
    with pytest.raises(InputError, match="Export"):
        write_export([row], file, format)
    assert not file.getvalue()


def test_the_name_tells_the_format():
    assert format_of(Path("nlu.YAML")) == "rasa"
    with pytest.raises(InputError, match=r"\.csv"):
        format_of(Path("labels.doc"))
