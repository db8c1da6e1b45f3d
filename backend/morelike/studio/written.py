"""Which labels have been written back, and where. A label that is marked here and is not there was deleted."""

from copy import deepcopy

from morelike.studio.api import Json
from morelike.studio.journal import Journal
from morelike.studio.page import Page


class Written:
    """One mark for each place on a page. A label's carrier is the task that it was written on."""

    def __init__(self, journal: Journal) -> None:
        self._bits, self._carriers = dict(journal.written), deepcopy(journal.carriers)

    def has(self, page_id: int, position: int) -> bool:
        return bool(self._bits.get(page_id, 0) >> position & 1)

    def carrier(self, page_id: int, position: int, page: Page) -> int | None:
        """None if the label is never to pass to another task."""
        return self._carriers.get(page_id, {}).get(position, page.items[position].task)

    def mark(self, page_id: int, position: int, page: Page, carrier: int | None) -> None:
        self.clear(page_id, position)
        self._bits[page_id] = self._bits.get(page_id, 0) | 1 << position
        if page.items[position].task not in (None, carrier):
            self._carriers.setdefault(page_id, {})[position] = carrier

    def clear(self, page_id: int, position: int) -> None:
        if page_id in self._bits:
            self._bits[page_id] &= ~(1 << position)
        if page_id in self._carriers:
            self._carriers[page_id].pop(position, None)

    def journal_values(self) -> dict[str, Json]:
        carriers = {page_id: dict(moved) for page_id, moved in self._carriers.items() if moved}
        return {"written": dict(self._bits), "carriers": carriers}
