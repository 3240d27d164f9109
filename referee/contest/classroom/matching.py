"""Finding the student on the roster whom a hand-in is from, however systems spell the name."""

import contextlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from referee.contest.classroom.downloads import HandIn, Submitter, hand_in_labelled
from referee.errors import InputError
from referee.results.store.roster import Student


class RosterIndex:
    def __init__(self, students: Sequence[Student]) -> None:
        self._by_id: dict[str, set[Student]] = defaultdict(set)
        self._by_name: dict[str, set[Student]] = defaultdict(set)
        for one in students:
            for known in filter(None, (*one.ids, one.email)):
                self._by_id[id_key(known)].add(one)
            for key in name_keys(one.name) | {plain(one.team or "")} - {""}:
                self._by_name[key].add(one)
        self._by_file_name: dict[str, set[Student]] = defaultdict(set)
        for one in students:
            for known in (one.owner, one.alias, (one.email or "").partition("@")[0]):
                self._by_file_name[plain(known)].add(one)

    def find(self, hand_in: HandIn) -> Student:
        """For a team, any of its students."""
        found: set[Student] = set()
        for submitter in hand_in.submitters:
            found |= self._of_submitter(submitter, hand_in.platform)
        if not hand_in.platform:
            found = self._of_file_name(hand_in.label)
        who = " and ".join(one.name for one in hand_in.submitters) or hand_in.label
        if not found:
            fix = "Add them" if hand_in.platform else "Name it after a student's id, or add them"
            raise InputError(f"{who} is not on the roster. {fix} with `referee roster import`.")
        if len(owners := sorted({one.owner for one in found})) > 1:
            fix = "Put it in a folder of hand-ins under the id of the one who sent it."
            if len(hand_in.submitters) > 1:
                fix = "If they worked together, give them one team on the roster."
            raise InputError(f"{who} fits several on the roster: {', '.join(owners[:10])}. {fix}")
        return min(found, key=lambda one: one.id)

    def owner_once_called(self, name: str, download: str | None) -> str | None:
        """Of a bot that came when there was no roster, and whose owner was given this name."""
        with contextlib.suppress(InputError):
            return self.find(hand_in_labelled(name, download)).owner
        return None

    def _of_submitter(self, submitter: Submitter, platform: str | None) -> set[Student]:
        if by_email := self._ids([submitter.email]):
            return by_email
        names = [submitter.name]
        if platform == "moodle":  # it puts a group's name and a hyphen first
            names += submitter.name.split("-", 1)[1:]
        by_name = next(filter(None, map(self._names, names)), set[Student]())
        by_id = self._ids([submitter.id])
        if both := by_name & by_id:
            return both
        if platform == "moodle":  # its number belongs to the assignment, and may be anyone's id
            return self._ids([f"Participant {submitter.id}"]) or by_name
        return by_name | by_id

    def _of_file_name(self, label: str) -> set[Student]:
        words = re.split(r"[\s_,()-]+", label)
        whole = self._by_file_name.get(plain(label), set()) if plain(label) else set()
        by_name = self._names(label)
        # A short number is more likely to be a version or a week than an id.
        by_word = self._ids(word for word in words if len(word) > 3)
        return self._ids([label]) or by_name or whole or by_word

    def _ids(self, texts: Iterable[str]) -> set[Student]:
        return {one for text in texts if text for one in self._by_id.get(id_key(text), ())}

    def _names(self, name: str) -> set[Student]:
        return self._by_name.get(plain(name), set())


def plain(text: str) -> str:
    """Its letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:500]).casefold()))


def id_key(text: str) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    return text.casefold().lstrip("0")


def name_keys(name: str) -> set[str]:
    """The ways to write a name as one word, with the family name first or last."""
    words = re.split(r"[\s,]+", unicodedata.normalize("NFC", name))
    turns = ["".join(words[start:] + words[:start]) for start in range(len(words))]
    # Canvas may leave out a letter that has an accent.
    spellings = (*turns, *(turn.encode("ascii", "ignore").decode() for turn in turns))
    return set(map(plain, spellings)) - {""}
