"""The files that `referee export` writes."""

from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import chain
from pathlib import Path
from typing import IO

from referee.cli.output import note, print_csv
from referee.cli.rules import rules_to_read
from referee.errors import InputError
from referee.files import written_whole
from referee.match.verify import Replay
from referee.store import Store
from referee.store.gradings import publishable
from referee.store.matches import (
    list_matches,
    match_numbers,
    outside_logs,
    replay_text,
    replay_texts,
)
from referee.store.tournaments import Tournament, list_entrants
from referee.workshop.training_data import decision_lines

NUMBERS_FILE = "numbers.csv"
TURNS_FILE = "turns.jsonl"


def write_replays(store: Store, only: Tournament | None, folder: Path) -> int:
    """Returns how many."""
    written = 0
    for tournament in publishable(store, only):
        for name, content in _replays(store, tournament):
            with written_whole(folder / name) as partial:
                partial.write_bytes(content)
            written += 1
    return written


def _replays(store: Store, tournament: Tournament) -> Iterator[tuple[str, bytes]]:
    if tournament.setting.rules.is_outside:
        return ((f"{match}.log", log) for match, log in outside_logs(store, tournament))
    return ((f"{match}.jsonl", text.encode()) for match, text in replay_texts(store, tournament))


def write_turns(store: Store, only: Tournament | None, bot: str | None, out: IO[bytes]) -> int:
    """A match at a time. Returns how many lines."""
    written = 0
    for tournament in publishable(store, only):
        if tournament.setting.rules.is_outside:
            why = f"{tournament.name} had an outside referee, so its turns are not recorded."
            if only:
                raise InputError(f"{why} Without --turns you get that referee's logs.")
            note(why)
            continue
        entrants = list_entrants(store, tournament)
        labels = {one.label for one in entrants if bot in (None, one.name, one.label)}
        for match in list_matches(store, tournament, bot=bot):
            seats = [seat for seat, label in enumerate(match.bots) if label in labels]
            text, source = replay_text(store, match.id), f"match {match.id}"
            with rules_to_read(text, source, store.path) as rules:
                for line in decision_lines(match, Replay(text, source, rules), seats):
                    out.write(line)
                    written += 1
    return written


def write_numbers(store: Store, only: Tournament | None, folder: Path) -> bool:
    """Returns whether there were any."""
    rows = map(dict, match_numbers(store, only))
    if (first := next(rows, None)) is None:
        return False
    with (
        written_whole(folder / NUMBERS_FILE) as partial,
        partial.open("w", encoding="utf-8", newline="") as out,
        redirect_stdout(out),
    ):
        print_csv(list(first), chain([first], rows))
    return True
