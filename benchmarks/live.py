"""What the benchmarks on a real Label Studio share: the server, a project made from a case, and the backend."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cases import Case, argument_parser
from morelike.studio.api import Studio
from morelike.studio.importing import NewText, import_project
from morelike.studio.journal import Report
from morelike.studio.local import LocalStudio
from tests.support.backends import BackendProcess, read_records
from tests.support.label_studio import running_studio


@dataclass
class Bench:
    local: LocalStudio
    studio: Studio
    folder: Path

    def load(self, title: str, case: Case) -> int:
        seeds = [NewText(text, [label]) for label, texts in case.seeds.items() for text in texts]
        return import_project(self.studio, title, [*seeds, *map(NewText, case.texts)]).project_id

    def backend(self, *flags: str, url: str | None = None) -> BackendProcess:
        return BackendProcess(url or self.local.url, self.local.token, self.folder, *flags)

    def report(self, project: int) -> Report:
        lease = read_records(self.studio).lease(project)
        return lease.report if lease and lease.is_held(self.studio.now()) else Report()

    def is_settled(self, project: int) -> bool:
        report = self.report(project)
        return report.ready and not report.activity and not report.backlog


def live_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argument_parser(description)
    parser.add_argument("--template", type=Path, help="a Label Studio data folder to start from a copy of")
    return parser


@contextmanager
def running_bench(template: Path | None) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, running_studio(Path(folder) / "studio", template) as local:
        yield Bench(local, Studio(local.url, local.token), Path(folder))


def truth_of(case: Case) -> dict[str, str]:
    """The class of each pool text that has one."""
    return {case.texts[at]: label for label, members in case.members.items() for at in members.nonzero()[0]}
