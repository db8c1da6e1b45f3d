"""Runs a sentence encoder on token ids: with ONNX Runtime where that is possible, else with PyTorch."""

import os
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from morelike.errors import MissingExtraError
from morelike.search.model_files import ModelFiles
from morelike.search.pool import Matrix

# From token ids (texts x tokens, with no padding) to vectors (texts x layers x dimensions). The sentence vector
# comes first. Only our own graph also gives that of a middle layer.
Runtime: TypeAlias = Callable[[NDArray[np.int64]], Matrix]

_POOLINGS: dict[str, Callable[[Matrix], Matrix]] = {
    "mean": lambda tokens: tokens.mean(axis=1),
    "max": lambda tokens: tokens.max(axis=1),
    "cls": lambda tokens: tokens[:, 0],
    "lasttoken": lambda tokens: tokens[:, -1],
}


def open_runtime(files: ModelFiles) -> Runtime:
    # ONNX is slow to import, and lexical search must not wait for it.
    from morelike.search.graph import Transformer

    pool = _POOLINGS.get(files.pooling())
    if pool is None or files.has_extra_layers():
        return _torch_runtime(files)
    setting = os.environ.get("OMP_NUM_THREADS", "")
    threads = int(setting) if setting.isdigit() else 0
    if files.weights.suffix == ".onnx":
        return _onnx_runtime(files, pool, threads)
    if files.weights.suffix == ".safetensors" and files.is_plain_bert():
        transformer = Transformer(files.folder, threads)

        def run(ids: NDArray[np.int64]) -> Matrix:
            last, middle = transformer(ids)
            return np.stack([pool(last), middle.mean(axis=1)], axis=1)

        return run
    return _torch_runtime(files)


def _onnx_runtime(files: ModelFiles, pool: Callable[[Matrix], Matrix], threads: int) -> Runtime:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # Idle workers would otherwise spin on the cores that ranking and the web server need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(files.weights, options, providers=["CPUExecutionProvider"])
    outputs = [output.name for output in session.get_outputs()]
    output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def run(ids: NDArray[np.int64]) -> Matrix:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        [vectors] = session.run([output], {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})
        return (pool(vectors) if vectors.ndim == 3 else vectors)[:, None]

    return run


def _torch_runtime(files: ModelFiles) -> Runtime:
    try:
        import torch
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise MissingExtraError("This sentence encoder has no ONNX form, and so", "torch") from error

    model = SentenceTransformer(str(files.folder), local_files_only=True).eval()

    def run(ids: NDArray[np.int64]) -> Matrix:
        tokens = torch.from_numpy(ids).to(model.device)
        with torch.inference_mode():
            outputs = model({"input_ids": tokens, "attention_mask": torch.ones_like(tokens)})
        return outputs["sentence_embedding"].float().cpu().numpy()[:, None]

    return run
