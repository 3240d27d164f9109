"""A few random matches before bots play a game: does it repeat, and how long is its opening?"""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import fmean

import msgspec
from msgspec.structs import replace

from referee import __version__
from referee.arena.checks.random_play import CheckEngines, Happening, RandomMatch, engines_for
from referee.arena.job import LaunchOptions
from referee.bots.cache import cache_section, writing_the_cache
from referee.files import written_whole
from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.match.record import Step
from referee.match.tick_update import TickUpdate
from referee.rules.game import GameError

# Counted, and not timed, so that every machine comes to the same opening.
_MOST_MATCHES = 20
_ENOUGH_MOVES = 200
_LONGEST_MATCH = 1000  # moves and positions
_ENOUGH_OPENINGS = 700  # about a thousand

_PlayedMatches = list[tuple[RandomMatch, list[Happening]]]


def probe_game(setting: MatchConditions, launching: LaunchOptions) -> int | None:
    """The opening moves that suit it. Raises `GameError` if it does not repeat from its seed.

    None if it fails in another way: it is left to do so in a match, which can be reproduced.
    """
    assert setting.declaration and setting.declaration.source
    remembered = outcome_file(setting)
    with suppress(OSError, ValueError):
        return int(remembered.read_text(encoding="ascii"))
    plain = GAMES.conditions(setting.declaration, setting.players, setting.options)
    with engines_for(setting.declaration, launching, None) as engines:
        plays: _PlayedMatches = []
        try:
            _play(plain, engines, plays)
            moves = 0 if _may_need_no_opening(plays, engines) else _opening_length(plays)
        except GameError:
            moves = None
        is_library = setting.declaration.source.kind == "openspiel"  # which is slow to start
        _require_repeats(plays, engines._replace(second=None) if is_library else engines)
    if moves is not None:
        with written_whole(remembered) as partial:
            partial.write_text(str(moves), encoding="ascii")
    return moves


def outcome_file(setting: MatchConditions, book: str | None = None) -> Path:
    """Where the cache remembers that this version of a game was tried, or a book on it."""
    source = setting.rules.source
    tried = (__version__, setting.game, source and source.digest, setting.players, setting.options)
    name = hashlib.sha256(msgspec.json.encode((*tried, book))).hexdigest()
    with writing_the_cache():
        return cache_section("probes") / name


def _play(setting: MatchConditions, engines: CheckEngines, plays: _PlayedMatches) -> None:
    matches = (RandomMatch(setting, seed) for seed in range(1, 2 * _MOST_MATCHES))
    for match in islice((one for one in matches if not one.has_fault), _MOST_MATCHES):
        plays.append((match, list(islice(match.play(engines.first), _LONGEST_MATCH))))
        if sum(_moves(played) for _, played in plays) >= _ENOUGH_MOVES:
            break


def _moves(played: Sequence[Happening]) -> int:
    return sum(isinstance(each, Step) for each in played)


def _require_repeats(plays: _PlayedMatches, engines: CheckEngines) -> None:
    """Backwards, so that each match follows others than it did the first time."""
    tries = [(play, engines.first) for play in plays[:1]]
    if plays and engines.second:
        tries += [(play, engines.second) for play in reversed(plays)]
    next_second = int(time.time()) + 1
    for count, ((match, played), engine) in enumerate(tries, 1):
        if count == len(tries) > 1:  # so that a clock of whole seconds has moved on
            time.sleep(min(1, max(0, next_second - time.time())))
        try:
            problem = engines.failure_to_repeat(match, played, engine)
        except GameError:
            return
        if problem:
            advice = " Nothing was played, since its replays could not be verified."
            raise GameError(match.setting.game, replace(problem, message=problem.message + advice))


def _may_need_no_opening(plays: _PlayedMatches, engines: CheckEngines) -> bool:
    """It is no game of turns with listed moves, or the same moves go otherwise in another deal."""
    rules = plays[0][0].setting.rules
    positions = (each for _, played in plays for each in played if isinstance(each, TickUpdate))
    if rules.race or rules.simultaneous or rules.free_moves:
        return True
    return any(len(position.turns) > 1 for position in positions) or any(
        match._replace(deal="other").difference_from(played, engines.first)
        for match, played in plays
    )


def _opening_length(plays: _PlayedMatches) -> int:
    """The fewest whole rounds that give enough openings, within a quarter of a random match."""
    players = plays[0][0].setting.players
    quarter = int(fmean(_moves(played) for _, played in plays) / 4)
    choices = [
        [len(each.turns[0].legal) for each in played if isinstance(each, TickUpdate) and each.turns]
        for _, played in plays
    ]
    # The mean product of the choices along random paths estimates how many paths there are.
    paths = [1.0] * len(choices)
    for moves in range(1, quarter + 1):
        paths = [
            count * (path[moves - 1] if moves < len(path) else 0)
            for count, path in zip(paths, choices, strict=True)
        ]
        if moves % players == 0 and fmean(paths) >= _ENOUGH_OPENINGS:
            return moves
    has_choice = fmean(paths) > 1
    return (quarter - quarter % players or quarter) if has_choice else 0
