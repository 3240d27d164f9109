"""`referee roster import`: bringing the stored roster level with a list of students."""

import re
import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, count, product
from typing import NamedTuple

from msgspec.structs import replace

from referee.contest.classroom.matching import RosterIndex, id_key, name_keys, plain
from referee.contest.classroom.platforms import senders_once_labelled
from referee.contest.classroom.roster_file import Listed, RosterFile
from referee.errors import InputError
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.roster import Student
from referee.text import counted

_ADJECTIVES = """agile airy arctic bold breezy bronze calm cheery clever cobalt cosmic crisp dapper
deft dusky eager fabled fleet frosty gentle gilded hardy hazy humble jaunty jolly keen lively lofty
lucid lunar mellow merry mighty nimble plucky polar proud quick quiet rapid rustic snowy solar spry
steady sunny tidy vivid witty zesty"""
_ANIMALS = """alpaca badger beaver bison camel caribou cheetah condor cougar coyote dingo dolphin
egret ferret gazelle gecko gibbon giraffe heron ibex iguana impala jackal jaguar koala lemur llama
lynx magpie marmot meerkat moose narwhal ocelot osprey otter panda pelican penguin puffin quokka
raccoon tapir toucan turtle walrus wombat yak zebra"""


class Enrolled(NamedTuple):
    student: Student
    token: str | None  # None if they have one already, or it was revoked


def enrol(
    store: Store, file: RosterFile, remove_others: bool, note: Callable[[str], None]
) -> list[Enrolled]:
    """All or nothing. Whoever is or was on the roster keeps their owner and alias."""
    with store.transaction():
        before = roster.list_students(store)
        team_names = {one.owner: one.team for one in before}  # which may have changed since
        former = [
            replace(one, team=team_names.get(one.owner, one.team))
            for one in roster.list_students(store, removed=True)
        ]
        pairs = list(zip(file.students, _recognise(file.students, before, former), strict=True))
        if not file.has_teams:
            pairs = [(new._replace(team=old.team if old else None), old) for new, old in pairs]
        listed = {old.id for _, old in pairs if old}
        others = [one for one in before if one.id not in listed]
        aliases, unclaimed = roster.aliases(store), roster.unclaimed_owners(store)
        real_names = [one.name for one in file.students] + [one.name for one in before + former]
        unused = unused_aliases(store, real_names)
        students = []
        kept = [] if remove_others else others
        owners = _owners(pairs, before, kept, aliases.keys() - unclaimed, roster.solo_owners(store))
        for (new, old), owner in zip(pairs, owners, strict=True):
            alias = aliases[owner] = aliases.get(owner) or next(unused)
            ids = tuple(dict.fromkeys([*new.ids, *(old.ids if old else ())]))
            email = new.email or (old.email if old else None)
            groups = (old.groups if old else ()) if new.groups is None else new.groups
            facts = new.name, ids, email, new.team, groups
            students.append(
                roster.save_student(store, Student(old.id if old else 0, owner, alias, *facts))
            )
        if others:
            _deal_with_unlisted(store, others, remove_others, note)
        _retire_the_deserted(store, before, note)
        _bring_back_bots(store, set(owners), note)
        _claim_earlier_bots(store, unclaimed, unused, note)
        return [Enrolled(student, _new_token(store, student, note)) for student in students]


