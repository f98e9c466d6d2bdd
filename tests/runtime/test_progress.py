import io
import logging
import threading

import pytest
from rich.console import Console

from shiftod.errors import InputError
from shiftod.runtime import progress
from shiftod.runtime.progress import set_progress


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", -1)
    monkeypatch.setattr(progress, "_settings", progress._settings[:1])


@pytest.fixture
def terminal(monkeypatch):
    console = Console(file=io.StringIO(), force_terminal=True, _environ={})
    monkeypatch.setattr(progress, "console", lambda: console)
    return console.file


@pytest.fixture(params=["bar", "log"])
def is_shown(request, monkeypatch, caplog):
    """A function that does some work on another thread, and tells whether its progress appeared."""
    console = Console(file=io.StringIO(), force_terminal=request.param == "bar", _environ={})
    monkeypatch.setattr(progress, "console", lambda: console)
    caplog.set_level(logging.INFO, "shiftod")

    def work():
        with progress.progress("Searching", 2) as report:
            report(1)

    def mentions():
        return (console.file.getvalue() if request.param == "bar" else caplog.text).count("Searching")

    def check():
        before = mentions()
        (thread := threading.Thread(target=work)).start()
        thread.join()
        return mentions() > before

    return check


def test_bars_nest_on_a_terminal(terminal):
    with progress.progress("Sweeping", 2) as outer, progress.progress("Searching", 2) as inner:
        outer(1)
        inner(1)
    assert "Sweeping" in terminal.getvalue()


def test_a_setting_stays(is_shown):
    assert is_shown()
    set_progress(False)
    assert not is_shown()
    set_progress(True)
    assert is_shown()


def test_a_block_restores_the_setting_even_after_an_error(is_shown):
    with pytest.raises(ZeroDivisionError), set_progress(False):
        with set_progress(True):
            assert is_shown()
        assert not is_shown()
        raise ZeroDivisionError
    assert is_shown()


def test_blocks_may_end_in_any_order(is_shown):
    first, second = set_progress(False), set_progress(False)
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert not is_shown()
    second.__exit__(None, None, None)
    assert is_shown()


def test_a_bar_that_is_up_is_taken_down(terminal):
    show_cursor = "\x1b[?25h"
    with progress.progress("Searching", 3) as report:
        report(1)
        assert show_cursor not in terminal.getvalue()
        set_progress(False)
        report(2)
        assert show_cursor in terminal.getvalue()


def test_a_word_is_no_setting():
    with pytest.raises(InputError, match="True or False, not 'off'"):
        set_progress("off")
