"""Downloads in the shapes that the platforms give them."""

import zipfile
from itertools import count

import pytest

from referee.bots.snapshot import snapshot_members
from referee.contest.checks import CheckPool, SubmissionCheck
from referee.contest.classroom import downloads
from referee.contest.classroom.downloads import open_download, pack_hand_in
from referee.contest.classroom.hand_ins import import_hand_ins
from referee.contest.classroom.matching import RosterIndex
from referee.errors import InputError
from referee.results.store import Store, roster, submissions
from referee.results.store.submissions import Arrival, read_deadlines, student_entries
from referee.tournament.read_config import read_config
from tests.bots.making import folder_of, zip_of
from tests.bots.process.running import working_sandbox
from tests.contest.classroom.enrolling import enrolled
from tests.contest.server.serving import PLAYER
from tests.support import PATIENT, referee_json

BOT = PLAYER.format(before="", each_turn="pass")
STUDENTS = """name,id,email
"Doe, Jane",4411,jd@x.org
Zoë Roe,4412,zr@x.org
Al Li,4413,a1@x.org
Al Li,4414,a2@x.org
"""
METADATA = """---
submission_2001:
  :submitters:
  - :name: Al Li
    :sid: ''
    :email: A2@x.org
  :created_at: &1 2031-03-01 09:00:01.123456000 -08:00
  :score: !ruby/object:BigDecimal 9:0.0
submission_2002:
  :submitters:
  - :name: J. D.
    :sid: '004411'
  :created_at: 2031-03-01 16:00:00.000000000 Z
"""


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        enrolled(store, STUDENTS)
        yield store


def zipped(tmp_path, files):
    return zip_of(tmp_path / "inner.zip", files).read_bytes()


def outcomes(store, source):
    """For each hand-in: its owner and its files, or the error."""
    index, found = RosterIndex(roster.list_students(store)), []
    with open_download(source) as hand_ins:
        for one in hand_ins:
            try:
                owner, snapshot = index.find(one).owner, pack_hand_in(one)
            except InputError as error:
                found.append(str(error))
                continue
            with snapshot_members(snapshot.digest) as members:
                files = sorted({member.name for member in members} - {"bot.toml"})
            found.append((owner, files, one.at or one.marked_late))
    return found


def test_canvas(store, tmp_path):
    files = {
        "doejane_4411_90210_bot.py": BOT,
        "doejane_4411_90211_my_helper-1.py": "",
        "lial_4413_90400_bot.rar": "",
        "lial_4414_text.html": "",
        "nobody_77_90500_bot.py": BOT,
        "roezo_LATE_88_90300_bot-1.zip": zipped(tmp_path, {"README.md": "", "src/bot.py": BOT}),
    }
    jane, rar, text, nobody, zoe = outcomes(store, zip_of(tmp_path / "submissions.zip", files))

    assert jane == ("4411", ["bot.py", "my_helper.py"], False)
    assert zoe == ("4412", ["README.md", "src/bot.py"], True)
    assert "bot.rar is a kind of archive" in rar and "Only text" in text
    assert "nobody is not on the roster" in nobody


def test_moodle(store, tmp_path):
    files = {
        "Al Li_1_assignsubmission_file_/bot.py": BOT,
        "Jane Doe_2_assignsubmission_file_bot.py": BOT,
        "Red-Zoë Roe_4411_assignsubmission_file/bot.zip": zipped(tmp_path, {"b/main.py": BOT}),
        "Red-Zoë Roe_4411_assignsubmission_file/report.pdf": "",
    }
    twin, jane, zoe = outcomes(store, zip_of(tmp_path / "course.zip", files))

    assert "fits several on the roster: 4413, 4414" in twin
    assert (jane, zoe) == (("4411", ["bot.py"], False), ("4412", ["main.py"], False))


def test_gradescope(store, tmp_path):
    files = {"submission_metadata.yml": METADATA, "submission_2001/bot.py": BOT}
    files["submission_2002/bot.ipynb"] = ""
    wrapped = {f"assignment_5_export/{name}": text for name, text in files.items()}

    twin, notebook = outcomes(store, zip_of(tmp_path / "submissions.zip", wrapped))

    assert twin == ("4414", ["bot.py"], "2031-03-01T17:00:01Z")
    assert "is a notebook" in notebook


def test_a_plain_folder_is_matched_by_id_name_or_address(store, tmp_path):
    names = ["4413_final.py", "Roe Zoe.py", "a2.py", "jd@x.org.py"]
    found = outcomes(store, folder_of(tmp_path / "in", dict.fromkeys(names, BOT)))
    assert [owner for owner, *_ in found] == ["4413", "4412", "4414", "4411"]


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ("[" * 500 + "]" * 500, "limit of 64 levels"),
        ("../x: {}", "no folder's name"),
        ("a: [", "not YAML"),
        ("? [a]\n: b", "not YAML"),
        ("a: {':created_at': soon}", "a's time must be a time"),
    ],
    ids=["deep", "path", "cut", "key", "time"],
)
def test_bad_metadata_is_refused(store, tmp_path, metadata, words):
    with pytest.raises(InputError, match=words):
        outcomes(store, folder_of(tmp_path / "in", {"submission_metadata.yml": metadata}))


def test_a_download_is_bounded_and_stays_in_its_folder(tmp_path, monkeypatch):
    with open_download(zip_of(tmp_path / "a.zip", {"../../a.py": "", "b.py": ""})) as (a, b):
        assert a.path.parent == b.path.parent
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_MIB", 1)
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2 << 20))
    with (
        pytest.raises(InputError, match="largest file is zeros"),
        open_download(tmp_path / "b.zip"),
    ):
        pass


