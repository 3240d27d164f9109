import os
import pty
import subprocess
import sys

from tests.cli.bots import write_field
from tests.support import REFEREE, referee


def on_a_terminal(words, folder, **env):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", **env}
    with subprocess.Popen(
        [*REFEREE, *words], cwd=folder, env=environment, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def test_a_terminal_gets_a_bar_in_colour_unless_told_not_to(tmp_path):
    words = ["tournament", *write_field(tmp_path, "ab"), "--game", "tic-a-long", "--best-of", "1"]
    coloured, plain = (on_a_terminal(words, tmp_path, NO_COLOR=no) for no in ("", "1"))
    assert "1/1 series" in coloured
    assert "1/1 series" in plain
    assert "\x1b[0m" in coloured
    assert "\x1b[0m" not in plain


def test_the_shell_completes_commands_and_games(tmp_path):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return referee(cwd=tmp_path, env={"_REFEREE_COMPLETE": "complete_bash", **words}).stdout

    assert completions("referee lead").split() == ["leaderboard"]
    assert completions("referee series --game g").split() == ["gridsy", "go-ticking"]


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "referee", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imported
    assert {"grpc", "numpy", "rich", "sqlite_utils", "jinja2", "referee.games"}.isdisjoint(imported)
