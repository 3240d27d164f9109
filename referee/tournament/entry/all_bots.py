"""`--all-bots`: the field of a final."""

from collections.abc import Callable, Iterator, Sequence

from referee.bots.house import HOUSE_BOTS
from referee.errors import InputError
from referee.store import Store, roster
from referee.store.appeals import excluded_bot_ids
from referee.store.bots import StoredBot, current_bots
from referee.store.deadlines import Deadlines, read_deadlines
from referee.store.entries import list_entries
from referee.store.submissions import accepted_for, list_submissions
from referee.text import counted
from referee.tournament.entry.entrants import Candidate, playing, stored_candidate
from referee.tournament.settings.config import MAX_BOTS, TournamentConfig


def all_stored(
    store: Store, config: TournamentConfig, named: Sequence[Candidate], note: Callable[[str], None]
) -> list[Candidate]:
    """Each bot's version that counts, but for house bots and those `named` already.

    Where there are owners it is one bot for each, and none of the organiser's.
    """
    deadlines = read_deadlines(store, config.as_of or config.deadline)
    house = (*HOUSE_BOTS, *config.setting.rules.bots)
    stored = list(_counted(store, config.as_of, deadlines, house, note))
    when = f" as of {deadlines.general}" if deadlines.general else ""
    if not stored:
        raise InputError(
            f"--all-bots: {store.path} has no bots{when}, house bots and retired ones aside. "
            "`referee bot list` shows when each came."
        )
    entered = {(one.name, one.digest) for one in named if not one.params}
    found = []
    for bot in sorted(stored, key=lambda bot: bot.name):
        accepted = accepted_for(store, bot.id, config.game)
        candidate = playing(
            stored_candidate(store, bot, config.setting.rules, in_bulk=True),
            config.game,
            named=accepted,
        )
        if candidate.problem:
            note(f"Leaving out {candidate.reference}, which does not play {config.game}.")
        elif (bot.name, bot.digest) not in entered:
            found.append(candidate)
    if len(found) + len(named) > MAX_BOTS:
        raise InputError(f"--all-bots takes the entrants past the limit of {MAX_BOTS:,} bots.")
    note(f"Entering {counted(len(found), 'stored bot')}{when}.")
    if deadlines.has_open_extension():
        note("Warning: an extension is still open, so its owner may yet send another version.")
    return found


def _counted(
    store: Store,
    as_of: str | None,
    deadlines: Deadlines,
    house: Sequence[str],
    note: Callable[[str], None],
) -> Iterator[StoredBot]:
    """Says who is left out, and why."""
    students: dict[str, list[str]] = {}
    for student in roster.list_students(store):
        students.setdefault(student.owner, []).append(student.name)
    entries = list_entries(store, deadlines)
    # With no deadline, all that can be late is a platform's mark.
    fit = [one for one in entries if one.bot and (one.status == "on time" or not deadlines.general)]
    order = {(one.name, one.digest): n for n, one in enumerate(list_submissions(store))}
    fit.sort(key=lambda one: order.get((one.name, one.bot.digest if one.bot else ""), -1))
    chosen = {entry.owner: entry for entry in fit}
    outdated = {(entry.owner, entry.name) for entry in fit if entry is not chosen[entry.owner]}
    for entry in entries:
        people = "; ".join(students.get(entry.owner, [entry.owner]))
        who = entry.name if people == entry.name else f"{entry.name} ({people})"
        if entry.bot and entry is chosen.get(entry.owner):
            if entry.remark:
                note(f"Entering version {entry.bot.version} of {who}, but {entry.remark}.")
            yield entry.bot
        elif (entry.owner, entry.name) in outdated:
            note(f"Leaving out {who}: its owner sent {chosen[entry.owner].name} later.")
        else:
            note(f"Leaving out {who}: {entry.remark}.")
    contestants = {entry.owner for entry in entries}
    excluded = excluded_bot_ids(store)
    for bot in current_bots(store, as_of):
        if bot.owner in contestants or (bot.owner is None and bot.name in house):
            continue
        if bot.id in excluded:
            note(f"Leaving out {bot.name}: the organiser has excluded it.")
        elif contestants and bot.owner is None:
            note(f"Leaving out {bot.name}: it is no contestant's. To enter it, name it with --bot.")
        else:
            yield bot
