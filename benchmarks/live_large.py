"""A large project on a real Label Studio: the first start, a restart, an idle backend, and the commands."""

import gc
import os
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import httpx
import numpy as np

from benchmarks.cases import draw_case
from benchmarks.live import Bench, live_parser, running_bench
from tests.support.backends import COMMAND, BackendProcess, attached, wait_for, wait_until_listening
from tests.support.proxy import FlakyProxy

IDLE_SECONDS = 60


def seconds_until(condition: Callable[[], object], since: float) -> float:
    wait_for(condition, 3600, pause=0.5)
    return time.monotonic() - since


def probe(backend: BackendProcess, project: int, times: list[float], stop: threading.Event) -> None:
    bodies = {
        "/setup": {"project": f"{project}.1"},
        "/webhook": {"action": "PROJECT_UPDATED", "project": {"id": project}},
    }
    wait_until_listening(backend.port)
    with httpx.Client(base_url=backend.url, limits=httpx.Limits(max_keepalive_connections=0)) as client:
        while not stop.wait(0.1):
            for path, body in bodies.items():
                began = time.perf_counter()
                client.post(path, json=body).raise_for_status()
                times.append(time.perf_counter() - began)


def first_start(bench: Bench, backend: BackendProcess, project: int) -> tuple[float, float]:
    times: list[float] = []
    prober = threading.Thread(target=probe, args=(backend, project, times, stop := threading.Event()))
    began = time.monotonic()
    backend.start()
    gc.freeze()  # collecting the corpus in this process would pass for a slow answer
    prober.start()
    ready = seconds_until(lambda: "is ready" in backend.log.read_text(), began)
    report = wait_for(lambda: (report := bench.report(project)).ready and report, pause=1)
    print(f"First start: ready after {ready:.1f} s; {report.open_pages} pages while {report.activity!r}", flush=True)
    embedded = seconds_until(lambda: "has all its vectors" in backend.log.read_text(), began)
    print(f"All texts embedded after {embedded:.1f} s", flush=True)
    stop.set()
    prober.join()
    middle, high, worst = np.percentile(times, [50, 99, 100]) * 1000
    print(f"{len(times)} calls of /setup and /webhook: median {middle:.0f} ms, 99% {high:.0f} ms, worst {worst:.0f} ms")
    return ready, embedded


def time_commands(backend: BackendProcess, project: int) -> None:
    export = ["export", project, "--data-dir", backend.data_dir]
    for arguments in (["--help"], ["status", project], ["doctor", project], ["attach", project, "--dry-run"], export):
        began = time.perf_counter()
        subprocess.run([*COMMAND, *map(str, arguments)], env=backend.environment, capture_output=True, check=True)
        print(f"morelike {arguments[0]}: {time.perf_counter() - began:.2f} s", flush=True)


def main() -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    args = parser.parse_args()
    case = draw_case(args.corpora, "reddit250", classes=20)
    os.environ.pop("MORELIKE_CACHE_DIR", None)
    with running_bench(args.template) as bench, FlakyProxy(bench.local.url) as proxy:
        project = bench.load("Reddit", replace(case, texts=case.texts[: args.tasks]))
        attached(bench.studio, project, pages=True)
        backend = bench.backend()
        try:
            first_ready, first_embedded = first_start(bench, backend, project)
            backend.stop()
            began = time.monotonic()
            backend.start()
            wait_for(lambda: backend.log.read_text().count(f"Project {project} is ready") == 2)
            restart = time.monotonic() - began
            print(f"Restart: ready after {restart:.1f} s, {first_ready / restart:.1f}x sooner", flush=True)
            wait_for(lambda: backend.log.read_text().count(f"Project {project} has all its vectors") == 2)
            restart = time.monotonic() - began
            print(f"With all vectors after {restart:.1f} s, {first_embedded / restart:.1f}x sooner", flush=True)
        finally:
            backend.stop()
        with bench.backend("--encoder", "none", url=proxy.url) as backend:
            wait_for(lambda: bench.is_settled(project))
            time_commands(backend, project)
            time.sleep(IDLE_SECONDS)
            proxy.requests.clear()
            time.sleep(IDLE_SECONDS)
            print(f"Idle for a minute or more: {len(proxy.requests) / IDLE_SECONDS:.2f} requests a second")


if __name__ == "__main__":
    main()
