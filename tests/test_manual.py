"""What holds for the whole manual, and the examples of the pages without tests of their own."""

import ast
import re
import sqlite3
from contextlib import closing

import pytest

from referee.results.config import KEYS
from referee.results.store import Store
from tests.bots.process.running import working_sandbox
from tests.cli.bots import write_bot
from tests.clients.toolchains import faultless_matches
from tests.manual import COMMANDS, Page, flags_of, not_printed, run_as_shown
from tests.support import ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BESIDE_IT = [ROOT / name for name in ("CHANGELOG.md", "CONTRIBUTING.md", "benchmarks/README.md")]
WHOLE_TEXT = "\n".join(Page(page).text for page in MANUAL)


def unknown_flags(text):
    """Of the commands that `text` quotes, those flags that they do not take."""
    names = "|".join(sorted(COMMANDS, key=len, reverse=True))
    text = re.sub(r'"(uci|gtp):[^"]*"', "", text.replace("\\\n", ""))  # an engine has its own
    for name, rest in re.findall(rf"referee ({names})\b([^`|#\n]*)", text):
        yield from set(re.findall(r" (--[a-z0-9-]+)", rest)) - flags_of(COMMANDS[name]) - {"--help"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_in_the_manual_with_an_example_and_the_shared_flags(name):
    command = COMMANDS[name]
    assert f"referee {name}" in WHOLE_TEXT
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
    page = Page("reference.md", "| view |", "A match is stored whole")
    assert names == set(re.findall(r"`(\w+)`", page.text))


@pytest.mark.parametrize("page", MANUAL + BESIDE_IT, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_somewhere_and_its_commands_take_their_flags(page):
    source = Page(page)
    assert list(unknown_flags(source.text)) == []
    for path, anchor in source.links():
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in Page(target).anchors()


def test_the_readme_links_every_page_and_the_games_page_links_their_rules():
    indexes = [Page("../README.md"), Page("games/README.md")]
    linked = {page.path.parent / path for page in indexes for path, _ in page.links()}
    assert [page.name for page in MANUAL[1:] if page.resolve() not in linked] == []


def test_the_manual_stays_short():
    assert len(WHOLE_TEXT.split()) <= 30_000


def test_no_message_names_a_page_that_an_installed_copy_lacks():
    named = []
    for file in (ROOT / "referee").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = {node for node in nodes if isinstance(node, ast.Constant)} - docstrings
        named += [(file.name, one.lineno) for one in texts if "docs/" in str(one.value)]
    assert named == []


def test_shown_output_may_differ_only_by_what_the_machine_or_chance_decides():
    shown = "greedy  3 wins in 20 ms\nkeen-koala: tic_…\n"
    assert not not_printed(shown, "greedy 3 wins in 1.5 ms\nkeen-koala: tic_4f\n", is_seeded=True)
    other = "greedy 4 wins in 20 ms\nhazy-heron: tic_4f\n"
    assert len(not_printed(shown, other, is_seeded=True)) == 2
    assert not not_printed(shown, other, is_seeded=False)
    assert not_printed(shown, other.replace("wins", "losses"), is_seeded=False)


@pytest.mark.slow
def test_the_readme_shows_the_demos_standings(tmp_path):
    command = re.search(r"^demo:.*\n\t@\$\(BIN\)/(.*)", (ROOT / "Makefile").read_text(), re.M)[1]
    shown = Page("../README.md").block("make demo").partition("make demo")[2]
    run_as_shown(f"$ {command}{shown}", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "stop"),
    [
        ("getting-started.md", None),
        ("python-kit.md", None),
        ("improving.md", "## Training a policy"),
        ("time-and-sandbox.md", None),
        ("games/README.md", None),
    ],
)
def test_a_pages_commands_print_what_it_shows(name, stop, tmp_path):
    working_sandbox()
    Page(name, stop=stop).follow(tmp_path)


@pytest.mark.slow
def test_the_examples_on_tournaments(tmp_path):
    working_sandbox()
    for index, name in enumerate(["ada", "bob", "cyd"]):
        write_bot(tmp_path / "entries", name, f"{index} % len(moves or [0])")
    Page("tournaments.md").follow(tmp_path)
    assert faultless_matches(tmp_path)
    assert "greedy" in (tmp_path / "site/index.html").read_text("utf-8")


def test_the_references_examples(tmp_path):
    page = Page("reference.md")
    page.follow(tmp_path)
    with closing(sqlite3.connect(tmp_path / "referee.db")) as db:
        assert len(db.execute(page.block("SELECT")).fetchall()) == 4
