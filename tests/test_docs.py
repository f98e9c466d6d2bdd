"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest

from shiftod.datasets import CATALOGUE
from shiftod.experiments.layouts import LAYOUTS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
@patch.dict(CATALOGUE)
@patch.dict(LAYOUTS)
def test_examples_run(page, shiftod):
    """A reproduction takes minutes, so its commands are only checked. Lines that set up are the CI's own."""
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for program, *words in (shlex.split(line, comments=True) for line in code.splitlines()):
            if program == "shiftod":
                done = shiftod(*words, *["--dry-run"] * (words[0] == "reproduce"))
                assert done.status == 0, done.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_modules_that_a_page_names_exist(page):
    modules = [path.as_posix() for top in ("shiftod", "tests", "scripts") for path in (ROOT / top).rglob("*.py")]
    named = re.findall(r"[ `]((?:\w+/)+\w+\.py)\b", page.read_text(encoding="utf-8"))
    assert [name for name in named if not any(module.endswith(f"/{name}") for module in modules)] == []
