"""Pages mode: keeps a few pages of ten waiting in the companion project."""

from itertools import islice, takewhile

from morelike.studio.api import Studio
from morelike.studio.choosing import Batch, next_batch
from morelike.studio.mirror import Mirror
from morelike.studio.page import Heading, Item, Page, page_data
from morelike.studio.page_book import Published
from morelike.studio.state import ProjectState
from morelike.studio.tasks import read_task

PAGES_PER_ANNOTATOR = 2  # one on screen, one waiting
RUN_PER_ANNOTATOR = 3
SPARE_FOR_NEWCOMERS = 3
# A fast team gets as many more as it answers in this time, which covers a slow poll or ranking.
LEAD_SECONDS, MOST_LEAD = 5, 100
EXAMPLES = 3
PAGES_PER_SLICE = 4


class Pages:
    """A published page never changes. One whose creation failed may still exist, so the caller polls between tries."""

    def __init__(self, studio: Studio, state: ProjectState) -> None:
        self._studio, self._state = studio, state
        self._dry_at: tuple[int, int] | None = None

    def publish(self, companion: Mirror, team: int, members: int) -> bool:
        """Returns whether there is more to do at once."""
        state = self._state
        self._publish_reviews(companion)
        ready = PAGES_PER_ANNOTATOR * team + 1 + min(max(members - team, 0), SPARE_FOR_NEWCOMERS)
        ready += self._answered_lately()
        missing = ready - self._waiting(members) if state.settings.pages else 0
        for _ in range(min(missing, PAGES_PER_SLICE)):
            claims = state.book.claims(self._studio.now().timestamp())
            if self._dry_at == (state.version, len(claims)):
                return False
            batch = self._next_batch(claims, team)
            if batch is None:
                self._dry_at = state.version, len(claims)
                return False
            self._create(companion, batch)
        return missing > PAGES_PER_SLICE

    def notice(self) -> str:
        """Which of the companion project's notices holds."""
        state = self._state
        if not state.settings.pages:
            return "going" if state.book.open else "stopped"
        states = {state.loop.progress(label).state for label in state.plans}
        if "open" in states or not state.book.pages:
            return "going"
        return "resting" if "paused" in states else "done"

    def _answered_lately(self) -> int:
        since = self._studio.now().timestamp() - LEAD_SECONDS
        newest = islice(self._state.book.newest(), MOST_LEAD)
        return sum(any(each.created_at > since for each in published.task.annotations) for published in newest)

    def _waiting(self, members: int) -> int:
        """Pages are served in order, so an open one behind an answered one is locked: one at most for each member."""
        book = self._state.book
        ahead = sum(1 for _ in takewhile(lambda published: published.task.id in book.open, book.newest()))
        return max(ahead, len(book.open) - members)

    def _next_batch(self, claims: list[Published], team: int) -> Batch | None:
        state = self._state
        merged = state.reader.merged
        recent = [published for published in state.book.newest() if published.page.review is None]
        current = merged(recent[0].page.label) if recent else None
        run = list(takewhile(lambda published: merged(published.page.label) == current, recent))
        skipped = any(published.task.annotations and not published.task.answers for published in run)
        # Half of the classes rest, so that a new run finds one with many hits left and can last.
        lately = list(dict.fromkeys(merged(published.page.label) for published in recent))[: len(state.plans) // 2]
        busy = {*lately, *(merged(published.page.label) for published in claims)}

        def claimed(label: str | None) -> set[int]:
            return {row for each in claims if label in (None, merged(each.page.label)) for row in each.rows}

        def best(*, any_claim: bool) -> Batch | None:
            return next_batch(
                state.loop,
                None if skipped else current,
                state.settings.page_size,
                lambda label: claimed(None if any_claim else label),
                hold=len(run) < RUN_PER_ANNOTATOR * team,
                busy=busy | {current} if current else busy,
            )

        # A text that waits for one exclusive class will likely be taken by it.
        return (best(any_claim=True) if state.control.exclusive else None) or best(any_claim=False)

    def _publish_reviews(self, companion: Mirror) -> None:
        state = self._state
        done = {published.page.review for published in state.book.pages.values()} if state.settings.reviews else set()
        for review in state.settings.reviews:
            label = state.reader.merged(review.label)
            if review.key not in done and label in state.plans:
                asked = dict.fromkeys(state.pool.register(review.texts).tolist())
                waiting = {
                    row for row in asked for on, page, _ in state.places(row) if on == label and page in state.book.open
                }
                if rows := [row for row in asked if row not in waiting]:
                    self._create(companion, Batch(label, rows), review.key)

    def _create(self, companion: Mirror, batch: Batch, review: str | None = None) -> None:
        state = self._state
        items = tuple(map(self._item, batch.rows, state.texts(batch.rows)))
        page = Page(label=batch.label, items=items, covers=state.reader.covered.get(batch.label, ()), review=review)
        data = page_data(page, self._heading(batch, review))
        created = self._studio.send("POST", "tasks/", {"project": companion.project, "data": data})
        companion.put(read_task(created))
        state.apply()

    def _item(self, row: int, text: str) -> Item:
        task, document = min(self._state.rows.tasks_of(row), default=None), self._state.document_id(row)
        return Item(key=f"t{task}" if task else f"r{row}", text=text, task=task, document=document)

    def _heading(self, batch: Batch, review: str | None) -> Heading:
        state, label = self._state, batch.label
        title = " + ".join(
            state.control.choices[each].title
            for each in (label, *state.reader.covered.get(label, ()))
            if each in state.control.choices
        )
        examples = [row for row in state.loop.evidence.classes[label].positives[:20] if row not in batch.rows]
        progress = state.loop.progress(label)
        stopped = sum(state.loop.progress(each).state != "open" for each in state.plans)
        parts = [f"{progress.found:,} found", f"{stopped} of {len(state.plans)} classes done"]
        description = state.settings.of(label).description or state.control.choices[label].hint
        return Heading(
            title, description, state.texts(examples[:EXAMPLES]), " · ".join(["A second look"] * bool(review) + parts)
        )
