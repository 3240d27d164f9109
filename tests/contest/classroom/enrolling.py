from referee.contest.classroom.downloads import open_download
from referee.contest.classroom.enrolment import enrol
from referee.contest.classroom.hand_ins import HandInImport, deliver
from referee.contest.classroom.matching import RosterIndex
from referee.contest.classroom.roster_file import read_roster
from referee.results.store import roster
from referee.tournament.read_config import read_config


def enrolled(store, text, replace=False, **named):
    (path := store.path.with_name("students.csv")).write_text(text, encoding="utf-8")
    return enrol(store, read_roster(path, named, lambda _: None), replace, lambda _: None)


def owner_of(store, token):
    return roster.token_owner(store, roster.hashed(token))


def import_of(store, source, at=None, settled=None, zone=None, dry_run=False):
    config, settled = read_config(None, {}, store.path), settled or {}
    with open_download(source, RosterIndex(roster.list_students(store)).fit, zone) as download:
        found = deliver(store, download, config, at, settled)
        if dry_run:
            return [one.result for one in found]
        return list(HandInImport(store, config, at, any_game=True).run(source, found, settled))
