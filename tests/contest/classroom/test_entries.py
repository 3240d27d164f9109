"""Which version counts, and who is left out of a final."""

import pytest

from referee.bots.snapshot import archive_path, take_snapshot
from referee.contest.admission import OwnerLimits, Refusal, admit_upload
from referee.results.store import Store, bots, rulings, submissions
from referee.results.store.submissions import Arrival, read_deadlines, set_deadline, student_entries
from referee.tournament.entrants import all_stored
from referee.tournament.read_config import read_config
from tests.contest.classroom.enrolling import enrolled
from tests.contest.server.serving import player

DUE, LIMITS = "2021-03-02T12:00:00Z", OwnerLimits(30, 100)


@pytest.fixture
def term(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        names = "Al,\nBo,\nCy,\nDi,\nEd,\nFay,\nGus,\nHal,Red\nIda,Red\n"
        alias = {one.owner: one.alias for one, _ in enrolled(store, f"name,team\n{names}")}

        def send(owner, day, accepted=True, **marks):
            digest = take_snapshot(player(tmp_path / f"{owner}{day}")).digest
            arrival = Arrival(f"2021-03-0{day}T12:00:00Z", **marks)
            sent = submissions.add_submission(store, owner, alias[owner], digest, 1, arrival)
            if accepted:
                submissions.accept(store, sent, 0)
            else:
                submissions.reject(store, sent, "It crashed. Its output ended:\n  oops")

        send("Al", 3)
        send("Al", 2)  # imported later, but handed in earlier
        send("Bo", 3)
        send("Cy", 3)
        send("Di", 1, accepted=False)
        send("Fay", 9, is_dated=False)
        send("Gus", 1, is_dated=False, marked_late=True)
        send("Red", 1)
        set_deadline(store, "Cy", "2021-03-03T12:00:00Z")
        yield store


def counted(store, deadline=DUE):
    entries = student_entries(store, read_deadlines(store, deadline))
    return {one.name: (entry.status, entry.bot and entry.bot.version) for one, entry in entries}


def test_each_student_has_a_status_and_a_counted_version(term):
    assert counted(term) == {
        "Al": ("on time", 2),
        "Bo": ("late", 1),
        "Cy": ("on time", 1),
        "Di": ("rejected", None),
        "Ed": ("missing", None),
        "Fay": ("time unknown", 1),
        "Gus": ("late", 1),
        "Hal": ("on time", 1),
        "Ida": ("on time", 1),
    }
    assert counted(term, None)["Al"] == ("on time", 1)


def test_an_extension_lifts_a_platforms_mark_and_is_open_until_its_time(term):
    assert not read_deadlines(term).has_open_extension()
    set_deadline(term, "Gus", "2131-01-01T00:00:00Z")
    assert read_deadlines(term).has_open_extension() and counted(term)["Gus"] == ("on time", 1)


@pytest.mark.parametrize("key", ["as_of", "deadline"])
def test_a_final_names_everyone_who_is_left_out(term, key):
    notes = []
    found = all_stored(term, read_config(None, {"all_bots": True, key: DUE}), [], notes.append)

    entered = {(one.stored.owner, one.stored.version) for one in found}
    assert entered == {("Al", 2), ("Cy", 1), ("Fay", 1), ("Red", 1)}
    assert {note.partition("(")[2] for note in notes if note.startswith("Leaving out")} == {
        f"Bo): it came at 2021-03-03T12:00:00Z, after the deadline of {DUE}.",
        "Di): it was rejected (It crashed).",
        "Ed): nothing was handed in.",
        "Gus): the learning platform marked it late.",
    }
    assert any("(Al), but a later version does not count" in note for note in notes)


def test_an_excluded_owner_cannot_submit_and_has_no_version(term, tmp_path):
    rulings.add_ruling(term, rulings.Subject(owner="Red"), "copied")
    assert counted(term)["Hal"] == ("rejected", None)
    with pytest.raises(Refusal, match="excluded"):
        admit_upload(
            term, "Red", "", archive_path(take_snapshot(player(tmp_path / "x")).digest), LIMITS
        )


def test_a_student_has_one_name_and_nobody_can_take_it_or_revive_a_retired_bot(term, tmp_path):
    upload = archive_path(take_snapshot(player(tmp_path / "x", toml='name = "Ed"')).digest)
    alias = admit_upload(term, "Ed", "ed-the-second", upload, LIMITS).name
    assert alias == term.value("SELECT alias FROM aliases WHERE owner = 'Ed'")
    with pytest.raises(Refusal, match="belongs to someone else"):
        admit_upload(term, "guest", alias, upload, LIMITS)

    submissions.accept(term, admit_upload(term, "guest", "copy", upload, LIMITS), 0)
    bots.set_retired(term, "copy", True)
    with pytest.raises(Refusal, match="retired a bot with these very files"):
        admit_upload(term, "guest", "new-name", upload, LIMITS)


def test_a_final_has_one_bot_for_each_owner_and_none_of_the_organisers(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        bots.add_bot(store, "model", take_snapshot(player(tmp_path / "model")).digest)
        config, notes = read_config(None, {"all_bots": True}), []
        assert [one.name for one in all_stored(store, config, [], print)] == ["model"]
        for owner, name in [("Al", "zebra"), ("Al", "ant"), ("Bo", "bee")]:
            digest = take_snapshot(player(tmp_path / name)).digest
            submissions.accept(store, submissions.add_submission(store, owner, name, digest, 1), 0)

        assert [one.name for one in all_stored(store, config, [], notes.append)] == ["ant", "bee"]
    left_out = [note.split()[2].rstrip(":") for note in notes if note.startswith("Leaving out")]
    assert left_out == ["zebra", "model"]
