"""Reading a list of students, and keeping the roster level with it."""

import csv
import io
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.bots.snapshot import take_snapshot
from referee.contest.classroom.enrolment import new_aliases
from referee.contest.classroom.roster_file import read_roster
from referee.errors import InputError
from referee.results.store import Store, bots, roster, rulings, submissions
from referee.results.store.submissions import read_deadlines, student_entries
from tests.contest.classroom.enrolling import enrolled, owner_of
from tests.contest.server.serving import player
from tests.support import referee, referee_json

TABLE = [
    ["Name", "ID", "Email", "Team"],
    ["Roe, Zoë", "007", "z@x.org", "A"],
    ["Al Li", "8", "", ""],
]
READ = [("Roe, Zoë", ("007",), "z@x.org", "A"), ("Al Li", ("8",), None, None)]


def read(path, note=lambda _: None, **named):
    return [tuple(one[1:5]) for one in read_roster(path, named, note).students]


@given(
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([[], [["Students of CS 101, spring"], []], [["Group", "B"]]]),
    below=st.sampled_from([[], [[], ["Total: 2"]], [["", "", "", ""]]]),
    case=st.sampled_from([str.upper, str.lower]),
    order=st.permutations(range(4)),
)
def test_a_csv_file_reads_the_same_however_it_was_saved(
    tmp_path, separator, encoding, ending, above, below, case, order
):
    rows = [[row[i] for i in order] for row in [list(map(case, TABLE[0])), *TABLE[1:]]]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([*above, *rows, *below])
    (path := tmp_path / "roster.csv").write_bytes(text.getvalue().encode(encoding))
    assert read(path) == READ


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Иван Петров", "Мария Сидорова"], "cp1251"),
        ([*(f"Jane Doe {letter}" for letter in "ABCDEFGHIJKLMNOP"), "Ян Ли"], "cp1251"),
        (["Jane Doe", "Al Li", "Łukasz Mały"], "cp1250"),
    ],
)
def test_a_roster_in_another_code_page_is_refused_and_not_garbled(tmp_path, names, encoding):
    text = "name,id\n" + "".join(f"{name},{number}\n" for number, name in enumerate(names, 1))
    (path := tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    with pytest.raises(InputError, match=r"roster\.csv.* as UTF-8"):
        read(path)


def test_a_workbook_is_read_from_the_sheet_that_has_the_students(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["CS 101"], [], *TABLE[:2], ["Al Li", 8.0]]:
        sheet.append(row)
    book.save(tmp_path / "roster.xlsx")
    assert read(tmp_path / "roster.xlsx") == READ


@pytest.mark.parametrize(
    ("text", "student"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,Bot (12)\n,,,,,Manual Posting\n"
            '    Points Possible,,,,,10\n"Doe, Jane",4411,S1,jd,A,\n"Student, Test",9,,f3,A,\n',
            ("Doe, Jane", ("S1", "4411", "jd"), None, None),
        ),
        (
            '"First name","Last name","ID number","Email address",Groups\nJane,Doe,,j@x.org,Tue\n',
            ("Jane Doe", (), "j@x.org", None),
        ),
        (
            "Full Name,SID,Email,Role\nJane Doe,1,j@x.org,Student\nAl Li,,a@x.org,TA\n",
            ("Jane Doe", ("1",), "j@x.org", None),
        ),
        ("Name;Vorname;Matrikelnummer\nDoe;Jane;1\nDoe;Jane;1\n", ("Jane Doe", ("1",), None, None)),
        (
            "Prénom,Nom,Adresse de courriel\nLi,Olivier,l@x.org\n",
            ("Li Olivier", (), "l@x.org", None),
        ),
        ("First name,Last name,ID\nDi,Null,None\n", ("Di Null", (), None, None)),
        ("Name,First name,ID\nJane Doe,Jane,1\n", ("Jane Doe", ("1",), None, None)),
        ('Student,ID,Team Name (901)\n"Doe, Jane",1,10\n', ("Doe, Jane", ("1",), None, None)),
        (
            "Last Name,First Name,Username,Student ID,Bot [Total Pts: 10] |66\nDoe,Jane,jd,1,\n",
            ("Jane Doe", ("1", "jd"), None, None),
        ),
        (
            "identifier,github_username,github_id,name\ns1,janedoe99,77,\n",
            ("s1", ("s1", "janedoe99"), None, None),
        ),
    ],
    ids=[
        *("Canvas", "Moodle", "Gradescope", "German", "French", "a word for nothing"),
        *("a whole name", "an assignment", "Blackboard", "GitHub Classroom"),
    ],
)
def test_the_platforms_exports(tmp_path, text, student):
    (tmp_path / "r.csv").write_text(text)
    assert read(tmp_path / "r.csv") == [student]


