"""The files that `referee export` writes."""

from itertools import chain
from pathlib import Path
from typing import IO

from referee.cli.authoring.training_data import decision_lines
from referee.cli.flags import Flags
from referee.cli.output import note, print_csv
from referee.cli.rules import rules_to_read
from referee.errors import InputError
from referee.files import written_whole
from referee.games import GAMES
from referee.match.verify import Replay
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure
from referee.results.store.matches import list_matches, match_ids, match_numbers, outside_log
from referee.results.store.tournaments import Tournament, list_entrants
from referee.text import counted

NUMBERS_FILE = "numbers.csv"
TURNS_FILE = "turns.jsonl"


class Export:
    """Of one tournament or all, as far as they may be published."""

    def __init__(self, store: Store, only: Tournament | None, disclosure: Disclosure) -> None:
        self._store, self._only, self._disclosure = store, only, disclosure
        self._tournaments = disclosure.tournaments(only)
        self._matches: dict[int, Tournament] = {}  # by id
        for tournament in self._tournaments:
            played = match_ids(store, tournament)
            shown = list(filter(disclosure.permit(tournament).shows_deal, played))
            self._matches |= dict.fromkeys(shown, tournament)
            if held := len(played) - len(shown):
                note(
                    f"Holding back {counted(held, 'match', 'matches')} of {tournament.name}: bots "
                    "still have those deals to play. For a copy of your own, add --secrets."
                )

    def write_replays(self, folder: Path) -> int:
        """Returns how many."""
        written = 0
        for match, tournament in self._matches.items():
            if tournament.setting.rules.is_outside:
                name, content = f"{match}.log", outside_log(self._store, match)
            else:
                name, content = f"{match}.jsonl", self._disclosure.replay(match).encode()
            if content:
                with written_whole(folder / name) as partial:
                    partial.write_bytes(content)
                written += 1
        return written

    def write_turns(self, bot: str | None, out: IO[bytes], flags: Flags) -> int:
        """A match at a time. Returns how many lines."""
        store, written = self._store, 0
        for tournament in self._tournaments:
            if tournament.setting.rules.is_outside:
                why = f"{tournament.name} had an outside referee, so its turns are not recorded."
                if self._only:
                    raise InputError(f"{why} Without --turns you get that referee's logs.")
                note(why)
                continue
            entrants = list_entrants(store, tournament)
            labels = {one.label for one in entrants if bot in (None, one.name, one.label)}
            for match in list_matches(store, tournament, bot=bot):
                if match.id not in self._matches:
                    continue
                seats = [seat for seat, label in enumerate(match.bots) if label in labels]
                text, source = self._disclosure.replay(match.id), f"match {match.id}"
                with rules_to_read(text, source, store.path, None, flags) as rules:
                    for line in decision_lines(match, Replay(text, source, GAMES, rules), seats):
                        out.write(line)
                        written += 1
        return written

    def write_numbers(self, folder: Path) -> bool:
        """Returns whether there were any."""
        stored = chain.from_iterable(match_numbers(self._store, one) for one in self._tournaments)
        rows = (dict(row) for row in stored if row["match_id"] in self._matches)
        if (first := next(rows, None)) is None:
            return False
        with (
            written_whole(folder / NUMBERS_FILE) as partial,
            partial.open("w", encoding="utf-8", newline="") as out,
        ):
            print_csv(list(first), chain([first], rows), file=out)
        return True
