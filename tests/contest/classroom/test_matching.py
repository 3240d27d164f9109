"""Over random classes and downloads: no hand-in goes to a wrong owner, and none vanishes.

Each shape is written here from its platform's rules, with none of the importer's code.
"""

import csv
import io
import json
import random
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import pytest

from referee.contest.checks import CheckPool, SubmissionCheck
from referee.results.store import Store
from referee.results.store.submissions import read_deadlines, student_entries
from tests.bots.making import zip_of
from tests.contest.classroom.enrolling import enrolled, import_of

CLASSES = 40
FIRST = ["Ann", "Mary-Ann", "Mary Ann", "Zoë", "Zoe", "Li", "Lee", "Al", "José", "Bo"]
LAST = ["Lee", "Lee-Smith", "Smith", "Li", "Olivier", "de la Cruz", "Cruz", "O'Neil", "Müller"]
TEAMS = ["Red", "Red-1", "Team 1", "Team-12", "team", "team_7", "deep_blue", "Équipe 2", "7", "O"]
NUMBERS = [1, 2, 7, 11, 12, 13, 112, 113, 441, 1213, 4411, 4412, 44110, 44112, 90001, 90002]
LOGINS = [
    "ann",
    "ann-lee",
    "ann_lee",
    "lee",
    "lee-1",
    "al",
    "al-li",
    "li",
    "li2",
    "jd",
    "jd-x",
    "x-jd",
    "zoe",
    "bo",
    "bo-7",
    "cruz",
]


class Person(NamedTuple):
    first: str
    last: str
    number: int  # the university's
    user: int  # the platform's, from the same few numbers
    login: str
    team: str
    is_enrolled: bool

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def email(self):
        return f"{self.login}@x.org"


def letters(person):
    return sorted(re.sub(r"[^a-z]", "", unicodedata.normalize("NFKD", person.name).lower()))


def people(lots):
    """Two are not on the roster. Nothing could tell such a one from a namesake on it."""
    size, teams = lots.randint(4, 12), lots.sample(TEAMS, 3) + [""] * lots.choice([0, 3, 30])
    columns = (lots.sample(pool, size) for pool in (NUMBERS, NUMBERS, LOGINS))
    drawn = [
        Person(lots.choice(FIRST), lots.choice(LAST), *ids, lots.choice(teams), place > 1)
        for place, ids in enumerate(zip(*columns, strict=True))
    ]
    known = [one for one in drawn if one.is_enrolled]
    strangers = (one for one in drawn[:2] if letters(one) not in map(letters, known))
    return known + [one._replace(team="") for one in strangers]


def canvas(one, mark, lots):
    name = one.team if one.team and lots.random() < 0.7 else f"{one.last}, {one.first}"
    name = re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", name).lower())
    stem = f"{name}_{lots.choice(['', 'LATE_'])}{one.user}"
    first = lots.randrange(90_000, 90_010)
    return {f"{stem}_{first}_bot-1.py": mark, f"{stem}_{first + 1}_{lots.choice('12a')}_{mark}": ""}


def moodle(one, mark, lots):
    prefix = f"{one.name}_{one.user}"
    if one.team:
        group = one.team.replace("_", " ")
        prefix = lots.choice([f"{group}_{lots.choice(NUMBERS)}", f"{group}-{prefix}"])
    stem = f"{prefix}_assignsubmission_file{lots.choice(['/', '_/', '_'])}"
    return {f"{stem}bot.py": mark, stem + mark: ""}


def gradescope(one, mark, lots):
    person = {":name": one.name, ":sid": lots.choice(["", str(one.number)]), ":email": one.email}
    facts = {":submitters": [person], ":created_at": "2021-03-01 09:00:00 Z"}
    folder = f"submission_{one.user}"
    return {f"{folder}/bot.py": mark, f"{folder}/{mark}": "", folder: facts}


def blackboard(one, mark, lots):
    stem = f"Week 1_bots_{one.login}_attempt_2021-03-0{lots.randint(1, 9)}-09-00-00"
    return {f"{stem}_bot.py": mark, f"{stem}_{mark}": "", f"{stem}.txt": f"Name: {one.name}"}


def github(one, mark, lots):
    folder = "week-1-" + re.sub(r"\W+", "-", one.team.lower() or one.login)
    return {f"{folder}/bot.py": mark, f"{folder}/{mark}": "", f"{folder}/.git/HEAD": ""}


ROSTERS = {
    canvas: {"Student": "{0.last}, {0.first}", "ID": "{0.user}", "SIS User ID": "{0.number}"},
    moodle: {"Full name": "{0.name}", "Identifier": "Participant {0.user}", "ID": "{0.number}"},
    gradescope: {"Name": "{0.name}", "SID": "{0.number}", "Email": "{0.email}"},
    blackboard: {"Name": "{0.name}", "Username": "{0.login}", "Student ID": "{0.number}"},
    github: {"name": "{0.name}", "github_username": "{0.login}", "identifier": "{0.number}"},
}


def roster_of(shape, students, is_own):
    """One that is not the platform's own lacks the second column."""
    columns = list(ROSTERS[shape].items())
    columns = [*columns[:: 1 if is_own else 2], ("Team", "{0.team}")]
    rows = [[cell.format(one) for _, cell in columns] for one in students]
    csv.writer(text := io.StringIO()).writerows([[heading for heading, _ in columns], *rows])
    return text.getvalue()


def download_of(shape, senders, lots):
    """Each hand-in has a file whose name says who really sent it."""
    files = {}
    for mark, one in senders.items():
        files |= shape(one, mark, lots)
    if facts := {name: files.pop(name) for name in list(files) if isinstance(files[name], dict)}:
        files["submission_metadata.yml"] = json.dumps(facts)
    form = lots.choice(["NFC", "NFD"])
    return {unicodedata.normalize(form, name): text for name, text in files.items()}


@pytest.mark.parametrize("shape", ROSTERS)
def test_no_hand_in_goes_to_a_wrong_owner_and_none_vanishes(shape, tmp_path, monkeypatch):
    monkeypatch.setattr(CheckPool, "_check", lambda *_: SubmissionCheck())
    tally = Counter()
    for seed in range(CLASSES):
        lots = random.Random(f"{shape.__name__} {seed}")
        everyone = people(lots)
        students = [one for one in everyone if one.is_enrolled]
        handing = [one for one in everyone if lots.random() < 0.8] or students
        once = {one.team or one.login: one for one in handing}.values()
        senders = {f"from{number}.txt": one for number, one in enumerate(once)}
        source = zip_of(tmp_path / f"{seed}.zip", download_of(shape, senders, lots))
        with Store(tmp_path / f"{seed}.db", create=True) as store:
            found = enrolled(store, roster_of(shape, students, is_own := seed % 4 > 0))
            owner_of = {one: got.student.owner for one, got in zip(students, found, strict=True)}
            results = import_of(store, source)
            entries = {
                one.owner: entry for one, entry in student_entries(store, read_deadlines(store))
            }

        assert len(results) == len(senders), seed
        for result in results:
            if result.owner:
                (mark,) = re.findall(r"from\d+\.txt", " ".join(result.files))
                assert result.owner == owner_of.get(senders[mark]), (seed, result, everyone)
            assert (result.status == "accepted") == (result.candidates is None), (seed, result)
        for one in set(senders.values()) & set(students):
            entry = entries[owner_of[one]]
            assert entry.remark != "nothing was handed in", (seed, one)
            tally[bool(entry.bot)] += is_own
    # To ask about every hand-in would be as safe, and of no use.
    assert tally[True] > 9 * tally[False]
