import gzip
import json
import zipfile
from datetime import date

import pytest
import xlsxwriter

from morelike.errors import InputError
from morelike.files import limits, source
from morelike.files.options import ReadOptions
from morelike.files.reading import read_table

CLEAN = 'text,label\n"Late, again",delay\nNo crème today,missing\nStill waiting,delay\n'
EXPECTED = [("Late, again", ("delay",)), ("No crème today", ("missing",)), ("Still waiting", ("delay",))]
ROWS = [["text", "label"], *([text, label] for text, (label,) in EXPECTED)]
RECORDS = [{"text": text, "label": label} for text, label in ROWS[1:]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", labels="optional", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), labels=labels)

    return read


def pairs(table):
    return [(record.text, record.labels) for record in table.records]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
    return path


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "semicolons": "text;label\nLate, again;delay\nNo crème today;missing\nStill waiting;delay",
    "tabs": "text\tlabel\nLate, again\tdelay\nNo crème today\tmissing\nStill waiting\tdelay",
    "title": f"Messages, by week\n\n{CLEAN}",
    "title named like a column": f"Messages\n{CLEAN}",
    "details above": f"Description,Support log\nExported,Monday\n{CLEAN}",
    "sep line": f"sep=,\n{CLEAN}",
    "fenced": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("delay\n", "delay\n,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "header case and spaces": CLEAN.replace("text,label", " TEXT , Label "),
    "other names": CLEAN.replace("text,label", "customerMessage,Intent"),
    "repeated header": CLEAN.replace("Still", "text,label\nStill"),
    "joined files with marks": "\ufeff" + CLEAN.replace("Still", "\ufefftext,label\nStill"),
    "label spelling": CLEAN.replace("waiting,delay", "waiting, Ｄelay. "),
    "decomposed accent": CLEAN.replace("è", "e\u0300"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_csv_as_people_save_it_reads_like_the_clean_one(read, content):
    assert pairs(read(content)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps({"count": 3, "rows": RECORDS}),
        json.dumps({name: [record[name] for record in RECORDS] for name in ("text", "label")}),
        json.dumps({f"{name}s": [record[name] for record in RECORDS] for name in ("text", "label")}),
        json.dumps(dict(zip(("sentence", "intent"), zip(*ROWS[1:], strict=True), strict=True))),
        "".join(f"\ufeff{json.dumps(record)}\n" for record in RECORDS),
        json.dumps({name: {i: record[name] for i, record in enumerate(RECORDS)} for name in ("text", "label")}),
    ],
)
def test_shapes_of_json(read, content):
    assert pairs(read(content, "file.json")) == EXPECTED


def test_json_can_map_classes_to_examples(read):
    examples = {"question": ["why?"], "praise": ["well done"]}
    assert read(json.dumps(examples), "seeds.json").examples() == examples


@pytest.mark.parametrize(("name", "header"), [("file.csv", "text\n"), ("file.txt", "")])
def test_texts_stay_as_typed(read, name, header):
    texts = ["NA", "null", "007", "1e5", "TRUE", "hi, quick question", "'=1", "a\u2028b", '"Soon" he said']
    assert read(header + "\n".join(texts), name).texts == texts


def test_a_lone_column_is_not_split_at_its_commas(read):
    texts = ["hi, quick question", "yes, please", "no, thanks"]
    assert read("message\n" + "\n".join(texts)).texts == texts


def test_a_label_named_like_a_column_does_not_move_the_header(read):
    content = "Anfrage,Thema\nwo bleibt denn meine Ware,question\nich komme nicht mehr rein,question\n"
    assert len(read(content, labels="required").examples()["question"]) == 2


@pytest.mark.parametrize("name", ["message_text", "said"])
def test_a_cell_that_says_text_does_not_move_the_header(read, name):
    content = f"user,type,{name}\nann,text,hello\nbob,text,where is my order now\ncat,text,it has still not come\n"
    assert read(content).texts[0] == "hello"


def test_an_id_too_long_for_a_number_becomes_text(read):
    (record,) = read(json.dumps({"text": "hello", "id": 10**20, "page": 7}), "file.jsonl").records
    assert record.columns == {"id": str(10**20), "page": 7}


def test_a_nested_field_can_hold_the_text(read):
    table = read('{"id": 1, "payload": {"body": "hello"}}\n' * 2, "file.jsonl")
    assert (table.text_column, table.texts) == ("payload.body", ["hello", "hello"])


def test_quotation_marks_in_an_unquoted_tsv_are_text(read):
    assert read('text\tlabel\n"Soon\ta\nhe said"\tb\n', "file.tsv").texts == ['"Soon', 'he said"']
    assert read('text\tlabel\n"Soon", he said\ta\n', "file.tsv").texts == ['"Soon", he said']
    assert read('text\tlabel\n"two\nlines"\ta\n', "file.tsv").texts == ["two\nlines"]


def test_a_table_saved_as_txt_is_still_a_table(read):
    assert pairs(read(SAVED["tabs"].encode("utf-16"), "file.txt")) == EXPECTED


def test_other_columns_travel_and_what_was_dropped_is_noted(read):
    table = read(",text,origin,label\n7,hello,web,A\n8,,web,a\n9,bye,mail,a\n")
    assert table.records[0].columns == {"column 1": "7", "origin": "web"}
    assert table.notes == ["Skipped 1 row(s) with no text.", "Read 'a' as 'A'."]


@pytest.mark.parametrize(
    "cell", ["a|b", "\"['a', 'b']\"", "['a' 'b']", '"[\'a\', ""b""]"', '"{""choices"": [""a"", ""b""]}"']
)
def test_several_labels_in_a_cell(read, cell):
    assert pairs(read(f"text,label\nhi,{cell}\n", label_separator="|")) == [("hi", ("a", "b"))]


@pytest.mark.parametrize(
    ("content", "message", "fix"),
    [
        (CLEAN.encode("cp1252"), "not utf-8 text, near .*No cr.*--encoding", {"encoding": "cp1252"}),
        ("title,body\nLate,It is late\n", "'title', 'body'.*--text-column", {"text_column": "BODY"}),
        ("text,topic,intent\nhi,a,b\n", "--label-column", {"label_column": "intent"}),
        ("hi,a\nwhere on earth is it,a\nit has still not come,b\n", "--header-row 0", {"header_row": 0}),
        ("my order is very late\nwhere is it\n", "--header-row 0", {"header_row": 0}),
        ("my order is very late,a\nwhere on earth is it,b\n", "--header-row 0", {"header_row": 0}),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(read, content, message, fix):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **fix).records


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("file.csv", "text,label\nok,a\nlate, again,b\n", "line 3 has 3 cells"),
        ("file.csv", 'text,label\n"never closed,a\nnext,b\n', "line 2 is not valid CSV"),
        ("file.csv", "text,label\n", "no texts"),
        ("file.csv", "text,id\nhello,1\nbye,2\n", "which column holds the labels"),
        ("file.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("file.json", '[{"text": "a"},]', "not valid JSON"),
        ("file.json", "[" * 100_000, "nested more than"),
        ("file.json", '[{"text": "a", "deep": ' + "[" * 70 + "]" * 70 + "}]", "nested more than"),
        ("file.json", '{"text": ["a", "b"], "label": ["x"]}', "2 in 'text', 1 in 'label'"),
        ("file.json", '[["hi", "a"], ["bye", "b"]]', "does not name its fields"),
        ("file.json", '{"columns": ["text", "label"], "data": [["hi", "a"]]}', "does not name its fields"),
        ("file.json", '{"a": ["one"], "b": ["two"], "a": ["three"]}', "'a' twice"),
        ("file.yml", "nlu:\n- intent: a\n  examples: one\n  intent: b\n  examples: two", "line 6: .*'intent' twice"),
        ("file.yml", "nlu:\n- intent: a\n  examples: *sigh", "names no anchor"),
        ("file.yml", "nlu:\n- [a]: b", "keys is a list"),
        ("file.yml", "- " * 100_000, "nested more than"),
        ("file.yml", "nlu:\n- intnet: a\n  examples: b", "intnet"),
        ("file.xlsx", "text\nhello", "cannot be opened as a spreadsheet"),
        ("file.parquet", "text\nhello", "cannot be opened as Parquet"),
        ("file.txt", "a" * (limits.MAX_TEXT_LENGTH + 1), "row 1: .*1,000,000 characters"),
        ("file.csv", "text,label\n" + "".join(f"t,{n}\n" for n in range(2001)), "2,000 classes"),
        ("file.csv", "text" + ",c" * 1999 + "\na" * 50_001, "100,000,000 cells"),
        ("file.dat", "hello", "--format"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_with_its_name_and_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(content, name, labels="optional" if name.endswith("txt") else "required")


def test_packed_files_are_measured_before_they_are_unpacked(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits.check_size, "__defaults__", (2**20,))
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="more than 1 MiB"):
        read(gzip.compress(bytes(2**21)), "file.txt.gz")
    with zipfile.ZipFile(workbook(tmp_path / "big.xlsx", data=ROWS), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    with pytest.raises(InputError, match="more than 1 MiB"):
        read_table(tmp_path / "big.xlsx")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header_row": 9}, "--header-row is 9, but its last row is 2"),
        ({"encoding": "utf-16"}, "not utf-16 text"),
        ({"encoding": "cp1252"}, "not cp1252 text"),
    ],
)
def test_a_flag_that_does_not_fit_the_file_is_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read("text\nÁgua\n", **options)


def test_the_limit_on_rows_does_not_count_a_texts_lines(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert read('text\n"a\nlong\nletter"\nhi\n').texts == ["a\nlong\nletter", "hi"]


def test_a_doubtful_reading_is_noted(read):
    assert "the first on line 2" in read("id,text,label\n1,broken\nin two,a\n").notes[0]
    assert "quotation marks as part" in read('text\n"a, b"\n"Soon" he said\n').notes[0]


def test_a_header_row_makes_a_txt_a_table(read):
    assert pairs(read(f"Exported\n{SAVED['tabs']}", "file.txt", header_row=2)) == EXPECTED


@pytest.mark.parametrize("extra", [[], ["when does the pool open"]])
def test_classes_may_be_named_like_columns(read, extra):
    seeds = {"billing_question": ["why was I charged twice"], "classes": ["is there yoga on monday", *extra]}
    assert read(json.dumps(seeds), "file.json").examples() == seeds


def test_a_key_may_stand_twice_with_one_value(read):
    assert read('{"id": 2, "text": "hi", "id": 2}', "file.json").texts == ["hi"]


def test_a_lone_choice_need_not_be_in_a_list(read):
    assert read('{"text": "hi", "label": {"choices": "late"}}', "file.json").examples() == {"late": ["hi"]}


def test_the_sheet_with_texts_is_found_among_others(tmp_path):
    path = workbook(tmp_path / "file.xlsx", notes=[["Read me"], ["first"]], data=[["Title"], [], *ROWS])
    assert pairs(read_table(path)) == EXPECTED
    path = workbook(tmp_path / "two.xlsx", may=ROWS[:2], june=ROWS)
    with pytest.raises(InputError, match=r"'may', 'june'.*--sheet"):
        read_table(path)
    assert pairs(read_table(path, ReadOptions(sheet="June"))) == EXPECTED


def test_numbers_and_merged_labels_in_a_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "file.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", 42, "007"])
        sheet.write(0, 1, "label")
        sheet.merge_range(1, 1, 2, 1, "codes")
    assert read_table(tmp_path / "file.xlsx").examples() == {"codes": ["42", "007"]}


@pytest.mark.slow
def test_parquet(tmp_path):
    import pyarrow.parquet

    columns = {"text": ["hi", None], "labels": [["a", "b"], []], "day": [date(2025, 1, 2)] * 2, "id": [b"\xff"] * 2}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "file.parquet")
    (record,) = read_table(tmp_path / "file.parquet").records
    assert (record.text, record.labels, record.columns) == ("hi", ("a", "b"), {"day": "2025-01-02", "id": r"\xff"})

    pyarrow.parquet.write_table(pyarrow.table({"text": ["café".encode("cp1252")]}), tmp_path / "file.parquet")
    with pytest.raises(InputError, match="not UTF-8"):
        read_table(tmp_path / "file.parquet")

    far = {"text": ["hi"], "day": pyarrow.array([2**60], pyarrow.timestamp("us"))}
    pyarrow.parquet.write_table(pyarrow.table(far), tmp_path / "file.parquet")
    with pytest.raises(InputError, match="out of range"):
        read_table(tmp_path / "file.parquet")


def annotation(control="topic", **value):
    return {"result": [{"from_name": control, "type": next(iter(value)), "value": value}]}


def test_a_label_studio_export_gives_what_most_annotators_chose(read):
    a, b = annotation(choices=["a"]), annotation(choices=["b"])
    tasks = [
        {"data": {"$undefined$": "majority"}, "annotations": [a, b, a]},
        {"data": {"$undefined$": "tie"}, "annotations": [a, b]},
        {"data": {"$undefined$": "skipped"}, "annotations": [a | {"was_cancelled": True}]},
        {"data": {"$undefined$": "predicted"}, "predictions": [a], "drafts": [a]},
        {
            "data": {"$undefined$": [{"text": "hi"}, {"text": "yes?"}]},
            "annotations": [annotation(taxonomy=[["x", "y"]])],
        },
    ]
    assert read(json.dumps(tasks), "export.json").examples() == {"a": ["majority"], "x / y": ["hi\nyes?"]}
    tasks[1]["annotations"] = [annotation("tone", choices=["calm"])]
    with pytest.raises(InputError, match=r"'topic', 'tone'.*--label-column"):
        read(json.dumps(tasks), "export.json")
    assert read(json.dumps(tasks), "export.json", label_column="tone").examples() == {"calm": ["tie"]}


def test_a_control_is_one_however_its_accents_are_stored(read):
    tasks = [{"data": {"text": name}, "annotations": [annotation(name, choices=["a"])]} for name in ("é", "e\u0301")]
    assert read(json.dumps(tasks), "export.json").label_column == "é"


def test_rasa_loses_its_entity_marks_and_keeps_its_names(read):
    content = """
nlu:
- intent: no
  examples: |
    - not to [Paris](city)
    # - nor to Oslo
    - nor [Rome]{"entity": "city"}: never
- synonym: city
  examples: |
    - town
- intent: 007
  examples:
  - text: |
      shaken
"""
    assert read(content, "nlu.yml").examples() == {"no": ["not to Paris", "nor Rome: never"], "007": ["shaken"]}


def test_rasa_reads_aliases_and_every_document(read):
    content = "nlu:\n- {intent: a, examples: &both [one, two]}\n---\nnlu:\n- {intent: b, examples: *both}\n---\n"
    assert read(content, "nlu.yml").examples() == {"a": ["one", "two"], "b": ["one", "two"]}
