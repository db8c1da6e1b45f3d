"""Wasted answers until every class reaches a recall: morelike's defaults against six peer recipes."""

from dataclasses import dataclass, replace
from pathlib import Path

from scipy.stats import gmean

from benchmarks import peers
from benchmarks.cases import Annotator, Case, argument_parser, draw_case, wasted_until
from morelike.search.encoders import ENGLISH_ENCODER


@dataclass(frozen=True)
class Job:
    corpus: str
    classes: int | list[str]
    seeds: int
    recall: float
    unspaced: bool = False

    def draw(self, corpora: Path, draw: int, seeds: int | None = None) -> Case:
        return draw_case(corpora, self.corpus, classes=self.classes, seeds=seeds or self.seeds, draw=draw)


JOBS = {
    "banking": Job("banking77", 15, 10, 0.9),
    "clinc": Job("clinc150", 15, 3, 0.95),
    "reddit": Job("reddit_tech", 4, 10, 0.2),
    "japanese": Job("massive_ja", 10, 10, 0.8, unspaced=True),
    "several-labels": Job("nlupp_banking", 15, 5, 0.9),
    "abstracts": Job("sr_nagtegaal", ["include"], 3, 0.9),
}


def peer_costs(job: Job, case: Case, encoder: str | None, error_rate: float) -> dict[str, int]:
    return {
        f"{name}-{classifier}": wasted_until(
            job.recall, peers.PeerRun(case, features, classifier), Annotator(case, error_rate)
        )
        for name, features in peers.feature_sets(case, encoder=encoder, unspaced=job.unspaced).items()
        for classifier in peers.CLASSIFIERS
    }


def numbered(case: Case) -> Case:
    members, seeds = (
        {str(number): part[label] for number, label in enumerate(case.seeds)} for part in (case.members, case.seeds)
    )
    return replace(case, members=members, seeds=seeds)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=list(JOBS), default=list(JOBS))
    parser.add_argument("--draw", type=int, default=2027, help="decides the classes and their seeds")
    parser.add_argument("--seeds", type=int, help="seeds a class, in place of each job's own number")
    parser.add_argument("--error-rate", type=float, default=0.0, help="the share of answers that are wrong")
    parser.add_argument("--encoder", default="auto", help="morelike's encoder")
    parser.add_argument("--peer-encoder", default=ENGLISH_ENCODER)
    parser.add_argument("--nameless", action="store_true", help="number the classes: only morelike reads names")
    args = parser.parse_args()

    over_best, over_asreview = [], []
    for name in args.jobs:
        job = JOBS[name]
        case = job.draw(args.corpora, args.draw, args.seeds)
        case = numbered(case) if args.nameless else case
        # The Japanese job compares the lexical methods alone; benchmarks.encoders adds the encoder.
        run = case.start(encoder=None if job.unspaced else args.encoder)
        ours = max(1, wasted_until(job.recall, run, Annotator(case, args.error_rate)))
        costs = peer_costs(job, case, None if job.unspaced else args.peer_encoder, args.error_rate)
        over_best.append(min(costs.values()) / ours)
        over_asreview.append(costs["tfidf-svm"] / ours)
        print(f"{name}: morelike {ours}, {over_best[-1]:.2f}x fewer than the best of {costs}", flush=True)
    print(f"Geometric mean: {gmean(over_best):.2f}x the best peer, {gmean(over_asreview):.2f}x ASReview's recipe")


if __name__ == "__main__":
    main()
