"""From what a user calls the bots to entrants: found, snapshotted, numbered and labelled."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from referee.arena.job import Entrant
from referee.bots.engines import engine_snapshot, is_engine_command
from referee.bots.house import HOUSE_BOTS, house_snapshot
from referee.bots.house.snapshots import house_bot_name, house_bot_snapshot, house_bots
from referee.bots.names import checked_name, is_address, name_of_address, quoted, split_params
from referee.bots.process.start import Origin, is_confined
from referee.bots.snapshot import (
    BOT_SUFFIXES,
    Snapshot,
    address_digest,
    manifest_member,
    manifest_of,
    snapshot_of,
    take_snapshot,
)
from referee.errors import InputError, suggest
from referee.games.registry import DEFAULT_GAME, GAMES
from referee.match import time_control
from referee.match.live import Failure
from referee.match.time_control import TimeControl
from referee.results.config import MAX_BOTS, TournamentConfig
from referee.results.store import Store, bots, roster, submissions
from referee.results.store.bots import StoredBot
from referee.results.store.rulings import excluded_bot_ids
from referee.results.store.tournaments import Tournament, list_entrants, stored_book
from referee.rules.spec import GameSpec
from referee.seeds import Seed
from referee.text import counted
from referee.tournament.game_choice import make_ready
from referee.tournament.series import Lineup

_NEVER_BOTS = ("__pycache__", "__MACOSX", "node_modules")
_NAME = "name"  # the parameter that names an engine or an address, which does not get it


class Candidate(msgspec.Struct, frozen=True):
    """A bot with its parameters. Its files are in the cache, if not yet in the database."""

    reference: str  # as the user would say it
    name: str
    digest: str
    params: dict[str, str] = {}
    stored: StoredBot | None = None  # if it was named as a stored version
    origin: Origin = Origin.BULK
    problem: str | None = None  # why it cannot play
    left_out: tuple[str, ...] = ()  # of its snapshot
    label: str | None = None  # if the user chose one

    def save(self, store: Store) -> StoredBot:
        """Files that were named by their path become the latest version of their bot."""
        in_bulk = self.origin is Origin.BULK
        return self.stored or bots.add_bot(store, self.name, self.digest, in_bulk=in_bulk)

    def entrant(self, number: int, game: GameSpec, sandbox: bool | None) -> Entrant:
        """`sandbox` is what the user asked for."""
        return Entrant(
            id=number,
            label=self.name,
            version=self.stored.version if self.stored else 0,
            digest=self.digest,
            params=self.params,
            sandboxed=is_confined(self.origin, sandbox),
            speaks_protocol=not game.is_outside,
            submitted=self.origin is Origin.SUBMITTED,
            remembers=self.origin is Origin.ADDRESS,
        )


class _BotPath(NamedTuple):
    path: Path
    in_bulk: bool


def find_candidates(
    store: Store,
    references: Sequence[str],
    folder: Path = Path(),
    *,
    game: GameSpec | None = None,
    keep_going: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> list[Candidate]:
    """A house bot's name comes first, then a path or glob from `folder`, then a stored name."""
    game = game or GAMES[DEFAULT_GAME].declaration()
    found: list[tuple[str, dict[str, str], _BotPath | None]] = []
    for reference in references:
        if not reference.strip() or "\0" in reference:
            raise InputError(f"'{quoted(reference)}' is not the name or path of a bot.")
        bot, params = split_params(reference, folder)
        if (tc := params.get(time_control.PARAMETER)) and not game.is_outside:
            try:
                params[time_control.PARAMETER] = str(TimeControl.parse(tc))
            except InputError as error:
                raise InputError(f"{quoted(bot)}: {error}") from None
        is_named = bot in (*HOUSE_BOTS, *game.bots) or is_engine_command(bot) or is_address(bot)
        paths = [] if is_named else list(_paths(store, bot, folder, note))
        found += [(str(one.path), params, one) for one in paths] or [(bot, params, None)]
        if len(found) > MAX_BOTS:
            raise InputError(
                f"{quoted(bot)} takes the entrants past the limit of {MAX_BOTS:,} bots."
            )

    @cache  # a bot that enters with many parameters has one snapshot
    def unchanged(bot: str, path: _BotPath | None) -> Candidate:
        return _at_path(store, path, game, keep_going) if path else _named(store, bot, folder, game)

    at_address = cache(partial(_at_address, store))

    def candidate(bot: str, params: dict[str, str], path: _BotPath | None) -> Candidate:
        options = {key: value for key, value in params.items() if key != _NAME}
        if is_address(bot):
            name = _chosen_name(bot, params, name_of_address(bot.strip()))
            return replace(at_address(bot.strip(), name), params=options)
        if is_engine_command(bot) and not path:
            snapshot, options = engine_snapshot(bot, options, folder)
        else:
            plain = unchanged(bot, path)
            manifest = manifest_of(plain.digest) if _NAME in params else None
            if not manifest or not (manifest.protocol or manifest.address):
                return replace(plain, params=params)
            if not path or plain.stored:  # which keeps the name that it is stored under
                return replace(plain, params=options, label=_chosen_name(bot, params, ""))
            snapshot = Snapshot(plain.name, plain.digest, manifest, 0, plain.left_out)
        snapshot = replace(snapshot, name=_chosen_name(bot, params, snapshot.name))
        in_bulk = bool(path and path.in_bulk)
        return replace(_of_snapshot(store, bot, snapshot, game, in_bulk), params=options)

    return [candidate(*one) for one in found]


