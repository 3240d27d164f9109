import re
import subprocess
import sys

import pytest

from referee.cli import app
from tests.manual import COMMANDS, flags_of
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


def help_of(words, folder):
    return referee(*words.split(), "--help", cwd=folder).stdout


def sections_of(shown):
    """The text of each option, by its flag, under each heading of a command's help."""
    row = re.compile(r"^  (?:-\w, )?(--[\w-]+)(.*(?:\n   .*)*)", re.MULTILINE)
    return {
        heading: {flag: " ".join(text.split()) for flag, text in row.findall(rows)}
        for heading, rows in re.findall(r"^(\S.*):\n((?:  .*\n)+)", shown, re.MULTILINE)
    }


@pytest.mark.parametrize("words", COMMANDS)
def test_help_has_each_option_once_in_short_groups_and_no_notes_on_types(words, tmp_path):
    command, shown = COMMANDS[words], help_of(words, tmp_path)
    sections = sections_of(shown)
    listed = [flag for options in sections.values() for flag in options]
    expected = {one.opts[0] for one in command.params if one.param_type_name == "option"}
    assert sorted(listed) == sorted({*expected, "--help"})
    assert max(map(len, sections.values())) <= 13
    assert {*" ".join(command.groups.values()).split(), *command.texts} <= flags_of(command)
    assert not re.search(r"<[\w\[\]]+>|[{}]|x>=|\[\[", shown)


@pytest.mark.parametrize("words", COMMANDS)
def test_the_help_of_a_shared_flag_names_no_flag_that_the_command_lacks(words, tmp_path):
    sections = sections_of(help_of(words, tmp_path))
    texts = [text for group in sections.values() for text in group.values()]
    named = set(re.findall(r"--[a-z][a-z0-9-]*", re.sub(r"(?<=\w-) ", "", " ".join(texts))))
    assert named <= flags_of(COMMANDS[words])


@pytest.mark.parametrize(
    ("words", "flag", "says"),
    [
        ("tournament", "--bot", "Enter a bot"),
        ("serve", "--bot", "An opponent"),
        ("grade", "--deals", "against each baseline, each from every seat. [default: 100]"),
        ("tune", "--max-matches", "Tune for N matches. [default: 2000]"),
    ],
)
def test_the_usual_options_come_first_in_their_commands_own_words(words, flag, says, tmp_path):
    sections = sections_of(help_of(words, tmp_path))
    heading = next(heading for heading, options in sections.items() if options)
    assert heading == "Usual options" and says in sections[heading][flag]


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
