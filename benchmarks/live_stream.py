"""Hits in Stream mode on a real Label Studio, for an annotator who never waits for a re-rank."""

import time

import numpy as np

from benchmarks.cases import Case, draw_case, read_corpus
from benchmarks.live import live_parser, running_bench, truth_of
from tests.support.backends import attached, wait_for
from tests.support.people import Person, choice_result

FIRST_CLASS, CLASSES = "activate_my_card", 10
SECONDS_A_TASK = 0.3


def frozen_hits(case: Case, tasks: int) -> float:
    """The control: every text in order of its best probability from the seeds alone."""
    loop = case.start().loop
    belief: dict[int, float] = {}
    for label in case.seeds:
        rows = loop.rank(label, tasks)
        for row, probability in zip(rows, loop.ranker.probabilities(label, loop.evidence, np.array(rows)), strict=True):
            belief[row] = max(probability, belief.get(row, 0))
    truth = truth_of(case)
    order = sorted(belief, key=belief.__getitem__, reverse=True)[:tasks]
    return float(np.mean([text in truth for text in loop.pool.fetch(order)]))


def main() -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--tasks", type=int, default=1200)
    parser.add_argument("--draw", type=int, default=0)
    args = parser.parse_args()
    names = sorted({labels[0] for labels in read_corpus(args.corpora, "banking77")[1]})
    case = draw_case(args.corpora, "banking77", classes=names[names.index(FIRST_CLASS) :][:CLASSES], draw=args.draw)
    truth, hits = truth_of(case), []
    with running_bench(args.template) as bench:
        project = bench.load("Banking77", case)
        attached(bench.studio, project, stream=True)
        with bench.backend():
            wait_for(lambda: bench.is_settled(project), 900)
            person = Person(bench.studio)
            for done in range(1, args.tasks + 1):
                task = person.next_task(project)
                time.sleep(SECONDS_A_TASK)
                person.submit(task, choice_result(truth.get(task["data"]["text"], "other")))
                hits.append(task["data"]["text"] in truth)
                if done % 100 == 0:
                    print(f"{done:5} tasks, {np.mean(hits[-100:]):.0%} hits in the last hundred", flush=True)
        predictions = len(bench.studio.get("predictions/", project=project))
    print(
        f"{len(truth):,} of {len(case.texts):,} texts are hits: random order gives {len(truth) / len(case.texts):.1%}"
    )
    print(f"morelike {np.mean(hits):.1%}, with {predictions:,} predictions", flush=True)
    print(f"Frozen after the seeds: {frozen_hits(case, args.tasks):.1%}")


if __name__ == "__main__":
    main()
