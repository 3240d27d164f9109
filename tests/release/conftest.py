import shlex
import sys

import pytest

from referee.cli import main
from tests.release.driving import Installation, outcome, unpack
from tests.support import REFEREE


@pytest.fixture
def today(release, tmp_path):
    """Today's referee, in a folder with the release's files and database."""
    return Installation(REFEREE, unpack(release, tmp_path))


@pytest.fixture
def in_process(today, monkeypatch, capsys):
    """Like `today.run`, at a tenth of the cost, for commands that start no bot."""
    monkeypatch.chdir(today.folder)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["referee", *shlex.split(line)])
        with pytest.raises(SystemExit) as exited:
            main()
        return outcome(line, exited.value.code or 0, capsys.readouterr().out)

    return run
