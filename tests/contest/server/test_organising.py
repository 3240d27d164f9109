"""The organiser's commands, which need no server."""

import csv
import io

import pytest

from referee.bots.house import house_snapshot
from referee.bots.snapshot import take_snapshot
from referee.errors import InputError
from referee.results.store import Store, bots, roster, submissions
from referee.tournament.plan import make_plan
from referee.tournament.read_config import read_config
from tests.bots.making import folder_of, zip_of
from tests.bots.process.running import working_sandbox
from tests.contest.classroom.enrolling import owner_of
from tests.contest.server.serving import player
from tests.support import PATIENT, referee, referee_json


def test_tokens_are_printed_once_listed_and_revoked(tmp_path):
    token = referee("token", "add", " Ann  Lee", cwd=tmp_path).stdout.removesuffix("\n")
    with Store(tmp_path / "referee.db") as store:
        assert owner_of(store, token) == "Ann Lee"
        spare = roster.add_token(store, "Ann Lee")

        assert referee_json("token", "revoke", "Ann Lee", cwd=tmp_path)["revoked"] == 2
        assert owner_of(store, token) is owner_of(store, spare) is None
        with pytest.raises(InputError, match="Did you mean 'Ann Lee'"):
            roster.revoke_tokens(store, "ann lee")
    listed = referee("token", "list", cwd=tmp_path).stdout
    assert listed.count("revoked") == 2 and token not in listed


@pytest.mark.parametrize("name", ["", " ", "a\x1b[2J", "x" * 101])
def test_an_owner_needs_a_printable_name(name):
    with pytest.raises(InputError, match="printable"):
        roster.checked_owner(name)


@pytest.fixture
def term(tmp_path):
    """Ann's first version came on the 1st, a second on the 3rd, and the first again on the 5th."""
    working_sandbox()
    with Store(tmp_path / "referee.db", create=True) as store:

        def submit(name, code, day, toml=""):
            digest = take_snapshot(player(tmp_path / code, toml=toml)).digest
            sent = submissions.add_submission(store, f"owner of {name}", name, digest, 1)
            at = f"2031-03-0{day}T12:00:00Z"
            with store.transaction():
                store.rows("UPDATE submissions SET submitted_at = ? WHERE id = ?", at, sent.id)
            submissions.accept(store, submissions.find_submission(store, sent.owner, sent.id), 0)

        submit("ann", "one", 1)
        submit("bo", "bo", 2)
        submit("ann", "two", 3)
        submit("ann", "one", 5)
        submit("gone", "gone", 1)
        submit("griddler", "griddler", 1, 'games = ["gridsy"]')
        bots.set_retired(store, "gone", True)
        bots.add_bot(store, "greedy", house_snapshot("greedy").digest)
        yield store


@pytest.mark.parametrize(
    ("flags", "entered"),
    [
        ({}, ["ann@1", "bo@1"]),
        ({"game": "gridsy"}, ["ann@1", "bo@1", "griddler@1"]),
        ({"bots": ["greedy", "bo"]}, ["greedy", "bo@1", "ann@1"]),
        ({"as_of": "2031-03-01T12:00Z"}, ["ann@1"]),
        ({"as_of": "2031-03-03 12:59:59+01:00"}, ["ann@1", "bo@1"]),
        ({"as_of": "2031-03-03 12:00 utc"}, ["ann@2", "bo@1"]),
        ({"as_of": "2031-03-06"}, ["ann@1", "bo@1"]),
    ],
)
def test_all_bots_enters_the_versions_that_were_latest(term, flags, entered):
    plan = make_plan(term, read_config(None, {"all_bots": True, **flags}), lambda _: None)

    assert [candidate.reference for candidate in plan.candidates] == entered
    assert all(one.sandboxed for one in plan.entrants() if one.label != "greedy")


def test_a_time_that_cannot_be_used_is_refused(term):
    for flags, words in [
        ({"all_bots": True, "as_of": "friday"}, "--as-of: as_of must be a time"),
        ({"as_of": "2031-03-01"}, "Add --all-bots"),
        ({"all_bots": True, "as_of": "2020-01-01T00:00Z"}, "no bots as of 2020-01-01T00:00:00Z"),
    ]:
        with pytest.raises(InputError, match=words):
            make_plan(term, read_config(None, flags), lambda _: None)


@pytest.mark.slow
def test_a_final_names_each_owner_version_and_time(term, tmp_path):
    (tmp_path / "final.toml").write_text("all_bots = true\nas_of = 2031-03-04T09:00:00Z")
    referee("tournament", "final.toml", "--name", "final", "--deals", 1, *PATIENT, cwd=tmp_path)

    table = referee("standings", "final", "--csv", cwd=tmp_path).stdout

    rows = csv.DictReader(io.StringIO(table))
    assert {(row["owner"], row["version"], row["submitted_at"]) for row in rows} == {
        ("owner of ann", "2", "2031-03-03T12:00:00Z"),
        ("owner of bo", "1", "2031-03-02T12:00:00Z"),
    }


@pytest.mark.slow
def test_an_import_takes_hand_ins_as_they_come_and_carries_on_past_failures(tmp_path):
    working_sandbox()
    handed = tmp_path / "hand ins"
    confined = f"import os; assert not os.path.exists({str(tmp_path)!r} + '/referee.db')"
    sample = player(tmp_path / "sample", confined, toml='name = "greedy"')
    files = {path.name: path.read_text() for path in sample.iterdir()}
    wrapped = {f"week 3/bot/{name}": text for name, text in files.items()}
    zip_of(handed / "Ann Lée.ZIP", {**wrapped, "__MACOSX/week 3/._bot": "x"})
    zip_of(handed / "bo_123_file" / "upload.zip", files)
    player(handed / "cy", toml='games = ["gridsy"]')
    zip_of(handed / "cy.zip", files)
    player(handed / "dee", "sys.exit('no model')")
    zip_of(handed / "eve.zip", {**files, "../escaped": "x"})
    folder_of(handed, {"fay.zip": "junk", "notes.txt": "", ".DS_Store": "", "__MACOSX/x": ""})
    zip_of(handed / "random.zip", files)

    results = referee_json("bot", "import", handed, *PATIENT, cwd=tmp_path, status=1)

    expected = [
        ("Ann Lée", "accepted", ""),
        ("bo_123_file", "accepted", ""),
        ("cy", "accepted", ""),
        ("cy", "rejected", "same name"),
        ("dee", "rejected", "no model"),
        ("eve", "rejected", "leads out of"),
        ("fay", "rejected", "not a zip file"),
        ("notes", "skipped", "Not a zip file"),
        ("random", "rejected", "house bot"),
    ]
    for result, (name, status, words) in zip(results, expected, strict=True):
        assert (result["name"], result["status"]) == (name, status), result
        assert words in (result["reason"] or "")
    stored = referee_json("bot", "list", cwd=tmp_path)
    assert [bot["owner"] for bot in stored] == ["Ann Lée", "bo_123_file", "cy"]
    again = referee("bot", "import", handed, *PATIENT, cwd=tmp_path, status=1).stdout
    assert "unchanged  Ann Lée@1" in again and again.endswith("1 skipped, 3 unchanged.\n")
