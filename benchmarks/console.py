"""Times every console page against Label Studio's own task list, with 250 classes and 247,000 texts."""

import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import httpx
import numpy as np

from benchmarks.cases import argument_parser, read_corpus
from morelike.studio.api import Json, Studio
from morelike.studio.importing import NewText, import_project
from morelike.studio.local import LocalStudio
from morelike.studio.page import Heading, Item, Page, page_data
from morelike.studio.projects import find_project
from tests.support.backends import BackendProcess, attached, settings_of, wait_for, wait_until_listening
from tests.support.console import Visitor
from tests.support.label_studio import running_studio
from tests.support.people import Person, page_result

CORPUS = "reddit250"
SEEDS, PAGES_PER_CLASS, ERROR_RATE = 10, 4, 0.03
ROUNDS, ANSWER_SECONDS = 15, 3
TASK_LIST = "Label Studio's task list"


def prepare(studio: Studio, texts: list[str], labels: list[list[str]]) -> None:
    """Import the corpus with its seeds, attach it, and give each class some answered pages."""
    rng = np.random.default_rng(0)
    members = defaultdict(list)
    for position in rng.permutation(len(texts)).tolist():
        members[labels[position][0]].append(position)
    seeds = {position for own in members.values() for position in own[:SEEDS]}
    tasks = [NewText(text, labels[position] if position in seeds else ()) for position, text in enumerate(texts)]
    made = import_project(studio, CORPUS, tasks, progress=lambda done, total: print(f"Imported {done:,} of {total:,}"))
    settings = attached(studio, made.project_id, pages=True, preferences={"write_back": False})
    pages = []
    for label, own in members.items():
        unasked = iter(own[SEEDS:])
        for number in range(PAGES_PER_CLASS):
            shown = [next(unasked) for _ in range(9 - 2 * number)]
            shown += rng.integers(len(texts), size=10 - len(shown)).tolist()
            ticks = [(label in labels[position]) ^ (rng.random() < ERROR_RATE) for position in shown]
            pages.append(answered_page(label, [texts[position] for position in shown], ticks))
    studio.send("POST", f"projects/{settings.companion}/import", pages)


def answered_page(label: str, texts: list[str], ticks: list[bool]) -> Json:
    page = Page(label=label, items=tuple(Item(key=f"k{place}", text=text) for place, text in enumerate(texts)))
    picked = [item.key for item, tick in zip(page.items, ticks, strict=True) if tick]
    return {"data": page_data(page, Heading(label, "", [], "")), "annotations": [{"result": page_result(picked)}]}


@contextmanager
def annotator(studio: Studio, companion: int, truth: dict[str, list[str]]) -> Iterator[list[int]]:
    """Answers a page every few seconds, so that the backend ranks while the pages are timed. Yields their ids."""
    person, stopped, answered = Person(studio), threading.Event(), []

    def work() -> None:
        while not stopped.wait(ANSWER_SECONDS):
            if page := person.next_task(companion):
                person.answer_page(page, lambda text, label: label in truth.get(text, ()))
                answered.append(page["id"])

    (thread := threading.Thread(target=work)).start()
    try:
        yield answered
    finally:
        stopped.set()
        thread.join()


def console_pages(project: int, label: str, text: str) -> dict[str, str]:
    base, name = f"/projects/{project}", urlencode({"name": label})
    return {
        "Projects": "/",
        "Overview": base,
        "Class": f"{base}/class?{name}",
        "Class, rejections": f"{base}/class?{name}&list=rejected",
        "Edit a class": f"{base}/class/settings?{name}",
        "Search for seeds": f"{base}/class/seeds?{name}&{urlencode({'q': text})}",
        "Add a class": f"{base}/classes/new",
        "Disputes": f"{base}/disputes",
        "Likely mistakes": f"{base}/mistakes",
        "Missing classes": f"{base}/missing",
        "Export form": f"{base}/export",
        "Settings": f"{base}/settings",
        "Attach form": f"{base}/attach",
    }


def seconds(client: httpx.Client, path: str) -> float:
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - began


def wait_until(client: httpx.Client, path: str, *, shows: str = "") -> float:
    began = time.perf_counter()

    def is_shown() -> bool:
        page = client.get(path)
        return page.is_success and shows in page.text and "data-waiting" not in page.text

    wait_for(is_shown, 3600, pause=1)
    return time.perf_counter() - began


def measure(console: httpx.Client, local: LocalStudio, project: int, texts: list[str], labels: list[list[str]]) -> None:
    times = defaultdict(list)
    for title, path in console_pages(project, labels[0][0], texts[0]).items():
        if title in ("Likely mistakes", "Missing classes"):
            times[title].append(seconds(console, path))
            print(f"{title}: worked out in the background in {wait_until(console, path):.0f} s")
    with httpx.Client(base_url=local.url, headers={"Authorization": f"Token {local.token}"}, timeout=120) as theirs:
        for position in np.random.default_rng(0).integers(len(texts), size=ROUNDS).tolist():
            # The request with which the Data Manager fills its first screen.
            times[TASK_LIST].append(seconds(theirs, f"/api/tasks?page=1&page_size=30&project={project}"))
            for title, path in console_pages(project, labels[position][0], texts[position]).items():
                times[title].append(seconds(console, path))
    print("| Page | Median | Slowest | Task list's median / this median |\n|---|---|---|---|")
    for title, own in sorted(times.items(), key=lambda item: -median(item[1])):
        ratio = median(times[TASK_LIST]) / median(own)
        print(f"| {title} | {1000 * median(own):,.0f} ms | {1000 * max(own):,.0f} ms | {ratio:,.1f} |")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the imported project, so that the next run starts sooner")
    parser.add_argument("--port", type=int, default=0, help="Label Studio's port; the backend's cache is tied to it")
    parser.add_argument("--encoder", default="none")
    arguments = parser.parse_args()
    texts, labels = read_corpus(arguments.corpora, CORPUS)
    with ExitStack() as stack:
        folder = arguments.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        local = stack.enter_context(running_studio(folder / "label-studio", port=arguments.port))
        studio = Studio(local.url, local.token)
        if not (folder / "prepared").exists():
            prepare(studio, texts, labels)
            (folder / "prepared").touch()
        project = find_project(studio, CORPUS).id
        backend = stack.enter_context(BackendProcess(local.url, local.token, folder, "--encoder", arguments.encoder))
        wait_until_listening(backend.port)
        console = stack.enter_context(closing(Visitor(backend.url, local.token)))
        wait_until(console, f"/projects/{project}", shows="Running well")
        companion = settings_of(studio, project).companion
        answered = stack.enter_context(annotator(studio, companion, dict(zip(texts, labels, strict=True))))
        measure(console, local, project, texts, labels)
        print(f"{len(texts):,} texts, encoder {arguments.encoder}; {len(answered)} pages were answered meanwhile.")


if __name__ == "__main__":
    main()
