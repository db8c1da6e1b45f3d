"""Runs a BERT or MPNet checkpoint without PyTorch, as an ONNX graph with 8-bit weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import InferenceSession, SessionOptions
from safetensors import safe_open

# What each architecture calls a layer's query, key, value, attention output and the norm after it.
ATTENTION_PARTS = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
RUNTIME_OPS = "com.microsoft"
# Seven bits a weight: with eight, the 16-bit sums of processors without VNNI overflow.
LARGEST_WEIGHT = 63
# The last layer keeps little but the topic. This far in, a text's wording and kind of question still show.
MIDDLE_DEPTH = 2 / 3


class Transformer:
    """Turns token ids, shaped (texts, tokens) and unpadded, into the token vectors of the last and a middle layer."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        prefix = self._config["model_type"] + "."  # on the names in a checkpoint that has a task's head
        # One tensor at a time: reading the whole file would hold up the backend's other threads.
        with safe_open(folder / "model.safetensors", "numpy") as file:
            weights = {name.removeprefix(prefix): file.get_tensor(name) for name in file.offset_keys()}
        self._is_mpnet = self._config["model_type"] == "mpnet"
        # Copied as half floats: a multilingual vocabulary is most of its model's memory.
        self._words = weights["embeddings.word_embeddings.weight"].astype(np.float16)
        self._positions = weights["embeddings.position_embeddings.weight"].astype(np.float32)
        if self._is_mpnet:
            self._positions = self._positions[2:]  # MPNet counts positions from after its padding id
            self._distance_bias = weights["encoder.relative_attention_bias.weight"].astype(np.float32)
        else:
            self._positions += weights["embeddings.token_type_embeddings.weight"][0]
        options = SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = InferenceSession(_Graph(self._config, weights).build(), options, ["CPUExecutionProvider"])

    def __call__(self, token_ids: NDArray[np.int64]) -> list[NDArray[np.float32]]:
        length = token_ids.shape[1]
        inputs = {"embedded": self._words[token_ids] + self._positions[:length], "bias": self._attention_bias(length)}
        return self._session.run(None, inputs)

    def _attention_bias(self, length: int) -> NDArray[np.float32]:
        if not self._is_mpnet:
            return np.zeros((1, self._config["num_attention_heads"], length, length), np.float32)
        # Sixteen buckets each way: one for each distance below 8, then logarithmic up to 128.
        offset = np.arange(length) - np.arange(length)[:, None]
        distance = np.abs(offset)
        far = np.minimum(15, 8 + (2 * np.log2(np.maximum(distance, 8) / 8)).astype(int))
        bucket = 16 * (offset > 0) + np.where(distance < 8, distance, far)
        return np.ascontiguousarray(self._distance_bias[bucket].transpose(2, 0, 1)[None])


class _Graph:
    """Collects the nodes of the encoder. Each method takes and returns the names of tensors."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self) -> bytes:
        hidden = self._node(
            "LayerNormalization",
            ["embedded", *self._parameters("embeddings.LayerNorm")],
            domain="",
            epsilon=self._config["layer_norm_eps"],
        )
        states, depth = [hidden], self._config["num_hidden_layers"]
        for layer in range(depth):
            states.append(self._layer(states[-1], f"encoder.layer.{layer}"))
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
            for names in (["embedded", "bias"], [states[-1], states[int(MIDDLE_DEPTH * depth)]])
        )
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _layer(self, hidden: str, layer: str) -> str:
        *projections, merge, norm = (f"{layer}.attention.{p}" for p in ATTENTION_PARTS[self._config["model_type"]])
        attended = self._node(
            "MultiHeadAttention",
            [*(self._linear(hidden, name) for name in projections), "", "", "bias"],
            num_heads=self._config["num_attention_heads"],
        )
        hidden = self._add_and_norm(self._linear(attended, merge), hidden, norm)
        widened = self._node("FastGelu", [self._linear(hidden, f"{layer}.intermediate.dense")])
        return self._add_and_norm(self._linear(widened, f"{layer}.output.dense"), hidden, f"{layer}.output.LayerNorm")

    def _linear(self, source: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"].astype(np.float32).T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-8) / LARGEST_WEIGHT
        rounded = np.rint(weight / scale).astype(np.int8)
        # The runtime rounds a whole batch on one scale, so a few huge activations would erase the rest. Scaling each
        # token first lifts MPNet's cosine with its 32-bit self from 0.87 to 0.996, for 5% of the speed.
        peak = self._node("ReduceMax", [self._node("Abs", [source], domain="")], domain="", axes=[-1])
        scaled = self._node("Div", [source, peak], domain="")
        product = self._node("DynamicQuantizeMatMul", [scaled, self._constant(rounded), self._constant(scale)])
        bias = self._constant(self._weights[f"{name}.bias"].astype(np.float32))
        return self._node("Add", [self._node("Mul", [product, peak], domain=""), bias], domain="")

    def _add_and_norm(self, update: str, hidden: str, name: str) -> str:
        inputs = [update, hidden, *self._parameters(name)]
        return self._node("SkipLayerNormalization", inputs, epsilon=self._config["layer_norm_eps"])

    def _parameters(self, name: str) -> list[str]:
        return [self._constant(self._weights[f"{name}.{part}"].astype(np.float32)) for part in ("weight", "bias")]

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _node(self, operator: str, inputs: list[str], domain: str = RUNTIME_OPS, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output
