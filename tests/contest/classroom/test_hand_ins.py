"""Downloads in the shapes that the platforms give them."""

import zipfile
from itertools import count
from zoneinfo import ZoneInfo

import pytest

from referee.bots.snapshot import take_snapshot
from referee.contest.checks import CheckPool, SubmissionCheck
from referee.contest.classroom import downloads
from referee.contest.classroom.downloads import open_download
from referee.errors import InputError
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.submissions import Arrival, read_deadlines, student_entries
from tests.bots.making import folder_of, zip_of
from tests.bots.process.running import working_sandbox
from tests.contest.classroom.enrolling import enrolled, import_of
from tests.contest.server.serving import PLAYER
from tests.support import PATIENT, referee, referee_json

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
  - :name: Doe Jane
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


def outcomes(store, source, **options):
    """For each hand-in: its owner, its files and its time or late mark; or the error."""
    return [
        (one.owner, sorted({*one.files} - {"bot.toml"}), one.submitted_at or one.late)
        if one.status == "matched"
        else one.reason
        for one in import_of(store, source, dry_run=True, **options)
    ]


def owners(store, tmp_path, *names):
    """For each hand-in: its owner, or its candidates."""
    files = {name: f"# {name}\n{BOT}" for name in names}
    found = import_of(store, zip_of(tmp_path / "download.zip", files), dry_run=True)
    return [one.owner or one.candidates for one in found]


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
    assert "nobody fits nobody on the roster" in nobody


@pytest.mark.parametrize("teams", [("deep_blue", "Team 7"), ("", "")])
def test_a_canvas_groups_name_may_have_underscores_and_end_in_a_number(store, tmp_path, teams):
    enrolled(store, "name,id,team\nJane Doe,4411,{}\nZoë Roe,4412,{}\n".format(*teams))
    files = {"deep_blue_LATE_4411_90001_bot.py": BOT, "team_7_4412_90002_bot.py": BOT}
    assert outcomes(store, folder_of(tmp_path / "in", files)) == [
        (teams[0] or "4411", ["bot.py"], True),
        (teams[1] or "4412", ["bot.py"], False),
    ]


def test_a_canvas_number_alone_is_not_enough_if_the_roster_has_other_numbers(store, tmp_path):
    names = ["doejane_17_900_1_bot.py", "team2_4412_901_bot.py"]
    assert owners(store, tmp_path, *names) == ["4411", ["4412"]]
    assert owners(store, tmp_path, names[1]) == [["4412"]]
    assert owners(store, tmp_path, "doejane_4411_9_bot.py", "stranger_4412_9_bot.py")[1] == ["4412"]
    assert owners(store, tmp_path, "doejane_4412_900_bot.py") == [["4411", "4412"]]


def test_canvas_marks_are_taken_off_and_a_students_own_numbers_stay(store, tmp_path):
    files = {
        "bot-2.toml": 'run = "{python} connect-4.py"',
        "connect-4.py": "import helper; open(f'level-{1}.txt')",
        "helper-0f8fad5b-d9cb-469f-a165-70867728950e.py": "",
        "level-1.txt": "",
        "weights-1.v2.txt": "",
        "data-1.csv": "",
        "data-2.csv": "",
    }
    named = {f"doejane_4411_{n}_{name}": text for n, (name, text) in enumerate(files.items(), 9000)}
    ((_, names, _),) = outcomes(store, folder_of(tmp_path / "in", named))
    assert names == [
        *("connect-4.py", "data-1.csv", "data-2.csv", "helper.py", "level-1.txt", "weights.v2.txt")
    ]


def test_an_anonymous_download_is_called_so(store, tmp_path):
    files = {"anon_aB3xZ_90001_bot.py": BOT, "LATE_anon_04411_90002_bot.py": BOT}
    found = outcomes(store, folder_of(tmp_path / "in", files))
    assert ["download is anonymous" in reason for reason in found] == [True, True]


def test_moodle(store, tmp_path):
    files = {
        "Al Li_1_assignsubmission_file_/bot.py": BOT,
        "Jane Doe_2_assignsubmission_file_bot.py": BOT,
        "Zoë Roe_4411_assignsubmission_file/bot.zip": zipped(tmp_path, {"b/main.py": BOT}),
        "Zoë Roe_4411_assignsubmission_file/report.pdf": "",
    }
    twin, jane, zoe = outcomes(store, zip_of(tmp_path / "course.zip", files))

    assert "may be from: Al Li (4413); Al Li (4414)" in twin
    assert (jane, zoe) == (("4411", ["bot.py"], False), ("4412", ["main.py"], False))


WORKSHEET = """Identifier,Full name,Group
Participant 11,Ann Alder,Red
Participant 12,Ann Alder,Team-1
Participant 13,Bo Birch,Blue
"""


