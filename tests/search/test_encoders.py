import json
import os
import shutil
import subprocess
import sys
import threading

import huggingface_hub
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save
from safetensors.numpy import load_file, save_file

from morelike.cli.sample import read_sample
from morelike.errors import MissingExtraError, MorelikeError
from morelike.search import embedded
from morelike.search.embedded import EmbeddedPool
from morelike.search.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, Encoder, choose_encoder, embed_texts
from morelike.search.model_files import find_model
from morelike.search.nearest import unit
from morelike.studio.local import free_port

WORDS = ["[UNK]", "[CLS]", "[SEP]", "red", "green", "blue"]
ENGLISH = [text for text, _ in read_sample()][:100]


@pytest.fixture
def model(tmp_path):
    """An ONNX model in which each word is an axis, and which reads ten tokens at a time."""
    folder = tmp_path / "model"
    (folder / "1_Pooling").mkdir(parents=True)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": {word: id_ for id_, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 10}')
    write_weights(folder, np.eye(len(WORDS)))
    return folder


def write_weights(folder, table):
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "model",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, None)],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "model.onnx")


def embed(model, *texts):
    return embed_texts(texts, str(model), cache_dir=model.parent)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0, 1, 1, 2, 0, 0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [0, 1, 0, 0, 0, 0]),
        ({"pooling_mode_max_tokens": True}, [0, 1, 1, 1, 0, 0]),
        ({"pooling_mode": "lasttoken"}, [0, 0, 1, 0, 0, 0]),
    ],
)
def test_a_model_is_pooled_as_it_says(model, settings, expected):
    (model / "1_Pooling/config.json").write_text(json.dumps(settings))
    assert embed(model, "red red")[0] == pytest.approx(expected / np.linalg.norm(expected), abs=0.01)


def test_a_long_text_is_used_whole(model):
    [vector] = embed(model, "red " * 400 + "blue " * 400)
    assert vector[WORDS.index("blue")] == pytest.approx(vector[WORDS.index("red")]) and vector.max() > 0.6


def test_any_text_gets_a_unit_vector(model):
    assert np.linalg.norm(embed(model, "", "\ud83d\x00", "red"), axis=1) == pytest.approx(1)


def test_cached_texts_are_not_embedded_again_until_the_model_changes(model):
    first = embed(model, "red", "green")
    assert Encoder(str(model), model.parent).cached(["green", "blue"])[1].tolist() == [True, False]
    assert np.array_equal(embed(model, "red", "green"), first)
    write_weights(model, -np.eye(len(WORDS)))
    assert np.array_equal(embed(model, "red", "green"), -first)


def test_the_likeliest_texts_are_embedded_first_and_a_stop_is_heeded(model, monkeypatch):
    monkeypatch.setattr(embedded, "STEP_CHARACTERS", 100)
    pool, stop = EmbeddedPool(str(model), model.parent), threading.Event()
    rows = pool.add([*(f"green {number}" for number in range(200)), "red blue"])
    pool.like(pool.register(["red"]), 10)
    pool.embed(lambda done, total: done and stop.set(), stop)
    assert pool.vectors(rows[-2:]).ready.tolist() == [False, True]
    pool.embed()
    assert pool.embedded == (201, 201)


@pytest.mark.parametrize("damaged", ["tokenizer.json", "model.onnx"])
def test_a_broken_folder_is_explained(model, damaged):
    (model / damaged).write_text("{")
    with pytest.raises(MorelikeError, match=r"Cannot load the sentence encoder.*--encoder none"):
        embed(model, "red")
    (model / damaged).unlink()
    with pytest.raises(MorelikeError, match=r"needs tokenizer\.json and one of"):
        embed(model, "red")


@pytest.mark.slow
def test_a_model_that_needs_pytorch_names_the_extra(model, monkeypatch):
    (model / "model.onnx").rename(model / "pytorch_model.bin")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"\[torch\]"):
        embed(model, "red")


@pytest.mark.slow
def test_a_failed_download_says_how_to_do_without(tmp_path):
    no_hub = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HUB_CACHE": str(tmp_path), "NO_PROXY": "127.0.0.1"}
    program = "from morelike import Expansion; Expansion(['a text'], {'class': ['a seed']})"
    result = subprocess.run([sys.executable, "-c", program], env=os.environ | no_hub, capture_output=True, text=True)
    message = result.stderr.splitlines()[-1]
    assert all(part in message for part in ("could not be downloaded", "encoder=None", "--encoder FOLDER"))


@pytest.mark.slow
def test_a_downloaded_model_loads_without_the_network(tmp_path, monkeypatch):
    Encoder(ENGLISH_ENCODER, tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    card, post, rate = embed_texts(["my card is missing", "the card never came", "euro rate"], cache_dir=tmp_path)
    assert card @ post > card @ rate + 0.3


@pytest.mark.slow
def test_a_checkpoint_is_preferred_to_an_export_for_its_middle_layer(tmp_path):
    folder = shutil.copytree(find_model(ENGLISH_ENCODER).folder, tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    save_file({f"bert.{name}": tensor for name, tensor in weights.items()}, folder / "model.safetensors")
    write_weights(folder, np.eye(3))
    [(last, middle)] = unit(Encoder(str(folder), tmp_path).codes(["my card is missing"]))
    assert last == pytest.approx(embed_texts(["my card is missing"], cache_dir=tmp_path)[0])
    assert last @ middle < 0.9


@pytest.mark.parametrize(
    ("length", "size", "large"), [(60, 999, False), (60, 50_000, True), (60, 100_000, False), (2_000, 1_500, False)]
)
def test_the_large_model_is_for_pools_that_repay_its_time(length, size, large):
    texts = [("what is the fee for this " * 100)[:length]]
    assert (choose_encoder("auto", texts, pool_size=size) != ENGLISH_ENCODER) == large


@pytest.mark.parametrize(
    "text",
    [
        "カードがまだ届きません",
        "моя карта ещё не пришла",
        "no puedo usar mi tarjeta",
        "ich habe meine Karte verloren",
        "ma carte ne marche pas",
        "kartu saya belum sampai",
        "thẻ của tôi bị mất",
    ],
)
def test_another_language_even_as_a_fifth_of_the_pool_gets_the_multilingual_model(text):
    assert choose_encoder("auto", [text]) == choose_encoder("auto", ENGLISH + [text] * 25) == MULTILINGUAL_ENCODER


def test_a_language_with_no_listed_word_gets_the_multilingual_model():
    assert choose_encoder("auto", ["nire txartela oraindik ez iritsi etxera gaur"] * 10) == MULTILINGUAL_ENCODER


@pytest.mark.parametrize("texts", [[*ENGLISH, "une café", "こんにちは"], ["usb cable", "red shoes 42", "🎉"], []])
def test_english_keywords_and_strays_keep_the_english_model(texts):
    assert choose_encoder("auto", texts) == ENGLISH_ENCODER
