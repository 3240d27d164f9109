"""What holds for the whole manual, and the examples of the pages without tests of their own."""

import re
import shlex
import sqlite3
from contextlib import closing

import pytest
import typer

from referee.cli.app import build_app
from referee.store import Store
from referee.tournament.settings import KEYS
from tests.clients.manual import Page
from tests.support import ROOT, referee, referee_json

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PATIENT = ["--move-ms", 60_000, "--start-ms", 120_000]


def leaves(command, *words):
    if not hasattr(command, "commands"):
        return {" ".join(words): command}
    found = {}
    for name, child in command.commands.items():
        found |= leaves(child, *words, name)
    return found


COMMANDS = leaves(typer.main.get_command(build_app()))


def flags_of(command):
    return {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}


def unknown_flags(text):
    """Of the commands that `text` quotes, those flags that they do not take."""
    names = "|".join(sorted(COMMANDS, key=len, reverse=True))
    for name, rest in re.findall(rf"referee ({names})\b([^`|#\n]*)", text.replace("\\\n", "")):
        yield from set(re.findall(r" (--[a-z0-9-]+)", rest)) - flags_of(COMMANDS[name]) - {"--help"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_in_the_reference_with_an_example_and_the_shared_flags(name):
    command = COMMANDS[name]
    assert f"`referee {name}" in Page("commands.md").text
    assert re.search(rf"Example:\s+referee {name}\b", command.help)
    assert list(unknown_flags(command.help)) == []
    assert {"--db", "--json"} <= flags_of(command)


def test_every_key_of_a_tournament_file_is_documented_and_is_a_flag():
    page, flags = Page("tournaments.md").text, {one.name for one in COMMANDS["tournament"].params}
    assert [key for key in KEYS if f"`{key}`" not in page] == []
    assert set(KEYS) - flags == {"version"}


def test_every_table_and_view_is_documented(tmp_path):
    with Store(tmp_path / "referee.db") as store:
        sql = "SELECT name FROM sqlite_master WHERE type != 'index' AND name NOT LIKE 'sqlite%'"
        names = {name for (name,) in store.rows(sql)}
    assert names == set(re.findall(r"^\| `(\w+)`", Page("database.md").text, re.MULTILINE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_somewhere_and_its_commands_take_their_flags(page):
    text = page.read_text("utf-8")
    assert list(unknown_flags(text)) == []
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def run_examples(page, folder):
    for line in "".join(page.blocks("sh")).splitlines():
        words = shlex.split(line, comments=True)[1:]
        plays = "--start-ms" in flags_of(COMMANDS.get(words[0]) or COMMANDS[" ".join(words[:2])])
        referee(*words, *(PATIENT if plays else []), cwd=folder)
    assert {bool(match["faults"]) for match in referee_json("matches", cwd=folder)} == {False}


@pytest.mark.slow
def test_the_readmes_first_steps(tmp_path):
    page = Page("../README.md")
    (tmp_path / "mine.py").write_text(page.blocks("python")[0])
    run_examples(page, tmp_path)
    ranks = {row["bot"]: row["rank"] for row in referee_json("leaderboard", cwd=tmp_path)}
    assert ranks["mine"] < ranks["random"]


@pytest.mark.slow
def test_the_examples_on_tournaments_and_the_database(tmp_path):
    page = Page("tournaments.md")
    (tmp_path / "friday.toml").write_text(page.blocks("toml")[0])
    assert referee_json("tournament", "friday.toml", *PATIENT, cwd=tmp_path)["name"] == "friday"
    run_examples(page, tmp_path)
    with closing(sqlite3.connect(tmp_path / "referee.db")) as db:
        assert len(db.execute(Page("database.md").blocks("sql")[0]).fetchall()) == 4