@pytest.mark.parametrize(
    ("name", "owner"),
    [
        ("Red_13", "Red"),
        ("Green_13", ["Blue"]),
        ("Default group", []),
        ("Ann Alder_12", "Team-1"),
        ("Team-1-Ann Alder_501", "Team-1"),
        ("Ann Alder_13", ["Blue", "Red", "Team-1"]),
        ("Participant_13", "Blue"),
        ("Mary-Bo Birch_14", ["Blue"]),
    ],
)
def test_moodles_number_is_a_students_or_a_groups(store, tmp_path, name, owner):
    enrolled(store, WORKSHEET, replace=True)
    assert owners(store, tmp_path, f"{name}_assignsubmission_file/bot.py") == [owner]


def test_an_older_moodle_puts_a_group_before_each_name(store, tmp_path):
    names = [f"{one}_assignsubmission_file/bot.py" for one in ("A-7-Jane Doe_1", "B-Zoë Roe_2")]
    assert owners(store, tmp_path, *names) == ["4411", "4412"]


@pytest.mark.parametrize("named", [{}, {"team": ["Groups"]}])
def test_a_moodle_groups_bot_goes_to_each_member(store, tmp_path, named):
    rows = 'Ann,"Red, Tutorial A"\nBo,"Red, Tutorial B"\nCy,"Blue, Tutorial A"\n'
    ann, bo, _ = enrolled(store, f"name,Groups\n{rows}", replace=True, **named)
    found = owners(store, tmp_path, "Red_13_assignsubmission_file/bot.py")
    assert found == [ann.student.owner, bo.student.owner]


def test_gradescope(store, tmp_path):
    files = {"submission_metadata.yml": METADATA, "submission_2001/bot.py": BOT}
    files["submission_2002/bot.ipynb"] = ""
    wrapped = {f"assignment_5_export/{name}": text for name, text in files.items()}

    twin, notebook = outcomes(store, zip_of(tmp_path / "submissions.zip", wrapped))

    assert twin == ("4414", ["bot.py"], "2031-03-01T17:00:01Z")
    assert "is a notebook" in notebook


def attempt(stamp, zone, name="Week 1_jd"):
    stem = f"{name}_attempt_{stamp}"
    receipt = (
        f"Name: Jane Doe (jd)\nAssignment: Week 1\nDate Submitted: 1 March 9:00:00 AM {zone}"
        f"\n\nFiles:\n\tOriginal filename: my bot.py\n\tFilename: {stem}_my20bot.py\n"
    )
    return {f"{stem}.txt": receipt, f"{stem}_my20bot.py": f"# {stamp}\n{BOT}", f"{stem}_a.txt": ""}


@pytest.mark.parametrize(
    ("zone", "flag", "hour"), [("EST", None, 14), ("CET", None, 8), ("CST", "Asia/Shanghai", 1)]
)
def test_blackboards_receipt_gives_the_zone_and_the_files_names(store, tmp_path, zone, flag, hour):
    source = zip_of(tmp_path / "gradebook.zip", attempt("2021-03-01-09-00-00", zone))
    assert outcomes(store, source, zone=flag and ZoneInfo(flag)) == [
        ("4411", ["a.txt", "my bot.py"], f"2021-03-01T{hour:02}:00:00Z")
    ]


def test_a_zone_that_could_be_several_is_asked_for(store, tmp_path):
    folder_of(tmp_path / "in", attempt("2021-03-01-09-00-00", "CST"))
    words = ["bot", "import", "in", "--dry-run"]
    asked = referee(*words, cwd=tmp_path, env={"TZ": "UTC"}, status=2).stderr
    assert "'CST'" in asked and "--time-zone" in asked
    assert "15:00:00Z" in referee(*words, cwd=tmp_path, env={"TZ": "America/Chicago"}).stdout
    assert "such as Europe" in referee(*words, "--time-zone=/", cwd=tmp_path, status=2).stderr


def test_github_classroom(store, tmp_path):
    enrolled(store, "identifier,github_username\n1,janedoe99\n2,ann-lee\n3,lee\n", replace=True)
    names = [f"bots-{login}/bot.py" for login in ("ann-lee", "janedoe99", "lee", "x-janedoe99")]
    assert owners(store, tmp_path, *names) == ["2", "1", "3", ["1"]]


def test_a_plain_folder_is_matched_by_id_name_or_address(store, tmp_path):
    names = ["4413_final.py", "a2.py", "jd@x.org.py", "week 3 Roe Zoe.py", "zoe_roe_4411.py"]
    assert owners(store, tmp_path, *names) == ["4413", "4414", "4411", "4412", ["4411", "4412"]]


def test_two_hand_ins_that_fit_one_student_are_both_asked_about(store, tmp_path):
    names = [f"Jane Doe_{number}_assignsubmission_file/bot.py" for number in (1, 2)]
    assert owners(store, tmp_path, *names) == [["4411"], ["4411"]]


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