def _claim_earlier_bots(
    store: Store,
    unclaimed: Mapping[str, str | None],
    unused: Iterator[str],
    note: Callable[[str], None],
) -> None:
    """Those that came before the roster. A hand-in that fits nobody still loses its name."""
    students = roster.list_students(store)
    enrolled = {one.owner for one in students}
    matches = RosterIndex(students).match(
        [senders_once_labelled(*one) for one in unclaimed.items()]
    )
    with_a_bot = {bot.owner for bot in bots.list_bots(store)}
    for (earlier, download), (owners, is_certain) in zip(unclaimed.items(), matches, strict=True):
        if earlier in enrolled or (is_certain and len(owners) == 1):
            owner = earlier if earlier in enrolled else owners[0]
            if owner != earlier:
                bots.change_owner(store, earlier, owner)
            alias = take_alias(store, owner, unused)
            if earlier in with_a_bot:
                note(f"The bot of {earlier} is now {alias}, in its past matches too.")
        elif earlier in with_a_bot:
            known_as = f", which plays as {take_alias(store, earlier, unused)}," if download else ""
            note(
                f"Warning: the bot of {earlier}{known_as} fits nobody on the roster, or several, "
                "so it gets no mark. If it is a student's, import its download again."
            )


def _new_token(store: Store, student: Student, note: Callable[[str], None]) -> str | None:
    state = roster.token_state(store, student.owner, student.id)
    if state == "revoked":
        note(f"The token of {student.name} stays revoked. `referee token add` makes another.")
    return None if state else roster.add_token(store, student.owner, student.id)


def _recognise(
    listed: Sequence[Listed], current: Sequence[Student], former: Sequence[Student]
) -> list[Student | None]:
    """Each one's stored self: by e-mail address, else by id, else by name."""
    found: list[Student | None] = [None] * len(listed)
    used: set[int] = set()
    for kind, index in product(("email", "id", "name"), (_by_key(current), _by_key(former))):
        for place, new in enumerate(listed):
            if found[place]:
                continue
            keys = (key for key in _keys(new) if key[0] == kind)
            fitting = {
                old.id: old
                for key in keys
                for old in index.get(key, ())
                if old.id not in used and _could_be(new, old, kind)
            }
            if len(fitting) > 1:
                raise InputError(
                    f"line {new.line}: {new.name!r} could be any of {len(fitting)} students on the "
                    "roster. Give the id or e-mail address that `referee roster list` shows."
                )
            if fitting:
                (found[place],) = fitting.values()
                used.update(fitting)
    return found


def _by_key(students: Sequence[Student]) -> dict[tuple[str, str], list[Student]]:
    index = defaultdict(list)
    for one in students:
        for key in _keys(one):
            index[key].append(one)
    return index


def _keys(student: Listed | Student) -> set[tuple[str, str]]:
    keys = {("id", id_key(one)) for one in student.ids}
    keys |= {("name", key) for key in name_keys(student.name)}
    return keys | ({("email", student.email.casefold())} if student.email else set())


def _could_be(new: Listed, old: Student, shared: str) -> bool:
    if shared == "id":  # one's student number can be another's number on the platform
        same_name = name_keys(new.name) & name_keys(old.name)
        return bool(same_name) or id_key(new.ids[0]) == id_key(old.ids[0])
    return shared == "email" or not ((new.ids and old.ids) or (new.email and old.email))


def _owners(
    pairs: Sequence[tuple[Listed, Student | None]],
    before: Sequence[Student],
    kept: Sequence[Student],
    known: Set[str],
    solo_owners: dict[int, str],
) -> list[str]:
    """A team that only changes its name stays the owner that it was, and so keeps its bot."""
    stored = [*(old for _, old in pairs if old), *before]  # a present team wins over a former one
    teams = {_team_key(old): old.owner for old in stored if old.team}
    goes_to: dict[str, set[str]] = defaultdict(set)
    staying: list[tuple[Listed | Student, Student | None]] = [(one, one) for one in kept]
    for then, old in (*pairs, *staying):
        if old and old.team:
            goes_to[old.owner].add(_team_key(then))
    for owner, (key, *more) in goes_to.items():
        if key and not more and key not in teams:
            teams = {known: one for known, one in teams.items() if one != owner} | {key: owner}
    taken = set(known)

    def fresh(wanted: str) -> str:
        wanted = "".join(filter(str.isprintable, wanted))
        names = chain([wanted], (f"{wanted[:90]} ({number})" for number in count(2)))
        taken.add(owner := roster.checked_owner(next(n for n in names if n not in taken)))
        return owner

    owners = []
    for new, old in pairs:
        if new.team:
            key = _team_key(new)
            teams[key] = teams.get(key) or fresh(new.team)
            owners.append(teams[key])
        elif old and old.id in solo_owners:
            owners.append(solo_owners[old.id])
        else:
            owners.append(fresh(new.ids[0] if new.ids else new.email or new.name))
    return owners


