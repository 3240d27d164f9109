"""What holds for the whole manual, and the examples of the pages without tests of their own."""

import re
import sqlite3
from contextlib import closing

import pytest

from referee.results.config import KEYS
from referee.results.store import Store
from tests.clients.toolchains import faultless_matches
from tests.manual import COMMANDS, Page, flags_of, run_as_shown
from tests.support import PATIENT, ROOT, referee_json

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def unknown_flags(text):
    """Of the commands that `text` quotes, those flags that they do not take."""
    names = "|".join(sorted(COMMANDS, key=len, reverse=True))
    text = re.sub(r'"(uci|gtp):[^"]*"', "", text.replace("\\\n", ""))  # an engine has its own
    for name, rest in re.findall(rf"referee ({names})\b([^`|#\n]*)", text):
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
    source = Page(page)
    assert list(unknown_flags(source.text)) == []
    for path, anchor in source.links():
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in Page(target).anchors()


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


@pytest.mark.slow
def test_the_readmes_first_steps(tmp_path):
    page = Page("../README.md")
    (tmp_path / "mine.py").write_text(page.blocks("python")[0])
    run_as_shown(page.script(), tmp_path)
    assert faultless_matches(tmp_path)
    ranks = {row["bot"]: row["rank"] for row in referee_json("leaderboard", cwd=tmp_path)}
    assert ranks["mine"] < ranks["random"]


@pytest.mark.slow
def test_the_examples_on_tournaments_and_the_database(tmp_path):
    page = Page("tournaments.md")
    (tmp_path / "friday.toml").write_text(page.blocks("toml")[0])
    assert referee_json("tournament", "friday.toml", *PATIENT, cwd=tmp_path)["name"] == "friday"
    run_as_shown(page.script(), tmp_path)
    assert faultless_matches(tmp_path)
    with closing(sqlite3.connect(tmp_path / "referee.db")) as db:
        assert len(db.execute(Page("database.md").blocks("sql")[0]).fetchall()) == 4