def test_a_download_is_bounded_and_stays_in_its_folder(store, tmp_path, monkeypatch):
    source = zip_of(tmp_path / "a.zip", {"../../a.py": "", "b.py": ""})
    with open_download(source, lambda _: 0) as (_, (a, b)):
        assert a.path.parent == b.path.parent
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_MIB", 1)
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2 << 20))
    with pytest.raises(InputError, match="largest file is zeros"):
        outcomes(store, tmp_path / "b.zip")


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

    def imports(self, files, at=None, **others):
        code = {name: f"# {letter}\n{BOT}" for name, letter in files.items()}
        return import_of(self.store, folder_of(next(self._folders), code | others), at)

    def status(self, name, letter, at=None):
        return self.imports({name: letter}, at)[0].status

    def activates(self, letter, at, addresses=("jd",)):
        people = "".join(f"  - :email: {one}@x.org\n" for one in addresses)
        metadata = f"{letter}:\n  :created_at: {at}\n  :submitters:\n{people}"
        return self.imports({f"{letter}/bot.py": letter}, **{"submission_metadata.yml": metadata})

    def sends(self, letter, at):
        digest = take_snapshot(
            folder_of(next(self._folders), {"bot.py": f"# {letter}\n{BOT}"})
        ).digest
        alias = roster.alias_of(self.store, "4411")
        sent = submissions.add_submission(self.store, "4411", alias, digest, 1, Arrival(at))
        submissions.accept(self.store, sent, 0)

    def entries(self, deadline=DUE):
        return [one for _, one in student_entries(self.store, read_deadlines(self.store, deadline))]

    def counted(self, deadline=DUE):
        entry = self.entries(deadline)[0]
        return entry.status, entry.bot.version

    def plays(self):
        return bots.get_bot(self.store, roster.alias_of(self.store, "4411")).version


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
@pytest.mark.parametrize(("at", "status"), [(None, "time unknown"), (EARLY, "on time")])
def test_a_student_can_go_back_to_earlier_files(jane, name, at, status):
    assert [jane.status(name, letter, at) for letter in "aba"] == ["accepted"] * 3
    assert jane.counted() == (status, 1)


def test_a_hand_in_with_no_time_is_on_time_only_if_it_was_imported_in_time(jane):
    jane.imports({FOLDER: "a"})
    assert jane.counted() == ("time unknown", 1)
    assert jane.counted("2131-01-01T00:00:00Z") == ("on time", 1)


def test_a_hand_in_with_no_time_displaces_no_dated_work_until_it_is_dated(jane):
    jane.sends("a", EARLY)
    (imported,) = jane.imports({CANVAS: "b"})
    assert f"version 1 of {EARLY} still counts" in imported.reason
    assert (jane.counted(), jane.counted(None), jane.plays()) == (("on time", 1),) * 2 + (1,)
    assert jane.entries()[0].remark == "a later version does not count: it has no time"

    assert jane.status(CANVAS, "b", LATER) == "unchanged"
    assert (jane.counted(), jane.plays()) == (("on time", 2), 2)


@pytest.mark.parametrize("first", [None, EARLY])
def test_the_time_of_a_later_download_does_not_make_late_what_was_already_here(jane, first):
    jane.imports({FOLDER: "a"}, first)
    late = "2131-01-02T00:00:00Z"
    again, new = jane.imports({FOLDER: "a", "4412.py": "b"}, late)
    assert (again.status, again.submitted_at, new.submitted_at) == ("unchanged", first, late)
    assert "It keeps its time" in again.reason
    assert jane.counted("2131-01-01T00:00:00Z") == ("on time", 1)


def test_a_time_can_be_corrected_and_the_import_says_so(jane):
    jane.imports({FOLDER: "a"}, EARLY)
    (again,) = jane.imports({FOLDER: "a"}, TOO_LATE)
    assert again.reason == f"Its time was {EARLY}, and is now {TOO_LATE}."
    assert jane.counted() == ("late", 1)
    jane.imports({FOLDER: "a", "4412.py": "b"}, LATER)
    assert jane.counted() == ("on time", 1)


@pytest.mark.parametrize(("at", "status"), [(None, "time unknown"), (EARLY, "on time")])
def test_files_that_came_late_to_the_server_need_not_be_late_on_the_platform(jane, at, status):
    jane.sends("a", TOO_LATE)
    jane.imports({CANVAS: "a"}, at)
    assert jane.counted() == (status, 1)
    assert submissions.find_submission(jane.store, "4411", 1).submitted_at == TOO_LATE


