"""The progress bar that every command draws."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a `progress(done, total)` callback that draws on standard error, if that is a terminal."""
    from tqdm import tqdm

    with tqdm(desc=description, unit="", disable=None, dynamic_ncols=True, delay=0.3) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress
