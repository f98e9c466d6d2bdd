"""What commands print. Results go to standard output, and notes on progress to standard error."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from numba.core import event
from rich import box
from rich.console import Console
from rich.table import Table

from shiftod.core.progress import console
from shiftod.files import printable

log = logging.getLogger("shiftod")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console().print(printable(record.getMessage()), style="dim")


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("shiftod"):
            self.told = True
            log.info("Compiling kernels for this machine. This takes some seconds, once for each kind of job.")

    def on_end(self, ended: event.Event) -> None:
        pass


@contextmanager
def reporting() -> Iterator[None]:
    """Show the package's notes while a command runs."""
    handler = _Notes()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with event.install_listener("numba:compile", _CompileNotice()):
            yield
    finally:
        log.removeHandler(handler)
        log.propagate = True


def say(text: object = "") -> None:
    """Print a line, with users' text kept as text."""
    print(printable(text))


def show_table(header: Iterable[object], rows: Iterable[Iterable[object]], numeric: bool = False) -> None:
    """Print a table. A cell is never cut short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, name in enumerate(header):
        table.add_column(printable(name), justify="right" if numeric and place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    output = Console(markup=False, highlight=False, emoji=False)
    if not output.is_terminal:
        output.width = 400
    with output.capture() as captured:
        output.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")
