from referee.contest.classroom.enrolment import enrol
from referee.contest.classroom.roster_file import read_roster


def enrolled(store, text, replace=False):
    (path := store.path.with_name("students.csv")).write_text(text, encoding="utf-8")
    return enrol(store, read_roster(path, None, lambda _: None), replace, lambda _: None)