def test_a_late_mark_that_the_platform_has_lifted_is_lifted(jane):
    jane.imports({"doejane_LATE_4411_90210_bot.py": "a"})
    assert jane.counted() == ("late", 1)
    jane.imports({CANVAS: "a"})
    assert jane.counted() == ("time unknown", 1)
    assert "Canvas did not mark it late" in jane.entries()[0].remark


def test_a_team_is_not_late_if_one_member_was_not(jane):
    enrolled(jane.store, "name,id,team\nJane Doe,4411,Red\nZoë Roe,4412,Red\n")
    jane.imports({"doejane_LATE_4411_1_bot.py": "a", "roezo_4412_2_bot.py": "b"}, EARLY)
    assert jane.counted() == ("on time", 2)


def test_the_submission_that_is_active_in_gradescope_counts(jane):
    for letter, at, version in [("a", EARLY, 1), ("b", LATER, 2), ("a", EARLY, 1), ("b", LATER, 2)]:
        jane.activates(letter, at)
        assert (jane.counted(), jane.plays()) == (("on time", version), version)


def test_two_who_hand_in_together_both_get_the_bot_and_are_no_copies(jane, tmp_path):
    first, second = jane.activates("a", EARLY, ["jd", "zr"])
    hers, zoes, *_ = jane.entries()
    assert (first.owner, second.owner, zoes.status) == ("4411", "4412", "on time")
    assert hers.bot.digest == zoes.bot.digest
    assert referee_json("bot", "similar", cwd=tmp_path) == []


def test_the_last_attempt_by_the_deadline_counts_in_blackboard(jane):
    days = (attempt(f"2021-03-{day:02}-09-00-00", "UTC") for day in (1, 2, 11))
    found = jane.imports({}, **{name: text for files in days for name, text in files.items()})
    assert [one.version for one in found] == [1, 2, 3]
    assert jane.counted() == ("on time", 2)


def test_a_rejected_hand_in_is_compared_for_copies(jane, tmp_path, monkeypatch):
    jane.imports({FOLDER: "a"})
    monkeypatch.setattr(CheckPool, "_check", lambda *_: SubmissionCheck("It crashed."))
    jane.imports({"4412.py": "b"})
    (pair,) = referee_json("bot", "similar", cwd=tmp_path)
    assert (pair["owners"], pair["versions"]) == (["4411", "4412"], [1, None])
    assert pair["similarity"] > 0.5


def test_a_hand_in_that_the_machine_could_not_check_is_not_lost(jane, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CheckPool, "_check", lambda *_: SubmissionCheck(trouble="No memory."))
        assert "no fault of the bot" in jane.imports({FOLDER: "a"}, EARLY)[0].reason
    assert jane.entries()[0].remark == "`referee bot import` has yet to check it"
    jane.imports({FOLDER: "a"}, EARLY)
    assert (jane.counted(), submissions.pending_submissions(jane.store)) == (("on time", 1), [])


def test_a_match_that_is_overruled_leaves_its_first_owner(jane, tmp_path):
    source = folder_of(tmp_path / "in", {FOLDER: BOT})
    for settled, counted in [
        ({}, [1, 0]),
        ({FOLDER: ["4412"]}, [0, 1]),
        ({FOLDER: ["4411"]}, [1, 0]),
    ]:
        import_of(jane.store, source, EARLY, settled)
        assert [bool(entry.bot) for entry in jane.entries()[:2]] == counted


def test_the_organiser_settles_in_a_file_what_the_roster_cannot(jane, tmp_path):
    def run(*words, **options):
        return referee("bot", "import", "in", "--at", EARLY, *words, cwd=tmp_path, **options)

    working_sandbox()
    names = ["Al Li_1", "Jane Doe_2", "Tutor_3"]
    folder_of(tmp_path / "in", {f"{name}_assignsubmission_file/bot.py": BOT for name in names})
    before = jane.store.value("PRAGMA data_version")
    assert f"Jane Doe_2_assignsubmission_file, {EARLY}" in run("--dry-run", status=1).stdout
    assert jane.store.value("PRAGMA data_version") == before

    header, al, tutor = run(status=1).stderr.splitlines()[-3:]
    assert [one.status for one in jane.entries()] == ["on time", "missing", *["unmatched"] * 2]
    assert not any("nothing was handed in" in str(one.remark) for one in jane.entries())

    (tmp_path / "owners.csv").write_text(f"{header}\n{al}Al Li\n")
    assert "owners.csv, line 2: several" in run("--owners=owners.csv", status=2).stderr
    text = f"{header}\r\n{al}a2@x.org\r\n{tutor}Skip\r\n".replace(",", ";")
    (tmp_path / "owners.csv").write_text(text, encoding="utf-8-sig")
    run("--owners=owners.csv")
    assert [one.status for one in jane.entries()] == ["on time", "missing", "missing", "on time"]
    assert jane.entries()[1].remark == "nothing was handed in"
