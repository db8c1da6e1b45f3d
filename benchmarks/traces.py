"""Simulated runs of many kinds, taken well past their usual stop and recorded once, to fit and judge rules on."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import morelike
from benchmarks.cases import Annotator, Case, draw_case
from morelike.search.encoders import ENGLISH_ENCODER

FIRST_DRAW = 200
PATIENCE = 80
LONGEST_RUN, LONGEST_ACCURACY_RUN = 1_000, 80  # answers for one class


class Job(NamedTuple):
    """With `skewed`, each class keeps a random share of its texts. Every `joined` classes are sought as one."""

    corpus: str
    classes: int | list[str] | None
    seeds: int
    encoder: str | None = "auto"
    skewed: bool = False
    joined: int = 1
    strategy: str = "auto"
    goal: str = "recall"

    @property
    def is_default(self) -> bool:
        return (self.strategy, self.goal) == ("auto", "recall")


JOBS = [
    Job("massive_ja", 15, 10, None),
    Job("banking77", 10, 5, None, skewed=True),
    Job("clinc150", 10, 3, None),
    Job("massive_ja", 12, 5, None, skewed=True),
    Job("nlupp_banking", 8, 3, None),
    Job("banking77", 15, 10),
    Job("banking77", None, 10, skewed=True),
    Job("banking77", 10, 2, ENGLISH_ENCODER),
    Job("banking77", 12, 8, ENGLISH_ENCODER, skewed=True, joined=2),
    Job("clinc150", 20, 3),
    Job("clinc150", 15, 10, skewed=True),
    Job("clinc150", 15, 10, skewed=True, joined=3),
    Job("nlupp_banking", 12, 5),
    Job("sr_nagtegaal", ["include"], 3),
    Job("reddit_tech", 4, 10, ENGLISH_ENCODER, skewed=True),
    Job("massive_ja", 8, 5),
    Job("banking77", 12, 10, skewed=True, goal="accuracy"),
    Job("clinc150", 10, 3, goal="accuracy"),
    Job("massive_ja", 10, 5, None, goal="accuracy"),
    Job("banking77", 6, 10, None, strategy="mlt"),
    Job("clinc150", 6, 3, None, skewed=True, strategy="vote"),
    Job("massive_ja", 6, 10, None, strategy="vote"),
]


class Trace(NamedTuple):
    """A job, and the class and the positions of each page that it was asked."""

    job: Job
    case: Case
    pages: list[tuple[str, list[int]]]

    def start(self, **options: Any) -> Any:
        return self.case.start(encoder=self.job.encoder, strategy=self.job.strategy, goal=self.job.goal, **options)


def trace_of(corpora: Path, index: int) -> Trace:
    """The pages are kept in the corpora's folder `traces`. They are recorded again once a ranker or the job changes."""
    digest, package = hashlib.sha256(repr(JOBS[index]).encode()), Path(morelike.__file__).parent
    for source in sorted(
        [*package.glob("ranking/**/*.py"), *package.glob("ranking/**/*.json"), *package.glob("search/*.py")]
    ):
        digest.update(source.read_bytes())
    trace = Trace(JOBS[index], _case_of(corpora, index), [])
    path = corpora / "traces" / f"{index}-{digest.hexdigest()[:12]}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(_pages(trace)))
    return trace._replace(pages=json.loads(path.read_text()))


def _pages(trace: Trace) -> list[tuple[str, list[int]]]:
    run = trace.start(patience=PATIENCE if trace.job.is_default else PATIENCE // 2)
    annotator, pages = Annotator(trace.case), []
    while (page := run.next_page()) is not None:
        annotator.answer(run, page)
        pages.append((page.label, page.items))
        if annotator.asked[page.label] >= (LONGEST_RUN if trace.job.goal == "recall" else LONGEST_ACCURACY_RUN):
            run.plan(page.label, finished=True)
    return pages


def _case_of(corpora: Path, index: int) -> Case:
    job, rng = JOBS[index], np.random.default_rng(index)
    case = draw_case(corpora, job.corpus, classes=job.classes, seeds=job.seeds, draw=FIRST_DRAW + index)
    if job.skewed:
        kept = rng.random(len(case.texts)) < (0.2 if job.corpus == "reddit_tech" else 1)
        for members in case.members.values():
            kept &= ~members | (rng.random(len(members)) < np.exp(rng.uniform(-1.2, 0)))
        texts = [text for text, keep in zip(case.texts, kept, strict=True) if keep]
        case = replace(case, texts=texts, members={label: members[kept] for label, members in case.members.items()})
    if job.joined == 1:
        return case
    members, seeds = {}, {}
    for parts in np.reshape(list(case.seeds), (-1, job.joined)):
        name = " or ".join(parts)
        members[name] = np.any([case.members[part] for part in parts], axis=0)
        seeds[name] = rng.permutation([seed for part in parts for seed in case.seeds[part]])[: job.seeds].tolist()
    return replace(case, members=members, seeds=seeds)
