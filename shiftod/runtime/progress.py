"""Progress, once work has gone on for a while: a bar on a terminal, and elsewhere lines in the log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

log = logging.getLogger(__name__)

QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 10


@cache
def console() -> "Console":
    """The one console on standard error, which lets bars nest and messages pass above them."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with how much of `total` is done."""
    started = logged = time.monotonic()
    bar = None

    def report(done: int) -> None:
        nonlocal bar, logged
        if (now := time.monotonic()) - started < QUIET_SECONDS:
            return
        if not (console().is_terminal or console().is_jupyter):
            if now - logged > _SECONDS_BETWEEN_LINES and done < total:
                logged = now
                log.info("%s: %d%%", label, 100 * done // total)
            return
        if bar is None:
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=console(), transient=True, redirect_stdout=False))
            bar.add_task(label, total=total)
        bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield report