def _team_key(student: Listed | Student) -> str:
    return unicodedata.normalize("NFKC", student.team or "").casefold().removesuffix(".")


def _deal_with_unlisted(
    store: Store, others: Sequence[Student], remove: bool, note: Callable[[str], None]
) -> None:
    who = f"{counted(len(others), 'student')} whom the file does not list"
    names = "; ".join(one.name for one in others)
    if not remove:
        note(f"Keeping {who}: {names}. To remove them, add --replace.")
        return
    for one in others:
        roster.lapse_tokens(store, student_id=one.id)
        roster.remove_student(store, one)
    note(f"Removed {who}: {names}.")


def _retire_the_deserted(
    store: Store, before: Sequence[Student], note: Callable[[str], None]
) -> None:
    """So that a student who joins a team does not hold two places."""
    enrolled = {one.owner for one in roster.list_students(store)}
    for owner, alias in {one.owner: one.alias for one in before}.items():
        if owner not in enrolled:
            roster.lapse_tokens(store, owner=owner)
            if bots.find_bot(store, alias) and not bots.is_retired(store, alias):
                bots.set_retired(store, alias, True)
                roster.set_deserted(store, owner, True)
                note(f"Retired {alias}, since no student is left in {owner}.")


def _bring_back_bots(store: Store, owners: set[str], note: Callable[[str], None]) -> None:
    """Not one that the organiser had retired."""
    aliases = roster.aliases(store)
    for owner in sorted(owners & roster.deserted_owners(store)):
        bots.set_retired(store, aliases[owner], False)
        roster.set_deserted(store, owner, False)
        note(f"Brought back {aliases[owner]}, since {owner} is on the roster again.")


def unused_aliases(store: Store, real_names: Iterable[str]) -> Iterator[str]:
    return new_aliases(
        {name.casefold() for name, _ in submissions.claimed_names(store)}, real_names
    )


def take_alias(store: Store, owner: str, unused: Iterator[str]) -> str:
    """Make all that an owner has sent one bot, and leave no match under a name of their own."""
    with store.transaction():
        if not (alias := roster.alias_of(store, owner)):
            roster.add_unclaimed(store, owner, alias := next(unused))
        sent = reversed(submissions.list_submissions(store, owner))
        names = dict.fromkeys(one.name for one in sent if one.name not in ("", alias))
        for name in sorted(names, key=lambda name: bots.is_retired(store, name)):
            # Two bots that have played, perhaps each other, cannot become one in hindsight.
            new_name = next(unused) if bots.find_bot(store, alias) else alias
            bots.rename_bot(store, owner, name, new_name)
        if names:
            submissions.move_to_name(store, owner, alias)
        return alias


def new_aliases(taken: Collection[str], real_names: Iterable[str]) -> Iterator[str]:
    """Endless, and in an order that nobody can work out. None holds a part of a real name."""
    words = {plain(word) for name in real_names for word in re.split(r"[\W_]+", name)}
    parts = [word for word in words if len(word) > 2]
    adjectives, animals = (
        [word for word in text.split() if not any(part in word for part in parts)] or ["bot"]
        for text in (_ADJECTIVES, _ANIMALS)
    )
    pairs = list(map("-".join, product(adjectives, animals)))
    for turn in count(1):
        secrets.SystemRandom().shuffle(pairs)
        names = (pair if turn == 1 else f"{pair}-{turn}" for pair in pairs)
        yield from (name for name in names if name not in taken)
