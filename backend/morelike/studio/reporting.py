"""The figures of each class, and the remarks on a project, that `status` and the console show."""

import time

from morelike.studio.journal import ClassReport
from morelike.studio.remedies import turn_on_write_back
from morelike.studio.state import ProjectState

RECALL_SECONDS = 0.05


class ClassReports:
    """Recall is the costly figure, so each call renews the oldest ones for a moment and keeps the rest."""

    def __init__(self, state: ProjectState) -> None:
        self._state = state
        self._recall: dict[str, tuple[int, tuple[float, float]]] = {}
        self.latest: tuple[ClassReport, ...] = ()
        self.complete = False

    def renew(self) -> None:
        try:
            self._renew_recall()
        finally:  # recall needs the search server, and the counts go on without it
            self.latest = tuple(map(self._report, self._state.plans))

    def _renew_recall(self) -> None:
        state, deadline = self._state, time.monotonic() + RECALL_SECONDS
        versions = {label: self._recall[label][0] if label in self._recall else -1 for label in state.plans}
        stale = sorted((label for label in versions if versions[label] != state.version), key=versions.__getitem__)
        while stale and time.monotonic() < deadline:
            low, high = state.loop.recall(label := stale.pop(0))
            self._recall[label] = state.version, (round(low, 3), round(high, 3))
        self.complete = not stale

    def _report(self, label: str) -> ClassReport:
        progress = self._state.loop.progress(label)
        return ClassReport(
            label=label,
            state=progress.state,
            found=progress.found,
            seeds=progress.seeds,
            rejected=progress.rejected,
            asked=progress.asked,
            recent_yield=round(progress.recent_yield, 2) if progress.asked else None,
            recall=self._recall[label][1] if label in self._recall else None,
            disputes=len(self._state.loop.disputes(label)),
        )


def text_problems(state: ProjectState) -> list[str]:
    if state.pool.read_only or state.rows.row_of:
        return []
    if not state.source.tasks:
        return ["The project has no tasks. Import the texts into it."]
    return [state.control.text.missing_message(next(iter(state.source.tasks.values())).data)]


def remarks(state: ProjectState, unwritten: int) -> list[str]:
    notes = []
    if state.rows.row_of and (blank := state.rows.without_text):
        notes.append(f"{len(blank):,} tasks have no text and are left out, such as task {min(blank)}.")
    if unseeded := [label for label, entry in state.loop.evidence.classes.items() if not entry.positives]:
        names = ", ".join(unseeded[:5]) + (f" and {len(unseeded) - 5} more" if len(unseeded) > 5 else "")
        notes.append(f"No seeds yet for {names}: the search starts from the name. Annotate a few tasks, or type seeds.")
    if unwritten and not state.settings.writes_back(state.control):
        notes.append(
            f"{unwritten:,} confirmed texts are in morelike's export only, because write-back is off. "
            f"{turn_on_write_back(state.project.id)}"
        )
    if vanished := sorted(
        {each.page.label for each in state.book.pages.values()}
        - state.control.choices.keys()
        - state.reader.merges.keys()
    ):
        notes.append(f"No longer in the labeling config, with their answers kept: {', '.join(vanished)}.")
    return notes