@pytest.mark.parametrize(
    "group",
    [
        *("Default group", "Standard-Gruppe", "Groupe par défaut", "Gruppo di default"),
        "Not a member of any group, so unable to make submissions.",
        "Member of more than one group, so unable to make submissions.",
    ],
)
def test_what_moodle_writes_for_no_group_is_no_team(tmp_path, group):
    rows = f'Participant 1,Al,"{group}"\nParticipant 2,Bo,"{group}"\nParticipant 3,Cy,Group 1\n'
    (tmp_path / "r.csv").write_text(f"Identifier,Full name,Group\n{rows}", encoding="utf-8")
    assert [team for *_, team in read(tmp_path / "r.csv")] == [None, None, "Group 1"]


def test_it_says_which_columns_it_used_and_flags_name_the_others(tmp_path):
    text = "Nome,Cognome,Matricola,Indirizzo email,Gruppi\nLi,Olivier,007,l@x.org,Rosso\n"
    (tmp_path / "r.csv").write_text(text)
    said = referee("roster", "import", "r.csv", cwd=tmp_path).stderr
    assert "Columns used: 'Indirizzo email' as email." in said
    assert "Not used: 'Nome', 'Cognome', 'Matricola', 'Gruppi'." in said

    flags = ["--name-column=nome", "--name-column=Cognome", "--id-column=Matricola"]
    (row,) = referee_json("roster", "import", "r.csv", *flags, "--team-column=Gruppi", cwd=tmp_path)

    assert (row["name"], row["id"], row["team"], row["token"]) == (
        "Li Olivier",
        "007",
        "Rosso",
        None,
    )
    wrong = referee("roster", "import", "r.csv", "--id-column=Matricula", cwd=tmp_path, status=2)
    assert "line 1: --id-column: no 'Matricula'. Did you mean 'Matricola'?" in wrong.stderr


