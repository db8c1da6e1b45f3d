"""Indexing time, time per page and peak memory at 100,000 and 1,000,000 texts, embedded and on a search server.

A text is the first half of one Reddit title and the second half of another from the same subreddit. Where the whole
pool needs vectors, the cache is filled beforehand with the sum of the two titles' vectors, to spare the encoding.
The pool in the cluster starts with an empty cache, and runs the real encoder.

What is measured is the backend's whole state for a project, with its copy of the tasks. They are handed to it as
Label Studio would list them, but no Label Studio runs.
"""

import json
import multiprocessing
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import argument_parser, read_corpus
from morelike.expansion.answers import Answer, Verdict
from morelike.search.encoders import ENGLISH_ENCODER, Encoder
from morelike.search.nearest import quantize, unit
from morelike.search.opening import open_pool
from morelike.studio.config_edit import new_config
from morelike.studio.mirror import Mirror
from morelike.studio.projects import Project
from morelike.studio.settings import Settings
from morelike.studio.state import ProjectState
from morelike.studio.tasks import read_task
from tests.support.opensearch import Indices, given_server, running_node

POOLS = ("embedded", "own-index", "existing-index")
CLASSES, SEEDS, PAGES = ("Python", "photography", "privacy"), 10, 60
PROJECT = Project(1, "Scale", "", new_config(CLASSES, exclusive=True), "", "", False, "", "")