def _chosen_name(bot: str, params: dict[str, str], usual: str) -> str:
    return checked_name(params[_NAME], quoted(bot)) if _NAME in params else usual


def _at_address(store: Store, address: str, name: str) -> Candidate:
    """The same address under the same name is the same version."""
    bots.require_name_free(store, name, None)
    for digest in (bot.digest for bot in bots.list_bots(store) if bot.name == name):
        bots.restore_archive(store, digest)
        if manifest_of(digest).address == address:
            break
    else:
        digest = address_digest(address)
    return Candidate(name, name, digest, origin=Origin.ADDRESS)


def _paths(store: Store, bot: str, folder: Path, note: Callable[[str], None]) -> Iterator[_BotPath]:
    # The second spelling is that of a file written on Windows.
    for spelling in dict.fromkeys([bot, bot.replace("\\", "/")]):
        pattern = os.path.expanduser(spelling)  # noqa: PTH111
        if os.path.lexists(folder / pattern):
            is_zip = pattern.lower().endswith(".zip") and not (folder / pattern).is_dir()
            yield _BotPath(folder / pattern, in_bulk=is_zip)
            return
        if bots.find_bot(store, bot):
            return
        for match in sorted(glob.glob(pattern, root_dir=folder)):  # noqa: PTH207
            if _could_be_a_bot(folder / match):
                yield _BotPath(folder / match, in_bulk=True)
            else:
                note(f"Leaving out {folder / match}, which is not a bot.")


def _could_be_a_bot(path: Path) -> bool:
    if path.is_dir():
        return path.name not in _NEVER_BOTS
    return path.suffix.lower() in BOT_SUFFIXES or os.access(path, os.X_OK)


def _at_path(store: Store, found: _BotPath, game: GameSpec, keep_going: bool) -> Candidate:
    path, in_bulk = found
    try:
        snapshot = take_snapshot(path)
    except InputError as error:
        if not keep_going:
            raise
        # It needs some version to stand last in the table under.
        empty = snapshot_of([manifest_member(["false"])], path.stem, str(path))
        return Candidate(str(path), empty.name, empty.digest, origin=Origin.OWN, problem=str(error))
    return _of_snapshot(store, str(path), snapshot, game, in_bulk)


def _of_snapshot(
    store: Store, reference: str, snapshot: Snapshot, game: GameSpec, in_bulk: bool = False
) -> Candidate:
    name, digest = snapshot.name, snapshot.digest
    same = bots.find_version(store, name, digest)
    handed_in = same if same and same.owner is not None else None
    if not handed_in:
        bots.require_name_free(store, name, None)
    origin = _origin(store, name, digest, game, in_bulk)
    return Candidate(reference, name, digest, {}, handed_in, origin, left_out=snapshot.left_out)


def _origin(store: Store, name: str, digest: str, game: GameSpec, in_bulk: bool) -> Origin:
    """A house bot stays ours if someone hands in a copy. Its name alone proves nothing."""
    if name in HOUSE_BOTS and digest == house_snapshot(name).digest:
        return Origin.HOUSE
    if name in game.bots and not game.archive and digest == house_bot_snapshot(name, game).digest:
        return Origin.HOUSE
    if bots.is_submitted(store, digest):
        return Origin.SUBMITTED
    if manifest_of(digest).address:
        return Origin.ADDRESS
    return Origin.BULK if in_bulk else Origin.OWN


def _named(store: Store, bot: str, folder: Path, game: GameSpec) -> Candidate:
    if house := house_bot_name(bot, game):
        return _of_snapshot(store, house, house_bot_snapshot(house, game), game)
    if stored := bots.find_bot(store, bot):
        return _stored_candidate(store, stored, game, bool(stored.in_bulk))
    if set(bot) & set("*?"):
        raise InputError(f"no bot matches {folder / bot}. Check the pattern.")
    names = [*house_bots(game), *bots.bot_names(store), *_neighbours(bot, folder)]
    raise InputError(
        f"unknown bot {bot!r}: no house bot, stored bot, file or folder has that name. "
        + suggest(bot, dict.fromkeys(names))
    )


def _neighbours(bot: str, folder: Path) -> list[str]:
    """What the user may have meant among the files beside the one that is missing."""
    beside = bot[: bot.rstrip("/").rfind("/") + 1]
    names = glob.glob(glob.escape(beside) + "*", root_dir=folder)  # noqa: PTH207
    return [name for name in sorted(names) if _could_be_a_bot(folder / name)]


