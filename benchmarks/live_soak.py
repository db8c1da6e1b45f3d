"""20,000 answers through a real Label Studio, in both modes: what grows, and how fast. Reads Linux's /proc."""

import re
import time
from pathlib import Path

from benchmarks.cases import draw_case
from benchmarks.live import Bench, live_parser, running_bench, truth_of
from tests.support.backends import BackendProcess, attached, wait_for
from tests.support.people import Person, choice_result, page_items

READINGS = 8
PAGES_PER_TASK = 10


def reading(bench: Bench, backend: BackendProcess, project: int, answers: int) -> str:
    process = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{backend.process.pid}/status").read_text()))
    disk = sum(path.stat().st_size for path in backend.data_dir.rglob("*") if path.is_file())
    predictions = bench.studio.get("tasks/", project=project, page_size=1, include="id")["total_predictions"]
    return (
        f"{answers:6,} answers: {int(process['VmRSS']) / 1024:4.0f} MiB, {process['Threads']} threads, "
        f"{disk / 2**20:.1f} MiB on disk, {predictions:,} predictions, backlog {bench.report(project).backlog:,}"
    )


def main() -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--answers", type=int, default=20_000)
    args = parser.parse_args()
    case = draw_case(args.corpora, "reddit_tech", classes=10)
    truth, endless = truth_of(case), {"patience": args.answers}
    with running_bench(args.template) as bench:
        project, person = bench.load("Reddit", case), Person(bench.studio)
        companion = attached(bench.studio, project, stream=True, pages=True, preferences=endless).companion
        with bench.backend() as backend:
            wait_for(lambda: bench.is_settled(project), 900)
            answers = pages = 0
            for goal in range(0, args.answers + 1, args.answers // READINGS):
                while answers < goal:
                    page = wait_for(lambda: person.next_task(companion), pause=0.5)
                    person.answer_page(page, lambda text, label: truth.get(text) == label)
                    answers, pages = answers + len(page_items(page)), pages + 1
                    if pages % PAGES_PER_TASK == 0:
                        task = person.next_task(project)
                        person.submit(task, choice_result(truth.get(task["data"]["text"], "other")))
                        answers += 1
                print(time.strftime("%X"), reading(bench, backend, project, answers), flush=True)
            print(f"Problems: {bench.report(project).problems}")


if __name__ == "__main__":
    main()