def test_flags_find_a_header_that_has_no_known_heading(tmp_path):
    (tmp_path / "r.csv").write_text("Turma B\nNome;Sobrenome\nLi;Olivier\n")
    assert read(tmp_path / "r.csv", name=["Nome", "Sobrenome"]) == [("Li Olivier", (), None, None)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Jane Doe,1\n", "no header"),
        ("name\n", "0 students"),
        ("name\nJane Doe\njane doe\n", "lines 2 and 3: .*Add a column of ids"),
        ("name,id\nJane,1\nAl,01\n", "lines 2 and 3: both have the id"),
        ("name,id\nDoe, Jane,1\n", "line 2: .*more cells"),
        ("name,email,team\nDoe, Jane,j@x.org\n", "line 2: 'Jane' is not an e-mail"),
        ("name,id\nJane,1.23E+11\n", "rounded"),
        ("name,team,Team\nJane,a,b\n", "two columns"),
        ("name\nJane\x1b[2J\n", "control character"),
        ("\xd0\xcf\0\0", "not a CSV or xlsx"),
        ("PK\x03\x04junk", "damaged"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, text, words):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read(tmp_path / "r.csv")


def test_aliases_are_all_different_and_hold_no_part_of_a_name():
    names = new_aliases({"bold-yak"}, ["Sunny Heron", "Ben Oce-Lot"])
    drawn = [next(names) for _ in range(3000)]
    assert len(set(drawn)) == 3000 and "bold-yak" not in drawn
    assert not [name for name in drawn if any(w in name for w in ("sunny", "heron", "ocelot"))]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        yield store


def test_importing_again_keeps_owners_aliases_and_tokens(store):
    first = enrolled(store, "name,id,team\nAl Li,1,\nAl Li,2,\nBo,3,Red\nCy,4,red\nDi,5,\n")
    assert [one.student.owner for one in first] == ["1", "2", "Red", "Red", "5"]
    assert len({one.student.alias for one in first}) == 4

    again = enrolled(store, "name,id,team\nAl Li,02,\nAl Lee,1,\nBo,3,Blue\nCy,4,Blue\nEd,6,\n")

    assert [one.token is None for one in again] == [True] * 4 + [False]
    before = [first[i].student for i in (1, 0, 2, 3)]
    assert [(one.student.owner, one.student.alias) for one in again[:4]] == [
        (one.owner, one.alias) for one in before
    ]
    assert [owner_of(store, one.token) for one in first] == ["1", "2", "Red", "Red", "5"]
    assert len(roster.list_students(store)) == 6
    with pytest.raises(InputError, match="line 2: 'Bo Bo' could be any of 2"):
        enrolled(store, "name,id\nBo Bo,7\nBo Bo,8\n")
        enrolled(store, "name\nBo Bo\n")


def test_one_who_joins_a_team_or_leaves_the_class_holds_no_second_place(store, tmp_path):
    al, bo, cy = enrolled(store, "name,team\nAl,\nBo,Red\nCy,\n")
    digest = take_snapshot(player(tmp_path / "bot")).digest
    for one in (al, bo, cy):
        bots.add_bot(store, one.student.alias, digest, one.student.owner)

    enrolled(store, "name,team\nAl,Red\nBo,Red\n", replace=True)

    assert [bot.owner for bot in bots.current_bots(store)] == ["Red"]
    assert [owner_of(store, one.token) for one in (al, bo, cy)] == ["Red", "Red", None]


def test_what_an_owner_sent_before_the_roster_goes_on_under_the_alias(store, tmp_path):
    roster.add_token(store, "jd")
    digest = take_snapshot(player(tmp_path / "bot")).digest
    submissions.accept(store, submissions.add_submission(store, "jd", "janes", digest, 1), 0)

    ((student, token),) = enrolled(store, "name,login\nJane Doe,jd\n")

    assert token is None
    assert [(bot.name, bot.digest) for bot in bots.current_bots(store)] == [(student.alias, digest)]


def test_the_commands_print_tokens_revoke_one_and_extend_a_team(tmp_path):
    (tmp_path / "r.csv").write_text("name,id,team\n=Zoë,1,Red\nBo,2,Red\n", encoding="utf-8")
    printed = referee("roster", "import", "r.csv", "--excel", cwd=tmp_path).stdout
    assert printed.startswith("\ufeffname,")
    zoe, bo = csv.DictReader(io.StringIO(printed[1:]))
    assert (zoe["name"], zoe["alias"]) == ("'=Zoë", bo["alias"])

    assert referee_json("token", "revoke", "bo", cwd=tmp_path) == {"owner": "Red", "revoked": 1}
    referee("roster", "extend", "2", "2131-03-08T17:00+01:00", cwd=tmp_path)

    listed = referee_json("roster", "list", cwd=tmp_path)
    assert [(row["status"], row["deadline"]) for row in listed] == [
        ("missing", "2131-03-08T16:00:00Z")
    ] * 2
    with Store(tmp_path / "referee.db") as store:
        assert [owner_of(store, row["token"]) for row in (zoe, bo)] == ["Red", None]
        assert roster.revoke_tokens(store, "Red", token_id=2) == 0
        assert roster.revoke_tokens(store, "Red", token_id=1) == 1


def test_new_tokens_are_kept_in_a_private_file_that_no_later_import_overwrites(tmp_path):
    def imported(students):
        (tmp_path / "students.csv").write_text(f"name,id\n{students}")
        return referee("roster", "import", "students.csv", cwd=tmp_path)

    first, again, more = imported("Al Li,8"), imported("Al Li,8"), imported("Al Li,8\nBo Ek,9")

    one, two = sorted(tmp_path.glob("tokens-*.csv"))
    assert one.name in first.stderr and "tokens-" not in again.stderr and two.name in more.stderr
    assert "tic_" in first.stdout and one.read_text() == first.stdout
    assert two.read_text().splitlines() == more.stdout.splitlines()[::2]
    assert {stat.S_IMODE(file.stat().st_mode) for file in (one, two)} == {0o600}


def test_a_revoked_token_stays_revoked_but_one_who_comes_back_gets_another(tmp_path):
    everyone = "name,team\nAl,\nBo,Red\nCy,Red\nDi,\n"
    with Store(tmp_path / "referee.db", create=True) as store:
        enrolled(store, everyone)
        for name in ("Al", "Bo"):
            referee("token", "revoke", name, cwd=tmp_path)
        assert [one.token for one in enrolled(store, everyone)] == [None] * 4
        enrolled(store, "name,team\nCy,Red\n", replace=True)
        assert [one.student.name for one in enrolled(store, everyone) if one.token] == ["Di"]


@pytest.mark.parametrize("meanwhile", ["Cy,3,\n", "Al,1,Blue\nCy,3,Blue\nDi,4,Blue\n"])
def test_one_who_comes_back_is_the_owner_that_they_were(store, tmp_path, meanwhile):
    whole = "name,id,team\nAl,1,\nBo,2,Red\nCy,3,\nDi,4,\nEd,5,\n"
    first = [one.student for one in enrolled(store, whole)]
    digest = take_snapshot(player(tmp_path / "bot")).digest
    for one in first:
        sent = submissions.add_submission(store, one.owner, one.alias, digest, 1)
        submissions.accept(store, sent, 0)
    rulings.add_ruling(store, rulings.Subject(owner="4"), "copied")
    bots.set_retired(store, first[4].alias, True)

    enrolled(store, f"name,id,team\n{meanwhile}", replace=True)
    again = enrolled(store, whole, replace=True)

    assert [one.student for one in again] == first
    assert owner_of(store, again[1].token) == "Red"
    statuses = [entry.status for _, entry in student_entries(store, read_deadlines(store))]
    assert statuses == ["on time", "on time", "on time", "rejected", "rejected"]


def test_one_who_comes_back_finds_their_team_under_its_new_name(store):
    enrolled(store, "name,team\nAl,Red\nBo,Red\n")
    enrolled(store, "name,team\nAl,Blue\n", replace=True)
    ((bo, _),) = enrolled(store, "name\nBo\n")
    assert (bo.owner, bo.team) == ("Red", "Blue")
