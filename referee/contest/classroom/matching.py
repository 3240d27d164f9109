"""Whom a hand-in is from: which of the roster's ids, addresses, names and teams it mentions."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from referee.results.store.roster import Student

_PARTICIPANT = re.compile(r"\D{8,}(\d+)")  # an id in Moodle's worksheet, in any language
_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 30
_SHORT = 3  # amid other words, such a mention is more likely a version or a week than a student


class Sender(NamedTuple):
    """What a download says of one who handed in."""

    name: str  # a person's or a group's
    id: str = ""
    email: str = ""
    participant: str = ""  # Moodle's number, which is a student's or a group's
    # How many of its first words may name an assignment or a group. None: any word may be noise.
    lead: int | None = 0
    calls_by: Literal["name", "login", "either"] = "name"  # what `name` has of a person


class Match(NamedTuple):
    owners: list[str]  # several if they worked together; or if it is not certain, the candidates
    is_certain: bool


class _Mention(NamedTuple):
    words: range
    text: str
    students: set[Student]


class RosterIndex:
    """An id or an address must be spelled exactly. A name or a group may be spelled in any way."""

    def __init__(self, students: Sequence[Student]) -> None:
        self._ids: dict[str, set[Student]] = defaultdict(set)
        self._names: dict[str, set[Student]] = defaultdict(set)
        self._groups: dict[str, dict[str, set[Student]]] = defaultdict(dict)  # by key, then name
        for one in students:
            address = one.email or ""
            numbers = (f"#{found[1]}" for found in map(_PARTICIPANT.fullmatch, one.ids) if found)
            for known in filter(None, (*one.ids, address, address.partition("@")[0], *numbers)):
                self._ids[id_key(known)].add(one)
            for key in {*name_keys(one.name), key_of(one.alias)}:
                self._names[key].add(one)
            for group in filter(None, (one.team, *one.groups)):
                self._groups[key_of(group)].setdefault(group.casefold(), set()).add(one)

    def fit(self, sender: Sender) -> int:
        """How well the roster knows them: 2 for the name, and 1 for the id if that agrees."""
        named, numbered = self._meant(sender.name), self._with_id(sender.id)
        return 2 + bool(named & numbered) if named else bool(numbered)

    def match(self, hand_ins: Sequence[Sequence[Sender]]) -> list[Match]:
        """For the senders of each hand-in of one download."""
        places = self._places_of_ids([sender for senders in hand_ins for sender in senders])
        found = [[self._match(sender, places) for sender in senders] for senders in hand_ins]
        return [
            Match(
                sorted({owner for one in each for owner in one.owners}),
                bool(each) and all(one.is_certain for one in each),
            )
            for each in found
        ]

    def _places_of_ids(self, senders: Sequence[Sender]) -> set[int]:
        """Which of a student's ids most of the download shows to be the platform's.

        A roster's student numbers can overlap the numbers that a platform gives to other people.
        """
        numbered = [sender for sender in senders if sender.id]
        shown = [_places(one.id, named) for one in numbered if (named := self._meant(one.name))]
        if not shown and len(numbered) > 1:  # then by the numbers alone
            shown = [_places(one.id, self._with_id(one.id)) for one in numbered]
        votes = Counter(place for places in shown for place in places)
        return {place for place in votes if 2 * votes[place] > len(shown)}

    def _match(self, sender: Sender, places: set[int]) -> Match:
        explaining = self._explanation(sender)
        named = [one.students for one in explaining]
        by_id, by_email = self._with_id(sender.id), self._with_id(sender.email)
        groups = self._groups.get(key_of(explaining[0].text), {}) if len(named) == 1 else {}
        if sender.participant and not groups:
            by_id = self._with_id(f"#{sender.participant}")
            # Under blind marking, the name is only "Participant".
            blind = key_of(sender.name + sender.participant)
            named = [by_id] if any(blind in map(key_of, one.ids) for one in by_id) else named
        clues = [_owners(one) for one in (*named, by_id, by_email) if one]
        agreed = set.intersection(*clues) if clues else set()
        if agreed and groups and list(groups.values()) == named:
            return Match(sorted(clues[0]), True)
        mentioned = [_owners(one.students) for one in self._mentions(sender.name, "either")]
        is_platforms = bool(places & _places(sender.id, by_id))
        if by_email:
            is_certain = True
        elif named and by_id:  # only the platform's own number tells namesakes apart
            is_certain = is_platforms or not sender.id or len(clues[0]) == 1
        elif named:  # unless another address shows a namesake who is not on the roster
            is_certain = not (sender.email and all(one.email for one in named[0]))
        else:
            # A number alone will do if no name speaks against it. No person's has a digit or _.
            has_no_name = not sender.name or all(s.name in (s.email, *s.ids) for s in by_id)
            is_a_group = re.search(r"[\d_]", sender.name) and is_platforms
            is_theirs = sender.id and (has_no_name or is_a_group)
            is_certain = bool(is_theirs) and all(agreed <= owners for owners in mentioned)
        if is_certain and len(agreed) == 1:
            return Match(sorted(agreed), True)
        return Match(sorted(agreed if named and agreed else set().union(*clues, *mentioned)), False)

    def _explanation(self, sender: Sender) -> list[_Mention]:
        """The mentions that say who it is. Ann Lee does not explain Mary-Ann Lee."""
        found, size = self._mentions(sender.name, sender.calls_by), len(words_of(sender.name))
        if [word for one in found for word in one.words] == list(range(size)):
            return found
        if sender.lead is None:
            return [one for one in found if len(one.text) > _SHORT]
        return [one for one in found if one.words.start <= sender.lead and one.words.stop == size]

    def _mentions(self, text: str, calls_by: str) -> list[_Mention]:
        """The runs of words that the roster knows, but for those inside a longer one."""
        text = unicodedata.normalize("NFC", text[:500])
        words, found = list(_WORD.finditer(text))[:_MOST_WORDS], list[_Mention]()
        for start, first in enumerate(words):
            for stop in range(len(words), max(start, found[-1].words.stop if found else 0), -1):
                run = text[first.start() : words[stop - 1].end()]
                if students := self._meant(run, calls_by):
                    found.append(_Mention(range(start, stop), run, students))
                    break
        return found

    def _meant(self, text: str, calls_by: str = "name") -> set[Student]:
        key = key_of(text) or "?"
        by_name = self._names.get(key, ()) if calls_by != "login" else ()
        by_id = self._with_id(text) if calls_by != "name" else ()
        return set(by_name).union(by_id, *self._groups.get(key, {}).values())

    def _with_id(self, text: str) -> set[Student]:
        return self._ids.get(id_key(text), set()) if text else set()


def _owners(students: Iterable[Student]) -> set[str]:
    return {one.owner for one in students}


def _places(id_: str, students: Iterable[Student]) -> set[int]:
    return {n for one in students for n, own in enumerate(one.ids) if id_key(own) == id_key(id_)}


def plain(text: str) -> str:
    """Its letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:500]).casefold()))


def id_key(text: str) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    return text.casefold().lstrip("0")


def words_of(text: str) -> list[str]:
    return list(map(plain, _WORD.findall(unicodedata.normalize("NFC", text[:500]))))


def key_of(text: str) -> str:
    """The same however a system spells it. Canvas runs words together, but 1 and 2 are not 12."""
    return re.sub(r"(?<!\d) | (?!\d)|(?<!\d)0+(?=\d)", "", " ".join(words_of(text)))


def name_keys(name: str) -> set[str]:
    """The ways to write a name, with the family name first or last."""
    words = re.split(r"[\s,]+", unicodedata.normalize("NFC", name))
    turns = [" ".join(words[start:] + words[:start]) for start in range(len(words))]
    # Canvas may leave out a letter that has an accent.
    spellings = (*turns, *(turn.encode("ascii", "ignore").decode() for turn in turns))
    return set(map(key_of, spellings)) - {""}
