import json
import math
import re

import pytest

from morelike.errors import InputError
from morelike.files.table import Record, Table
from morelike.training.charts import line_chart
from morelike.training.experiment import draw_experiment
from morelike.training.simulation import Judge, divergences
from tests.support.backends import TRUTH, morelike


def table(rows):
    return Table([Record(text, (label,), {"split": split}) for text, label, split in rows], "text", "label", ["split"])


SAMPLE = table((text, label, "") for text, label in TRUTH.items())


def test_seeds_pool_and_test_texts_are_apart():
    experiment = draw_experiment(SAMPLE, seeds=3, classes=4, none_labels=["other"])
    seeds = [text for own in experiment.seeds.values() for text in own]
    texts = seeds + [item.text for item in experiment.pool + experiment.test]
    assert len(seeds) == 12
    assert len(set(texts)) == len(texts)
    assert all(TRUTH[text] == label != "other" for label, own in experiment.seeds.items() for text in own)
    assert any(not item.labels for item in experiment.pool)
    assert all(item.labels for item in experiment.test)


def test_a_split_column_names_the_test_texts_and_their_copies_leave_the_pool():
    rows = [(f"{label} {n}", label, "train") for label in "ab" for n in range(3)] + [("A 0!", "a", "Test")]
    experiment = draw_experiment(table([*rows, ("rare", "c", "train")]), seeds=1)
    assert [item.text for item in experiment.test] == ["A 0!"]
    assert "a 0" not in [item.text for item in experiment.pool] + experiment.seeds["a"]
    assert experiment.too_small == ["c"]


def test_a_test_file_may_spell_the_labels_in_another_case():
    test = table([("where is it", "Late Delivery", ""), ("no eggs", "missing item", "")])
    assert [item.labels for item in draw_experiment(SAMPLE, test).test] == [("late delivery",), ("missing item",)]


def test_the_judge_fits_the_seeds_with_the_solver_of_the_whole_pool(monkeypatch):
    judge = Judge(draw_experiment(SAMPLE, seeds=3), "maxent", "none")
    scores = []
    for limit in (1e12, 300_000, 0):  # the second is above the seeds, and below the pool
        monkeypatch.setattr("morelike.training.classifiers._EXACT_STEPS", limit)
        scores.append(judge.score({}))
    assert scores[0] != scores[1] == scores[2]


def test_too_many_seeds_are_refused():
    with pytest.raises(InputError, match="Lower --seeds"):
        draw_experiment(SAMPLE, seeds=500)


def test_divergence_by_hand():
    assert divergences(["red", "blue blue blue"], [[0], [], [1]]) == pytest.approx([math.log(4), math.log(4), 0])


def test_a_chart_spans_round_numbers():
    chart = line_chart({"one": [(0, 0), (37, 0.5)], "none": []}, 100, 50, top=1)
    assert [caption for _, caption in chart.x_ticks] == ["0", "10", "20", "30", "40"]
    assert chart.lines == {"one": "0.0,50.0 92.5,25.0", "none": ""}


@pytest.mark.slow
def test_the_report_and_its_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("morelike.cli.simulate.find_spec", lambda name: None)
    rows = [{"text": text, "label": label.replace("late", "<i>late")} for text, label in TRUTH.items()]
    (tmp_path / "all.json").write_text(json.dumps(rows))
    output = morelike("simulate", "all.json", "--seeds", 3, "--none-label", "other", "--classifier", "embedding")
    assert "Its place is taken by 'vote'" in output

    figures = json.loads((tmp_path / "simulation.json").read_text())
    runs = figures["strategies"]
    assert list(runs) == ["random", "mlt", "vote", "auto"]
    assert figures["initial"]["accuracy"] < runs["auto"]["accuracy"]
    assert runs["auto"]["wasted"] < runs["random"]["wasted"]
    assert figures["auto_within"]["answers"] <= runs["vote"]["answers"]
    for name, run in runs.items():
        found = sum(hits for one in figures["classes"].values() for _, hits in one["strategies"][name]["positives"])
        assert found == run["answers"] - run["wasted"] == run["examples"] - 24

    report = (tmp_path / "simulation.html").read_text()
    assert report.count('role="img"') == 1 + 4 * 8
    assert "&lt;i&gt;late" in report
    assert not re.search(r"<i>|<script|src=|href=", report)
