"""Rasa's NLU training data, in YAML."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import yaml

from morelike.errors import InputError
from morelike.files.columns import name_key
from morelike.files.documents import tabulate
from morelike.files.limits import MAX_ROWS, MAX_YAML_BYTES, check_size
from morelike.files.options import ReadOptions
from morelike.files.source import Parsed, open_text
from morelike.files.yaml_events import load_documents

# [Paris](city), [Paris]{"entity": "city"} and [Paris][{"entity": "city"}, ...]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")


def parse_rasa(data: bytes, options: ReadOptions) -> Parsed:
    check_size(len(data), MAX_YAML_BYTES)
    try:
        documents = [document for document in load_documents(open_text(data, options).read()) if document]
    except yaml.YAMLError as error:
        raise InputError(f"it is not valid YAML: {' '.join(str(error).split())}.") from error
    lists: list[Any] = [_fields(document).get("nlu") for document in documents]
    if not all(isinstance(blocks, list) for blocks in lists):
        raise InputError("it has no list under `nlu:`. The only YAML that morelike reads is Rasa's NLU data.")
    records = (record for blocks in lists for block in blocks for record in _examples(_fields(block)))
    # Aliases can repeat a block without end, so no more rows are made than it takes to refuse them.
    return tabulate(list(islice(records, MAX_ROWS + 1)))


def _fields(value: Any) -> dict[str, Any]:
    return {name_key(key): field for key, field in value.items()} if isinstance(value, dict) else {}


def _examples(block: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if not block.keys().isdisjoint(("synonym", "regex", "lookup")):
        return
    intent, examples = block.get("intent"), block.get("examples", "")
    if not isinstance(intent, str) or isinstance(examples, dict) or block.keys() - {"intent", "examples", "metadata"}:
        raise InputError(f"an entry under `nlu:` has the keys {list(block)}. Each needs `intent:` and `examples:`.")
    if isinstance(examples, str):
        lines = map(str.strip, examples.split("\n"))
        examples = [line.removeprefix("-") for line in lines if line and not line.startswith("#")]
    for example in examples:
        fields = _fields(example)
        text = example if isinstance(example, str) else fields.get("text")
        if not isinstance(text, str):
            raise InputError(f"an example of {intent!r} is not a text. Write `examples: |`, then one `- text` a line.")
        metadata = _fields(fields.get("metadata"))
        own = {key: value for key, value in metadata.items() if isinstance(value, str)}
        # Our own exports mark no entities, so their brackets are part of the text.
        yield own | {"text": text if "origin" in own else _ENTITY.sub(r"\1", text).strip(), "label": intent}
