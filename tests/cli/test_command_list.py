import re

from referee.cli import app
from tests.manual import COMMANDS
from tests.support import referee


def test_help_lists_every_command_once_under_a_heading_and_cuts_none_short(tmp_path):
    listing = referee("--help", cwd=tmp_path).stdout.partition("\nWrite bots and games:\n")[2]
    names = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    assert sorted(names) == sorted({command.split()[0] for command in COMMANDS})
    assert "..." not in listing


def test_a_command_is_listed_with_the_first_line_of_its_help():
    listed = {words: line for module in app.COMMANDS.values() for words, line in module.items()}
    assert listed == {words: one.help.partition("\n")[0] for words, one in COMMANDS.items()}
