"""Finds a sentence encoder's files, in a folder or on the Hugging Face hub, and reads their settings."""

import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub

from morelike.errors import MorelikeError

log = logging.getLogger(__name__)

# In order of preference: quantized models run two to three times faster.
WEIGHT_FILES = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model_optimized.onnx",
    "model.safetensors",
    "pytorch_model.bin",
)
_TORCH_WEIGHT_FILES = WEIGHT_FILES[-2:]


class EncoderError(MorelikeError):
    """The sentence encoder cannot be had, or cannot be run."""

    def __init__(self, name: str, cause: object) -> None:
        reason = str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
        super().__init__(
            f"Cannot load the sentence encoder '{name}': {reason}. To run without an encoder, pass --encoder none "
            "(in Python, encoder=None). To run with no download, copy the model's files from huggingface.co "
            "into a folder and pass --encoder FOLDER."
        )


@dataclass(frozen=True)
class ModelFiles:
    """A model in the layout of sentence-transformers, or an ONNX export with its tokenizer."""

    folder: Path
    weights: Path

    def settings(self, name: str) -> Any:
        """The contents of one of the model's JSON files; empty if it has no such file."""
        path = self.folder / name
        return json.loads(path.read_bytes()) if path.exists() else {}

    def has_extra_layers(self) -> bool:
        """Whether anything but pooling follows the transformer. ONNX exports leave such layers out."""
        kinds = {module["type"].rpartition(".")[2] for module in self.settings("modules.json")}
        return not kinds <= {"Transformer", "Pooling", "Normalize"}

    def is_plain_bert(self) -> bool:
        """Whether it is a BERT or MPNet with no changes of its own, which `graph` can run."""
        config = self.settings("config.json")
        return (
            config.get("model_type") in ("bert", "mpnet")
            and config.get("hidden_act", "gelu").startswith("gelu")
            and config.get("position_embedding_type", "absolute") == "absolute"
            and config.get("dtype", config.get("torch_dtype")) != "bfloat16"
            and "auto_map" not in config
        )

    def pooling(self) -> str:
        """How token vectors become one. Where a model does not say, it is the mean, as in sentence-transformers."""
        settings = self.settings("1_Pooling/config.json")
        modes = [key.removeprefix("pooling_mode_") for key, on in settings.items() if "_mode_" in key and on]
        return (
            str(settings.get("pooling_mode") or "+".join(modes) or "mean")
            .removesuffix("_tokens")
            .removesuffix("_token")
        )

    def fingerprint(self) -> str:
        """A digest of the files that decide the vectors, so that a retrained model never meets its old ones."""
        digest = hashlib.sha256(self.pooling().encode())
        layers = self.folder.glob("[0-9]_*/model.safetensors")
        for path in sorted(
            [*self.weights.parent.glob(f"{self.weights.name}*"), *layers, self.folder / "tokenizer.json"]
        ):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:20]


def find_model(name: str) -> ModelFiles:
    """The model in that folder or of that hub name. The network is used only if it was never downloaded."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        files = _in_folder(folder)
    elif name.startswith(("/", ".", "~")):
        raise FileNotFoundError("there is no such folder")
    else:
        cached = huggingface_hub.try_to_load_from_cache(name, "tokenizer.json")
        files = (_in_folder(Path(cached).parent) if isinstance(cached, str) else None) or _download(name)
    if files is None:
        raise FileNotFoundError(f"it needs tokenizer.json and one of {', '.join(WEIGHT_FILES)}")
    return files


def _usable_weights(folder: Path) -> tuple[str, ...]:
    model = ModelFiles(folder, folder)
    if model.has_extra_layers():
        return _TORCH_WEIGHT_FILES
    # An export has no middle layer to read, so the checkpoint comes first wherever our own graph can run it.
    is_sentence_model = bool(model.settings("modules.json")) and model.pooling() in ("mean", "cls")
    return ("model.safetensors", *WEIGHT_FILES) if is_sentence_model and model.is_plain_bert() else WEIGHT_FILES


def _in_folder(folder: Path) -> ModelFiles | None:
    weights = next((folder / name for name in _usable_weights(folder) if (folder / name).exists()), None)
    return ModelFiles(folder, weights) if weights and (folder / "tokenizer.json").exists() else None


def _download(name: str) -> ModelFiles | None:
    log.info("Downloading the sentence encoder %s", name)
    try:
        # One try with a time limit: with no network, a download would retry for half a minute.
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(name, "config.json"))
        folder = Path(huggingface_hub.hf_hub_download(name, "config.json")).parent
        offered = huggingface_hub.list_repo_files(name, revision=folder.name)
        for file in offered:
            if (file.endswith(".json") and "/" not in file) or file[0].isdigit():
                huggingface_hub.hf_hub_download(name, file, revision=folder.name)
        # The weights come last, after any data beside them: once they are there, the model is whole.
        weights = next((file for file in _usable_weights(folder) if file in offered), None)
        for file in sorted(offered, reverse=True):
            if weights and file.startswith(weights):
                huggingface_hub.hf_hub_download(name, file, revision=folder.name)
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise OSError(f"it could not be downloaded ({str(error).strip().partition(chr(10))[0]})") from error
    return _in_folder(folder)
