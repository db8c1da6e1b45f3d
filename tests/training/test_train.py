import csv
import io
import json
import pickle

import numpy as np
import pytest
import safetensors.numpy

from morelike.errors import InputError
from morelike.files.export import ExportRow, write_export
from morelike.files.table import Record
from morelike.training.choices import NGRAM_CLASSIFIERS, NGRAM_KINDS
from morelike.training.classifiers import LEARNERS, Linear
from morelike.training.evaluation import evaluate_test, gather_test
from morelike.training.examples import gather_examples
from morelike.training.model import Model
from morelike.training.ngrams import Ngrams
from morelike.training.selection import Trainer, split_folds
from tests.support.backends import TRUTH, morelike

TOPICS = {"fruit": "apple pear plum mango", "tools": "hammer saw drill wrench", "<b>=sky": "cloud rain wind storm"}


def topical(label, count=12):
    words, rng = TOPICS[label].split(), np.random.default_rng(0)
    return [f"{' '.join(rng.choice(words, 2))} number {number}" for number in range(count)]


def confirmed():
    return [Record(text, (label,), {}) for label in TOPICS for text in topical(label)]


def fitted(records, classifiers=("naive-bayes",), **options):
    trainer = Trainer(gather_examples(records, **options))
    trainer.add_ngrams(NGRAM_KINDS)
    return trainer.fit(trainer.compare(classifiers)[0])


def labels(model, *texts):
    return [{prediction.label for prediction in own} for own in model.predict(texts)]


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "labels.csv").open("wb") as file:
        write_export([ExportRow(record.text, record.labels[0], "confirmed") for record in confirmed()], file, "csv")
    return "labels.csv"


@pytest.mark.slow
@pytest.mark.parametrize("classifier", NGRAM_CLASSIFIERS)
@pytest.mark.parametrize("classes", [2, 3])
def test_each_classifier_learns_and_knows_when_it_does_not_know(classifier, classes):
    model = fitted(confirmed()[: 12 * classes], [classifier])
    assert labels(model, "Pear, apple", "drill and hammer", "日本") == [{"fruit"}, {"tools"}, {""}]


def test_stochastic_maxent_agrees_with_the_exact_one(monkeypatch):
    examples = gather_examples(confirmed())
    features = Ngrams.fit(examples.texts, ["words"]).transform(examples.texts)
    monkeypatch.setattr("morelike.training.classifiers._EXACT_STEPS", 0)
    linear = LEARNERS["maxent"].fit(15, features, examples.truth, None, several=False, largest=features)
    assert (linear.scores(features).argmax(axis=1) == examples.truth.argmax(axis=1)).all()


@pytest.mark.slow
def test_the_winner_is_calibrated_with_the_solver_that_fits_it(monkeypatch):
    trainer = Trainer(gather_examples(confirmed()))
    trainer.add_ngrams(NGRAM_KINDS)
    stored = Ngrams.fit(trainer.examples.texts, NGRAM_KINDS).transform(trainer.examples.texts).size
    scores = []
    for limit in (0, 3 * stored - 1):  # the second is above each fold, and below the whole
        monkeypatch.setattr("morelike.training.classifiers._EXACT_STEPS", limit)
        scores.append(trainer.compare(["maxent"])[0].scores)
    assert np.array_equal(*scores)


def test_guesses_take_no_part_in_choosing_and_rejections_are_never_learnt():
    first = confirmed()[0]
    others = [
        Record("a guess", (), {"probability": "0.8"}, guesses=("fruit",)),
        Record(first.text.upper() + "!", (), {}, guesses=("tools",)),
        Record("a rejection", (), {}, rejections=("fruit",)),
    ]
    examples = gather_examples(confirmed() + others)
    assert examples.texts == [record.text for record in confirmed()] + ["a guess"]
    assert examples.weights[-1] == pytest.approx(0.8)
    folds = split_folds(examples)
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(36))
    assert all(36 not in rows and set(rows).isdisjoint(held_out) for rows, held_out in folds)
    assert "a guess" not in gather_examples(confirmed() + others, guesses=False).texts


def test_a_class_with_one_example_is_kept_for_training():
    model = fitted([*confirmed(), Record("violin cello", ("music",), {})])
    assert "music" in model.classes


def test_texts_of_no_class_teach_none():
    noise = [Record(f"hello there {n}", ("Other",) * (n % 2), {}, classless=not n % 2) for n in range(12)]
    model = fitted(confirmed() + noise, none_labels=["other"])
    ((prediction,),) = model.predict(["hello there"])
    assert prediction.label == ""
    assert prediction.probability > 0.5


