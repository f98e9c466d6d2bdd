"""A progress bar that appears, on a terminal, once work has gone on for a while."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

QUIET_SECONDS = 1.0


@cache
def console() -> "Console":
    """The one console on standard error, which lets bars nest and messages pass above them."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with how much of `total` is done."""
    started = time.monotonic()
    bar = None

    def report(done: int) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - started < QUIET_SECONDS:
                return
            from rich.progress import Progress

            watched = console().is_terminal or console().is_jupyter
            bar = Progress(console=console(), transient=True, redirect_stdout=False, disable=not watched)
            bar.add_task(label, total=total)
            if watched:
                stack.enter_context(bar)
        bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield report