def unnamed_candidate(store: Store, stored: StoredBot, game: GameSpec) -> Candidate:
    """One that enters with all the others, so that nobody chose it for this game."""
    candidate = _stored_candidate(store, stored, game, in_bulk=True)
    return playing(
        candidate, game.name, named=submissions.accepted_for(store, stored.id, game.name)
    )


def _stored_candidate(store: Store, stored: StoredBot, game: GameSpec, in_bulk: bool) -> Candidate:
    bots.restore_archive(store, stored.digest)
    origin = _origin(store, stored.name, stored.digest, game, in_bulk)
    return Candidate(stored.reference, stored.name, stored.digest, {}, stored, origin)


def playing(candidate: Candidate, game: str, *, named: bool = True) -> Candidate:
    """With a problem if its bot.toml says that it does not play this game."""
    manifest = manifest_of(candidate.digest)
    if candidate.problem or manifest.plays(game, named=named):
        return candidate
    problem = f"It plays only {', '.join(manifest.games)}. Add {game} to games in its bot.toml."
    if manifest.protocol:
        problem = f"It speaks {manifest.protocol.upper()}, so give --game {manifest.games[0]}."
    return replace(candidate, problem=problem)


def draw_numbers(candidates: Sequence[Candidate], seed: Seed) -> list[int]:
    """Each one's entrant number. The order of entry has no say in it, and an edit has little."""

    def lot(index: int) -> tuple[bytes, bytes]:
        candidate = candidates[index]
        who = seed.derive("entrant", bots.with_params(candidate.name, candidate.params))
        return who.key, who.derive(candidate.digest).key

    order = sorted(range(len(candidates)), key=lot)
    return sorted(range(len(candidates)), key=order.__getitem__)


def labels(entered: Sequence[tuple[StoredBot, dict[str, str]]]) -> list[str]:
    """The plain name where that is enough, and else whatever tells its bearers apart."""
    bearers = Counter(bot.name for bot, _ in entered)
    versions = Counter(name for name, _ in {(bot.name, bot.version) for bot, _ in entered})
    taken = {name for name, count in bearers.items() if count == 1}
    chosen = []
    for bot, params in entered:
        label = bot.name
        if bearers[bot.name] > 1:
            name = bot.reference if versions[bot.name] > 1 else bot.name
            label = plain = bots.with_params(name, params)
            copy = 1
            while label in taken:
                copy += 1
                label = f"{plain}#{copy}"
            taken.add(label)
        chosen.append(label)
    return chosen


def read_lineup(store: Store, tournament: Tournament, sandbox: bool | None) -> Lineup:
    """The stored entrants as workers need them, with their files in the cache."""
    make_ready(store, game := tournament.setting.rules)
    entrants, absent, origins, late_seeds = {}, {}, {}, {}
    for one in list_entrants(store, tournament):
        bots.restore_archive(store, one.digest)
        origins[one.number] = origin = _origin(store, one.name, one.digest, game, bool(one.in_bulk))
        bot = Candidate(one.label, one.label, one.digest, one.params, origin=origin)
        entrant = bot.entrant(one.number, game, sandbox)
        entrants[one.number] = replace(entrant, version=one.version)
        if one.forfeit:
            absent[one.number] = Failure("crash", f"forfeited: {one.forfeit}")
        if one.late_seed:
            late_seeds[one.number] = Seed(one.late_seed.encode())
    seed = Seed(tournament.seed.encode())
    book = stored_book(store, tournament.setting.book)
    return Lineup(tournament.setting, seed, entrants, absent, origins, late_seeds, book)


def all_stored(
    store: Store, config: TournamentConfig, named: Sequence[Candidate], note: Callable[[str], None]
) -> list[Candidate]:
    """Each bot's version that counts, but for house bots and those `named` already.

    Where there are owners it is one bot for each, and none of the organiser's.
    """
    deadlines = submissions.read_deadlines(store, config.as_of or config.deadline)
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
        candidate = unnamed_candidate(store, bot, config.setting.rules)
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
    deadlines: submissions.Deadlines,
    house: Sequence[str],
    note: Callable[[str], None],
) -> Iterator[StoredBot]:
    """Says who is left out, and why."""
    students: dict[str, list[str]] = {}
    for student in roster.list_students(store):
        students.setdefault(student.owner, []).append(student.name)
    entries = submissions.list_entries(store, deadlines)
    # With no deadline, all that can be late is a platform's mark.
    fit = [one for one in entries if one.bot and (one.status != "late" or not deadlines.general)]
    order = {(one.name, one.digest): n for n, one in enumerate(submissions.list_submissions(store))}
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
    for bot in bots.current_bots(store, as_of):
        if bot.owner in contestants or (bot.owner is None and bot.name in house):
            continue
        if bot.id in excluded:
            note(f"Leaving out {bot.name}: the organiser has excluded it.")
        elif contestants and bot.owner is None:
            note(f"Leaving out {bot.name}: it is no contestant's. To enter it, name it with --bot.")
        else:
            yield bot
