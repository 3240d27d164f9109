"""`bot similar`."""

import shlex

import pytest

from referee.bots.snapshot import take_snapshot
from referee.contest.classroom.similarity import find_compared
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.submissions import EVERYONE, set_deadline
from tests.bots.making import MANIFEST, folder_of
from tests.support import ROOT, referee, referee_json

SOLVER, RULES = (
    (ROOT / "referee/games/tic" / name).read_text(encoding="utf-8")
    for name in ("grid_solver.py", "tic_a_long.py")
)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    sources = {"one": SOLVER, "two": SOLVER.replace("\n\n", "\n# \x1b[2J\n"), "three": RULES}
    with Store(folder / "referee.db", create=True) as store:
        for name, source in sources.items():
            snapshot = take_snapshot(folder_of(folder / name, {**MANIFEST, "bot.py": source}))
            bots.add_bot(store, name, snapshot.digest, f"owner-{name}")
        student = roster.Student(0, "owner-two", "two", "Student Two", ("s2",), None, None)
        roster.save_student(store, student)
    return folder


def test_json_ranks_every_pair_and_says_who_is_who(course):
    copy, *rest = referee_json("bot", "similar", cwd=course)

    assert copy == {
        "a": "one",
        "b": "two",
        "similarity": 1,
        "versions": [1, 1],
        "owners": ["owner-one", "owner-two"],
        "students": [[], ["Student Two (s2)"]],
    }
    assert [pair["similarity"] < 0.1 for pair in rest] == [True, True]


def test_the_command_that_it_prints_shows_the_passages_as_inert_text(course):
    table = referee("bot", "similar", cwd=course).stdout
    command = shlex.split(table.partition("Read the passages: ")[2])[1:]

    passages = referee(*command, cwd=course).stdout

    assert "two@1: Student Two (s2)" in table
    assert "Passage 1, in two@1: bot.py:" in passages
    assert "| # \\x1b[2J" in passages


def test_a_late_version_does_not_hide_the_one_that_counts(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        set_deadline(store, EVERYONE, "2021-03-02T00:00:00Z")
        for day in "13":
            digest = take_snapshot(folder_of(tmp_path / day, {**MANIFEST, "bot.py": day})).digest
            arrival = submissions.Arrival(f"2021-03-0{day}T00:00:00Z")
            sent = submissions.add_submission(store, "al", "one", digest, 1, arrival)
            submissions.accept(store, sent, 0)

        assert [bot.reference for bot in find_compared(store, [], print)] == ["one@1"]


def test_a_handout_is_ignored(course):
    assert referee_json("bot", "similar", "--ignore", "one", cwd=course)[0]["similarity"] == 0
