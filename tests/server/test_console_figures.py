import pytest

from morelike.ranking.evidence import Shown
from morelike.server.console.overview import stopped_short, summarize
from morelike.server.console.plot import MOST_POINTS, plot_finds, ticks
from morelike.studio.journal import ClassReport
from morelike.studio.settings import Settings


def report(state, recall=None, label="late", asked=10):
    counts = {"found": 4, "seeds": 1, "rejected": 6, "asked": asked, "disputes": 0}
    return ClassReport(label=label, state=state, recent_yield=0, recall=recall, **counts)


@pytest.mark.parametrize(
    ("states", "headline"),
    [
        (["open", "done", "paused"], "Not yet: 1 of 3 classes is still open."),
        (["paused", "paused", "done"], "On hold: no class is open, but 2 are paused."),
        (["done", "finished", "exhausted"], "Yes: every class has stopped."),
        ([], "There is no class to find."),
    ],
)
def test_the_headline_says_whether_we_are_done(states, headline):
    assert summarize([report(state) for state in states]).headline == headline


def test_the_median_recall_leaves_out_classes_without_an_estimate():
    known = [report("open", recall) for recall in [(0.1, 0.3), (0.5, 0.9), (0.6, 0.7)]]
    unknown = [report("open"), report("open", (0, 1)), report("open", (0, 0.1), asked=0)]
    summary = summarize(known + unknown)
    assert (summary.recall, summary.estimated, summary.total) == ((0.5, 0.7), 3, 6)
    assert summarize(unknown).recall is None


def test_only_a_class_that_stopped_by_itself_is_pointed_out_as_short():
    classes = [report("done", (0.4, 0.7), label) for label in ("short", "counted", "modest")]
    classes += [report("finished", (0.1, 0.2)), report("done", (0.8, 1.0))]
    settings = Settings().updated({"classes": {"counted": {"target_count": 5}, "modest": {"target_recall": 0.5}}})
    assert stopped_short(classes, settings) == ["short"]


@pytest.mark.parametrize(
    ("largest", "expected"),
    [(0, [0, 1, 2, 3, 4]), (8, [0, 2, 4, 6, 8]), (9, [0, 5, 10]), (310, [0, 100, 200, 300, 400])],
)
def test_ticks_are_round_and_reach_the_largest_value(largest, expected):
    assert ticks(largest, 4) == expected


def test_the_plot_has_one_point_for_each_page():
    hits = [(True, 1), (True, 1), (False, 1), (None, 2), (True, 2), (False, 2)]
    plot = plot_finds([Shown(row, hit, order) for row, (hit, order) in enumerate(hits)])
    assert (plot.asked, plot.found, plot.points) == (6, 3, [(0, 200), (300, 100), (600, 50)])


def test_a_long_history_is_thinned_and_keeps_its_end():
    plot = plot_finds([Shown(row, True, row) for row in range(2000)])
    assert len(plot.points) <= MOST_POINTS + 1
    assert plot.points[-1] == (plot.width, 0)