@pytest.mark.parametrize(("nones", "label"), [(1, "fruit"), (2, "")])
def test_none_can_outvote_a_class(nones, label):
    copies = [Record("hello", (said,), {}) for said in ["other"] * nones + ["fruit"]]
    examples = gather_examples(confirmed() + copies, none_labels=["other"])
    assert examples.classes[examples.truth[-1].argmax()] == label


def test_a_text_can_have_several_classes():
    pairs = zip(topical("fruit"), topical("tools"), strict=True)
    model = fitted(confirmed() + [Record(f"{one} {other}", ("fruit", "tools"), {}) for one, other in pairs])
    assert labels(model, "plum apple saw hammer", "rain wind") == [{"fruit", "tools"}, {"<b>=sky"}]


@pytest.mark.parametrize(
    ("records", "message"), [(confirmed()[:12], "two classes"), (confirmed()[::12], "none can be held out")]
)
def test_too_few_labels_are_refused(records, message):
    with pytest.raises(InputError, match=message):
        fitted(records)


def test_precision_and_recall_by_hand():
    ngrams = Ngrams({"words": ["x", "y"]}, np.ones(2, np.float32))
    model = Model(["a", "b"], False, 0.9, (ngrams, Linear(9 * np.eye(2, dtype=np.float32), np.zeros(2, np.float32))))
    truth = {"x": "a", "x x": "b", "y": "B", "z": "a"}
    result = evaluate_test(
        model, gather_test([Record(text, (label,), {}) for text, label in truth.items()], model.classes, [])
    )
    assert [(one.label, one.precision, one.recall) for one in result.classes] == [
        ("a", 0.5, 0.5),
        ("b", 1, 0.5),
        ("", 0, None),
    ]
    assert (result.accuracy, result.forced_accuracy, result.confusion["b", "a"]) == (0.5, 0.75, 1)


def test_a_saved_model_predicts_the_same(tmp_path):
    model = fitted(confirmed())
    (tmp_path / "model").write_bytes(model.to_bytes())
    assert Model.load(tmp_path / "model").predict(["plum saw"]) == model.predict(["plum saw"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"weights": 1}), "not a model"),
        (safetensors.numpy.save({"other": np.ones(1)}), "not a model"),
        (safetensors.numpy.save({"other": np.ones(1)}, {"morelike": json.dumps({"format": 2})}), "newer morelike"),
    ],
    ids=["pickle", "other weights", "newer"],
)
def test_other_files_are_refused_as_models(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Model.load(tmp_path / "model")


def test_a_wrong_test_file_is_refused_before_training(export, tmp_path):
    (tmp_path / "test.csv").write_text("text,label\napple,Obst\n")
    assert "spelled alike" in morelike("train", export, "--test", "test.csv", "--encoder", "none", fails=True)
    assert not (tmp_path / "model.morelike").exists()


@pytest.mark.slow
def test_from_an_export_to_predictions(export, tmp_path):
    assert "Accuracy on 36 held-out texts" in morelike("train", export, "--encoder", "none")
    report = (tmp_path / "model.html").read_text()
    assert "&lt;b&gt;=sky" in report
    assert "<b>" not in report
    assert "--force" in morelike("train", export, "--encoder", "none", fails=True)

    (tmp_path / "new.csv").write_text("id,text\n7,rain and wind\n")
    (row,) = csv.DictReader(io.StringIO(morelike("predict", "model.morelike", "new.csv")))
    assert (row["label"], row["origin"], row["id"]) == ("<b>=sky", "guessed", "7")
    morelike("predict", "model.morelike", "new.csv", "-o", "guesses.xlsx")
    assert "no confirmed label" in morelike("train", "guesses.xlsx", "-o", "other", fails=True)


@pytest.mark.slow
def test_sentence_vectors_carry_a_model_past_the_words_that_it_saw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wanted = ("cannot sign in", "allergy question", "payment problem")
    rows = [{"text": text, "label": label} for text, label in TRUTH.items() if label in wanted]
    (tmp_path / "labels.json").write_text(json.dumps(rows))
    assert "naive-bayes" in morelike("train", "labels.json", "--classifier", "embedding", "--classifier", "naive-bayes")
    assert "allergy question" in morelike("predict", "model.morelike", "--text", "Hazelnuts give me anaphylaxis")
