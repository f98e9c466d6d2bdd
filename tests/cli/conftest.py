import sys
from types import SimpleNamespace

import pytest

from shiftod.cli import run


@pytest.fixture
def shiftod(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # commands add the folder, for users' own classes

    def call(*words):
        status = run([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