@pytest.mark.slow
def test_an_import_stores_aliases_and_times_once(store, tmp_path):
    working_sandbox()
    files = {"submission_metadata.yml": METADATA, "submission_2001/bot.py": BOT}
    folder_of(tmp_path / "in", files | {"submission_2002/bot.py": BOT, "x/bot.py": BOT})
    words = ["bot", "import", "in", "--deadline", "2031-03-01T17:00Z", "--jobs", 2, *PATIENT]

    first, again = (referee_json(*words, cwd=tmp_path, status=1) for _ in range(2))

    assert [(one["owner"], one["status"], one["late"]) for one in first] == [
        ("4414", "accepted", True),
        ("4411", "accepted", False),
        (None, "rejected", False),
    ]
    assert [one["status"] for one in again] == ["unchanged", "unchanged", "rejected"]
    listed = referee_json("roster", "list", cwd=tmp_path)
    assert [row["status"] for row in listed] == ["on time", "missing", "missing", "late"]
    assert [one["name"] for one in first[:2]] == [listed[3]["alias"], listed[0]["alias"]]


EARLY, LATER, DUE, TOO_LATE = (f"2021-03-0{day}T12:00:00Z" for day in (1, 2, 3, 4))
CANVAS, FOLDER = "doejane_4411_90210_bot.py", "4411.py"


class Janes:
    """Her bots differ by a letter. No check is run on them, since only their order matters."""

    def __init__(self, store, folder):
        self.store, self._folders = store, (folder / str(number) for number in count())

    def imports(self, files, at=None):
        code = {name: f"# {letter}\n{BOT}" for name, letter in files.items()}
        config = read_config(None, {"sandbox": True}, self.store.path)
        with open_download(folder_of(next(self._folders), code)) as hand_ins:
            return list(import_hand_ins(self.store, hand_ins, config, any_game=True, at=at))

    def status(self, name, letter, at=None):
        return self.imports({name: letter}, at)[0].status

    def sends(self, letter, at):
        with open_download(folder_of(next(self._folders), {CANVAS: f"# {letter}\n{BOT}"})) as (
            one,
        ):
            digest = pack_hand_in(one).digest
        alias = roster.alias_of(self.store, "4411")
        sent = submissions.add_submission(self.store, "4411", alias, digest, 1, Arrival(at))
        submissions.accept(self.store, sent, 0)

    def counted(self, deadline=DUE):
        (_, entry), *_ = student_entries(self.store, read_deadlines(self.store, deadline))
        return entry.status, entry.bot.version


@pytest.fixture
def jane(store, tmp_path, monkeypatch):
    monkeypatch.setattr(CheckPool, "_check", lambda *_: SubmissionCheck())
    return Janes(store, tmp_path)


@pytest.mark.parametrize("name", [CANVAS, FOLDER])
@pytest.mark.parametrize(("first", "second"), [(None, None), (EARLY, None), (EARLY, EARLY)])
def test_importing_again_does_not_replace_what_came_since(jane, name, first, second):
    jane.imports({name: "a"}, first)
    jane.imports({FOLDER: "b"}, LATER)
    jane.sends("c", "2131-01-01T00:00:00Z")
    assert jane.status(name, "a", second) == "unchanged"
    assert jane.counted(None) == ("on time", 3)


@pytest.mark.parametrize("name", [CANVAS, FOLDER])
@pytest.mark.parametrize("at", [None, EARLY])
def test_a_student_can_go_back_to_earlier_files(jane, name, at):
    assert [jane.status(name, letter, at) for letter in "aba"] == ["accepted"] * 3
    assert jane.counted() == ("on time", 1)


def test_a_hand_in_with_no_time_counts_with_a_warning_until_it_is_dated(jane):
    jane.sends("a", LATER)
    (imported,) = jane.imports({CANVAS: "b"})
    assert f"in place of version 1, which came at {LATER}" in imported.reason
    (mailed,) = jane.imports({FOLDER: "c"}, EARLY)
    assert "Version 2 has no time, and counts in its place" in mailed.reason
    assert jane.counted() == ("on time", 2)

    assert jane.status(CANVAS, "b", EARLY) == "unchanged"
    assert jane.counted() == jane.counted(None) == ("on time", 1)


@pytest.mark.parametrize("at", [None, EARLY])
def test_files_that_came_late_to_the_server_can_be_on_time_on_the_platform(jane, at):
    jane.sends("a", TOO_LATE)
    jane.imports({CANVAS: "a"}, at)
    assert jane.counted() == ("on time", 1)
    assert submissions.find_submission(jane.store, "4411", 1).submitted_at == TOO_LATE


def test_a_late_mark_that_the_platform_has_lifted_is_lifted(jane):
    jane.imports({"doejane_LATE_4411_90210_bot.py": "a"})
    assert jane.counted() == ("late", 1)
    jane.imports({CANVAS: "a"})
    assert jane.counted() == ("on time", 1)


def test_a_team_is_on_time_if_one_member_was(jane):
    enrolled(jane.store, "name,id,team\nJane Doe,4411,Red\nZoë Roe,4412,Red\n")
    found = jane.imports({"doejane_LATE_4411_1_bot.py": "a", "roezo_4412_2_bot.py": "a"})
    assert [one.status for one in found] == ["skipped", "accepted"]
    assert jane.counted() == ("on time", 1)
