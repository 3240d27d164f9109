"""Hand-ins that come before the roster."""

import re

import pytest

from referee.contest.checks import CheckPool, SubmissionCheck
from referee.results.store import Store, bots, roster, rulings
from referee.results.store.submissions import read_deadlines, student_entries
from tests.bots.making import folder_of
from tests.bots.process.running import working_sandbox
from tests.contest.classroom.enrolling import enrolled, import_of, owner_of
from tests.contest.server.serving import PLAYER
from tests.results.viewer.in_page import unpacked
from tests.support import PATIENT, referee, referee_json

ROSTER = "name,id,team\nJane Quixote,70144411,\nSam Poe,70144413,Seven\nAlex Moe,70144414,Seven\n"
PRIVATE = re.compile(r"quixote|\bpoe|\bmoe|7014441\d", re.IGNORECASE)
GRADESCOPE = "submission_9:\n  :submitters:\n  - :name: Jane Quixote\n"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(CheckPool, "_check", lambda *_: SubmissionCheck())
    with Store(tmp_path / "referee.db", create=True) as store:
        yield store


def imported(store, *names, each_turn="pass", **others):
    code = PLAYER.format(before="", each_turn=each_turn)
    files = {name: f"# {number}\n{code}" for number, name in enumerate(names)}
    return import_of(store, folder_of(store.path.parent / "download", files | others))


def statuses(store):
    return [entry.status for _, entry in student_entries(store, read_deadlines(store))]


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("quixotejane_70144411_5_bot.py", {}),
        ("Jane Quixote_12_assignsubmission_file/bot.py", {}),
        ("Bot_70144411_attempt_2021-03-01-09-00-00_bot.py", {}),
        ("submission_9/bot.py", {"submission_metadata.yml": GRADESCOPE}),
    ],
    ids=["Canvas", "Moodle", "Blackboard", "Gradescope"],
)
def test_a_platforms_name_is_never_a_bots_and_its_student_is_found_later(store, name, others):
    (result,) = imported(store, name, **others)
    assert PRIVATE.search(result.owner) and not PRIVATE.search(result.name)
    assert [one.status for one in imported(store, name, **others)] == ["unchanged"]

    jane, *_ = enrolled(store, ROSTER)

    assert [(bot.name, bot.owner) for bot in bots.list_bots(store)] == [
        (jane.student.alias, "70144411")
    ]
    assert statuses(store) == ["on time", "missing", "missing"]
    assert [one.status for one in imported(store, name, **others)] == ["unchanged"]


def test_a_bot_that_fits_nobody_loses_its_name_and_waits_for_its_student(store):
    imported(store, "Kim Loe.py")
    (store.path.parent / "students.csv").write_text(ROSTER)
    said = referee("roster", "import", "students.csv", cwd=store.path.parent).stderr
    (bot,) = bots.list_bots(store)
    assert f"Kim Loe, which plays as {bot.name}, fits nobody" in said and "Loe" not in bot.name
    remarks = {entry.remark for _, entry in student_entries(store, read_deadlines(store))}
    assert remarks == {"nothing is matched to them, but see 1 unmatched hand-in"}

    *_, kim = enrolled(store, f"{ROSTER}Kim Loe,70144415,\n")

    assert (bots.bot_names(store), statuses(store)[-1]) == ([kim.student.alias], "on time")


def test_an_exclusion_and_a_token_follow_the_bot_to_its_student(store):
    imported(store, "Jane Quixote.py")
    token = roster.add_token(store, "Jane Quixote")
    rulings.add_ruling(store, rulings.Subject(bot="Jane Quixote"), "copied")

    jane, *_ = enrolled(store, ROSTER)

    assert (owner_of(store, token), jane.token) == ("70144411", None)
    assert statuses(store)[0] == "rejected"


def test_matches_that_were_played_before_the_roster_show_only_aliases(store, tmp_path):
    working_sandbox()
    crash = "assert turn['id'] < 2, 'Quixote'"
    imported(store, "Jane Quixote.py", "70144413.py", "Alex Moe.py", each_turn=crash)
    game = ("--game=tic-a-long", "--deals=1", "--jobs=1", *PATIENT)
    referee("tournament", "--all-bots", "--name=early", *game, cwd=tmp_path)
    referee("compare", "Jane Quixote", "Alex Moe", *game, cwd=tmp_path)

    jane, sam, _ = enrolled(store, ROSTER)

    referee("report", "out/site", cwd=tmp_path)
    referee("export", "out/replays", cwd=tmp_path)
    referee("replay", 1, "--html=out/match.html", cwd=tmp_path)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    texts = {path: f"{path.name} {unpacked(path.read_text())}" for path in files}
    assert [path for path in files if PRIVATE.search(texts[path])] == []
    names = {row["bot"] for row in referee_json("standings", "early", cwd=tmp_path)["standings"]}
    assert len(names) == 3 and {jane.student.alias, sam.student.alias} < names
    assert statuses(store) == ["on time"] * 3
    final = referee_json("tournament", "--all-bots", *game, cwd=tmp_path)["standings"]
    assert {row["bot"] for row in final} == {jane.student.alias, sam.student.alias}
    referee("replay", "out/replays/1.jsonl", "--verify", cwd=tmp_path)


def test_two_hand_ins_of_one_import_cannot_take_names_that_look_alike(store):
    first, second = imported(store, "mine.py", "\uff4dine.py")
    assert (first.status, second.status) == ("accepted", "rejected")
    assert "'mine' belongs to someone else" in second.reason
