"""Pages mode on a real Label Studio with five annotators: waiting, wasted answers, write-back and SIGKILL."""

import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from benchmarks.cases import Annotator, Case, draw_case
from benchmarks.live import Bench, live_parser, running_bench, truth_of
from morelike.studio.api import Json
from morelike.studio.companion import create_companion
from morelike.studio.projects import find_project
from tests.support.backends import BackendProcess, all_tasks, attached, wait_for, written_labels
from tests.support.people import Person, page_items, times_asked

ANNOTATORS, SECONDS_A_PAGE, BLOCK = 5, 3, 30


@dataclass
class Shift:
    """A team answers a number of pages. `waits` holds the seconds of each submit with the next task after it."""

    project: int
    truth: dict[str, str]
    left: int
    answered: list[Json] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    no_more_tasks: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, team: list[Person]) -> None:
        with ThreadPoolExecutor(len(team)) as threads:
            list(threads.map(self._work, team, np.arange(len(team)) * SECONDS_A_PAGE / len(team)))

    def _work(self, person: Person, late: float) -> None:
        time.sleep(late)
        page = person.next_task(self.project)
        while True:
            with self.lock:
                if self.left <= 0:
                    return
                self.left -= page is not None
                self.no_more_tasks += page is None
            time.sleep(SECONDS_A_PAGE)
            began = time.perf_counter()
            if page is not None:
                person.answer_page(page, lambda text, label: self.truth.get(text) == label)
                self.answered.append(page)
            page = person.next_task(self.project)
            self.waits.append(time.perf_counter() - began)


def offline_misses(case: Case, pages: int) -> int:
    run, annotator = case.start(), Annotator(case)
    for _ in range(pages):
        annotator.answer(run, run.next_page())
    return annotator.wasted


def kill_at_random(backend: BackendProcess, kills: int, seconds: float) -> None:
    rng = random.Random(0)
    for number in range(kills):
        time.sleep(rng.uniform(0.5, 1.5) * seconds / (kills + 1))
        backend.kill()
        if number == kills // 2:
            shutil.rmtree(backend.data_dir)
        backend.start()


def take_turns(bench: Bench, backend: BackendProcess, shift: Shift, control: Shift, team: list[Person]) -> None:
    """After each block of pages, the team answers the same ones in a plain project, with the backend frozen."""
    total, copied = shift.left, 0
    while len(shift.answered) < total:
        shift.left = control.left = min(BLOCK, total - len(shift.answered))
        shift.run(team)
        backend.process.send_signal(signal.SIGSTOP)
        try:
            pages = all_tasks(bench.studio, shift.project)[copied:]
            bench.studio.send("POST", f"projects/{control.project}/import", [{"data": page["data"]} for page in pages])
            copied += len(pages)
            control.run(team)
        finally:
            backend.process.send_signal(signal.SIGCONT)
        time.sleep(1)


def main() -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument(
        "--kills", type=int, default=0, help="times to SIGKILL the backend; once its data folder goes too"
    )
    args = parser.parse_args()
    case = draw_case(args.corpora, "banking77")
    with running_bench(args.template) as bench:
        team = [Person.sign_up(bench.local.url) for _ in range(ANNOTATORS)]
        project = bench.load("Banking77", case)
        shift = Shift(attached(bench.studio, project, pages=True).companion or 0, truth_of(case), args.pages)
        control = Shift(create_companion(bench.studio, find_project(bench.studio, str(project))).id, shift.truth, 0)
        with bench.backend() as backend, ThreadPoolExecutor() as threads:
            wait_for(lambda: bench.is_settled(project), 900)
            killer = threads.submit(kill_at_random, backend, args.kills, args.pages * SECONDS_A_PAGE / ANNOTATORS)
            if args.kills:
                shift.run(team)
            else:
                take_turns(bench, backend, shift, control, team)
                for middle in (np.mean, np.median):
                    ours, plain = middle(shift.waits), middle(control.waits)
                    print(f"Submit and next, {middle.__name__}: {ours:.3f} s, plain {plain:.3f} s, {ours / plain:.2f}x")
            killer.result()
            items = [(page["data"]["label"], item) for page in shift.answered for item in page_items(page)]
            ticked = {
                item["task"]: [{"choices": [label]}] for label, item in items if shift.truth.get(item["text"]) == label
            }
            misses = sum(shift.truth.get(item["text"]) != label for label, item in items)
            print(
                f"{len(shift.answered)} pages, {shift.no_more_tasks} times No More Tasks, {misses} no answers",
                flush=True,
            )
            began, backlog = time.monotonic(), bench.report(project).backlog
            time.sleep(10)
            wait_for(lambda: bench.is_settled(project), 3600, pause=3)
            print(f"A backlog of {backlog:,} drained in {time.monotonic() - began:.0f} s", flush=True)
        pages = all_tasks(bench.studio, shift.project)
        print(f"{len(ticked):,} labels, each written exactly once: {written_labels(bench.studio, project) == ticked}")
        print(f"Texts on two pages of one class: {sum(count > 1 for count in times_asked(pages).values())}")
        print(f"Pages that Label Studio served twice: {sum(len(page['annotations']) > 1 for page in pages)}")
        labels = [page["data"]["label"] for page in pages]
        print(f"Pages in a run on one class: {len(labels) / (1 + np.sum(np.array(labels[1:]) != labels[:-1])):.1f}")
    offline = offline_misses(case, args.pages)
    print(f"The offline loop: {offline} no answers in as many pages; live is {misses / max(offline, 1):.2f}x")


if __name__ == "__main__":
    main()
