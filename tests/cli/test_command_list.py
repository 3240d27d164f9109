import re
import subprocess
import sys

from referee.cli import app
from tests.manual import COMMANDS
from tests.support import referee


def test_help_lists_every_command_once_under_a_heading_and_cuts_none_short(tmp_path):
    listing = referee("--help", cwd=tmp_path).stdout.partition("\nWrite bots and games:\n")[2]
    names = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert sorted(names) == sorted({command.split()[0] for command in COMMANDS})
    assert "..." not in listing


def test_a_commands_help_opens_with_the_line_that_lists_it(tmp_path):
    shown = referee("bot", "note", "--help", cwd=tmp_path).stdout
    assert shown.split("\n\n")[1].strip() == app.COMMANDS["bots"]["bot note"]
    assert "Example: referee bot note" in shown


def test_a_command_loads_only_its_own_module_and_needs_no_linux_for_that():
    code = (  # psutil has its own code for each system
        "import psutil, sys; from referee.cli import app\n"
        "sys.modules.update(dict.fromkeys(['fcntl', 'pwd', 'resource', 'termios', 'tty']))\n"
        "app.load_command('submit')\n"
        "assert {'referee.cli.play', 'referee.api'}.isdisjoint(sys.modules)\n"
        "for words in sys.argv[1:]: print(app.load_command(words).name)"
    )
    a_contestants = ["bot new", "bot check", "bot logs", "series", "leaderboard", "replay"]
    loaded = subprocess.check_output([sys.executable, "-c", code, *a_contestants], text=True)
    assert loaded.splitlines() == a_contestants
