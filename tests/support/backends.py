"""Projects to work on, and three ways to run the backend: step by step, in this process, and as its own process."""

import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

from click.testing import CliRunner

from morelike.cli.main import main
from morelike.cli.sample import read_sample
from morelike.server.backend import Backend
from morelike.studio.attaching import Request, attach, plan_attachment
from morelike.studio.importing import NewText, import_project
from morelike.studio.journal import Place
from morelike.studio.local import free_port
from morelike.studio.projects import read_project
from morelike.studio.reconciler import Reconciler
from morelike.studio.records import Records
from morelike.studio.settings import Settings
from morelike.studio.tasks import WHOLE, walk_tasks
from morelike.studio.workspace import Workspace

TRUTH = dict(read_sample())
CLASSES = [label for label, _ in Counter(TRUTH.values()).most_common() if label != "other"]
COMMAND = [sys.executable, "-c", "from morelike.cli.main import main; main()"]


def belongs(text, label):
    return TRUTH.get(text) == label


def sample_project(studio, *, classes=3, seeds=3, size=300, title="Sample"):
    """Returns the id of a project with the sample's first texts, and seeds for its largest classes."""
    seen, texts = Counter(), []
    for text, label in list(TRUTH.items())[:size]:
        seen[label] += 1
        texts.append(NewText(text, [label] if label in CLASSES[:classes] and seen[label] <= seeds else []))
    return import_project(studio, title, texts).project_id


def all_tasks(studio, project):
    return [raw for batch, _ in walk_tasks(studio, project, [], WHOLE) for raw in batch]


def written_labels(studio, project):
    """The value of each annotation that came from us, by task."""
    return {
        task["id"]: [each["result"][0]["value"] for each in ours]
        for task in all_tasks(studio, project)
        if (ours := [each for each in task["annotations"] if each["import_id"] == -1])
    }


def morelike(*arguments, fails=False):
    """Run a command, and return what it printed. A traceback fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def read_records(studio):
    records = Records(studio)
    records.read()
    return records


def settings_of(studio, project):
    return read_records(studio).get(Settings, project)


def attached(studio, project, **request):
    """Attaches without the command line, and returns the settings."""
    records = read_records(studio)
    return attach(studio, records, plan_attachment(studio, records, read_project(studio, project), Request(**request)))


def wait_for(condition, seconds=120, *, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(pause)
    return value


def wait_until_listening(port):
    wait_for(lambda: not Place(machine=socket.gethostname(), host="127.0.0.1", port=port).is_vacated())


class Stepper:
    """One project's reconciler without threads or leases, so that a test decides when it works."""

    def __init__(self, studio, project, data_dir, encoder="none", search_server=None):
        self.records = read_records(studio)
        workspace, settings = Workspace(data_dir, encoder, search_server), self.records.get(Settings, project)
        self.reconciler = Reconciler(studio, self.records, workspace, read_project(studio, project), settings)
        self.state = self.reconciler.state

    def settle(self):
        """Read everything and publish everything. Returns the report."""
        self.records.read()
        settings = self.records.get(Settings, self.state.project.id)
        self.reconciler.pace.hurry()

        def settled():
            while not self.reconciler.step(settings):
                pass
            return not (self.reconciler.report.activity or self.reconciler.report.backlog)

        wait_for(settled)
        return self.reconciler.report


@contextmanager
def running_backend(studio, data_dir, *, search_server=None, port=0, **options):
    with Backend(studio, Workspace(data_dir, "none", search_server), port=port, **options) as backend:
        yield backend


def ready_report(backend, project):
    """Waits until the backend has read the project and embedded its texts."""

    def report():
        worker = backend.engine.workers.get(project)
        return worker and worker.report.ready and not worker.report.activity and worker.report

    return wait_for(report)


class BackendProcess:
    def __init__(self, url, token, folder, *flags, port=None):
        self.port, self.data_dir, self.log = port or free_port(), folder / "data", folder / "backend.log"
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {**os.environ, "LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": token}
        self._command = [*COMMAND, "serve", "--port", str(self.port), "--data-dir", str(self.data_dir), *flags]
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, **options):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, env=self.environment, stdout=log, stderr=log, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait()