class Corpus:
    def __init__(self, corpora: Path, size: int) -> None:
        self.titles, labels = read_corpus(corpora, "reddit250")
        self.names, self.classes = np.unique([own[0] for own in labels], return_inverse=True)
        members = {name: np.flatnonzero(self.classes == number) for number, name in enumerate(self.names)}
        self.seeds = {label: [self.titles[at] for at in members[label][:SEEDS]] for label in CLASSES}
        rng, words = np.random.default_rng(0), [title.split() for title in self.titles]
        self.parents: dict[str, tuple[int, int]] = {}
        while len(self.parents) < size:
            kins = [(kin.tolist(), rng.permutation(kin).tolist()) for kin in members.values()]
            pairs = [pair for firsts, seconds in kins for pair in zip(firsts, seconds, strict=True)]
            for at in rng.permutation(len(pairs)).tolist():
                head, tail = words[pairs[at][0]], words[pairs[at][1]]
                self.parents[" ".join(head[: (len(head) + 1) // 2] + tail[len(tail) // 2 :])] = pairs[at]
        self.texts = list(self.parents)[:size]

    def belongs(self, text: str, label: str) -> bool:
        return self.names[self.classes[self.parents[text][0]]] == label

    def fill_cache(self, folder: Path) -> None:
        vectors, cache = unit(Encoder(ENGLISH_ENCODER).codes(self.titles)), Encoder(ENGLISH_ENCODER, folder)._cache
        for start in range(0, len(self.texts), 100_000):
            texts = self.texts[start : start + 100_000]
            first, second = np.array([self.parents[text] for text in texts]).T
            cache.put(texts, [code.tobytes() for code in quantize(vectors[first] + vectors[second])])


class Worker:
    """One project in a process of its own, so that the peak memory is that project's alone."""

    current: "Worker"

    def __init__(self, options: dict[str, Any], texts_file: Path | None) -> None:
        self.pool, tasks = open_pool(encoder=ENGLISH_ENCODER, **options), Mirror(None, PROJECT.id)
        for number, text in enumerate(json.loads(texts_file.read_bytes()) if texts_file else [], 1):
            tasks.put(read_task({"id": number, "data": {"text": text}, "updated_at": "2026-01-01T00:00:00Z"}))
        self.state = ProjectState(self.pool, tasks, PROJECT, Settings())
        Worker.current = self

    def index(self) -> None:
        self.state.apply()
        self.pool.like(self.pool.register(["a first search"]), 10)

    def load_vectors(self) -> None:
        self.pool.embed()

    def begin(self, seeds: dict[str, list[str]], strategy: str) -> None:
        for number in range(PAGES):
            self.state.loop.record(number, [])
        classes = {label: {"seeds": texts} for label, texts in seeds.items()}
        self.state.configure(PROJECT, Settings().updated({"strategy": strategy, "classes": classes}))
        self.label, self.rows = "", []

    def turn_page(self, number: int, label: str, hits: list[bool]) -> list[str]:
        """Takes the answers to the last page, and ranks the next."""
        answers = [
            Answer(row, self.label, Verdict.YES if hit else Verdict.NO, order=number, asked=True)
            for row, hit in zip(self.rows, hits, strict=True)
        ]
        self.state.loop.record(number, answers)
        self.label, self.rows = label, self.state.loop.rank(label, 10)
        return self.state.texts(self.rows)

    def peak_megabytes(self) -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def in_worker(method: str, *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return getattr(Worker.current, method)(*arguments), time.perf_counter() - began


def measure(corpus: Corpus, workers: dict[int, ProcessPoolExecutor], strategies: list[str]) -> None:
    def call(size: int, method: str, *arguments: Any) -> tuple[Any, float]:
        return workers[size].submit(in_worker, method, *arguments).result()

    for step in ("index", "load_vectors") if "auto" in strategies else ("index",):
        print(f"  {step}:", {size: f"{call(size, step)[1]:.1f} s" for size in workers}, flush=True)
    for strategy in strategies:
        seconds: dict[int, list[float]] = {size: [] for size in workers}
        hits: dict[int, list[bool]] = {size: [] for size in workers}
        for size in workers:
            call(size, "begin", corpus.seeds, strategy)
        for number in range(PAGES):
            label = CLASSES[number * len(CLASSES) // PAGES]
            for size in workers:  # by turns, so that other work on the machine slows each size alike
                texts, took = call(size, "turn_page", number, label, hits[size])
                hits[size] = [corpus.belongs(text, label) for text in texts]
                seconds[size].append(took)
        for size, took in seconds.items():
            print(
                f"  {strategy} at {size:,}: median page {1000 * statistics.median(took):.1f} ms, mean "
                f"{1000 * statistics.mean(took[1:]):.1f} ms, first {took[0]:.2f} s, "
                f"peak so far {call(size, 'peak_megabytes')[0]} MB",
                flush=True,
            )


def start_worker(kind: str, texts: list[str], folder: Path, indices: Indices | None) -> ProcessPoolExecutor:
    options: dict[str, Any] = {"cache_dir": folder}
    texts_file = None
    if kind == "existing-index":
        began = time.perf_counter()
        name = indices.filled(texts)
        print(f"  the server indexed {len(texts):,} in {time.perf_counter() - began:.1f} s", flush=True)
        options = {"cache_dir": folder / name, "server": indices.server, "pool_index": name, "text_field": "text"}
    else:
        texts_file = folder / f"{len(texts)}.json"
        texts_file.write_text(json.dumps(texts))
    if kind == "own-index":
        options |= {"server": indices.server, "own_index": indices.name()}
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), Worker, (options, texts_file))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("pool", choices=POOLS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--strategies", nargs="+", default=["mlt", "auto", "idp"])
    arguments = parser.parse_args()
    corpus = Corpus(arguments.corpora, max(arguments.sizes))
    print(f"  {statistics.fmean(map(len, corpus.texts)):.0f} characters a text", flush=True)
    with ExitStack() as stack:
        folder, indices = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if arguments.pool != "existing-index" and "auto" in arguments.strategies:
            corpus.fill_cache(folder)
        if arguments.pool != "embedded":
            server = given_server() or stack.enter_context(running_node(heap="1g", java_options="")).server
            indices = stack.enter_context(Indices(server))
        workers = {
            size: stack.enter_context(start_worker(arguments.pool, corpus.texts[:size], folder, indices))
            for size in arguments.sizes
        }
        measure(corpus, workers, arguments.strategies)
        if indices:
            sizes = indices.call("cat.indices", index="morelike-test-*", format="json", h="docs.count,pri.store.size")
            print("  on disk:", sizes)


if __name__ == "__main__":
    main()
