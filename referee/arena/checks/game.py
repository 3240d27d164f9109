"""Checks a game by playing seeded random matches of it, each more than once."""

import random
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from referee.arena.checks.random_play import CheckEngines, Happening, RandomMatch, engines_for
from referee.arena.game_host import FoundGame
from referee.arena.job import LaunchOptions
from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.actions import LONGEST_MOVE
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine
from referee.match.record import Result, Step
from referee.match.tick_update import RefusedMove, SeatMove, TickUpdate
from referee.rules.game import Game, GameError, GameProblem
from referee.rules.spec import OptionValue

_USUAL_MATCHES = 50
_USUAL_MOVES = 5000  # a game of long matches gets fewer of them

_PLAYS_WITH_ODD_MOVES = 5
_NONSENSE = ("", " ", "?", "-1", "0", "1.5", "nan", "999999", "a b c", "é", "²", "x" * LONGEST_MOVE)
_TRIES_FOR_EACH_TICK = 3


class GameFinding(msgspec.Struct, frozen=True):
    message: str
    place: str  # the file and line, if they are known
    trace: str
    seed: int
    players: int


class GameCheck(msgspec.Struct):
    game: str
    players: list[int] = []  # the seat counts that were tried
    matches: int = 0
    moves: int = 0
    finding: GameFinding | None = None  # the check stops at the first
    notes: list[str] = []  # what is allowed, but may not be meant


class _Watcher:
    """Keeps quiet about the further plays of a match."""

    def __init__(self, watch: Callable[[Happening | str], None] | None) -> None:
        self._watch, self._is_following = watch, False

    def show(self, news: Happening | str) -> None:
        if self._watch and self._is_following:
            self._watch(news)

    def follow(self, match: Iterable[Happening]) -> list[Happening]:
        played, self._is_following = [], True
        for happening in match:
            self.show(happening)
            played.append(happening)
        self._is_following = False
        return played


def check_game(
    game: type[Game] | FoundGame,
    launching: LaunchOptions | None = None,
    *,
    options: Mapping[str, object] | None = None,
    players: int | None = None,
    matches: int | None = None,
    first_seed: int = 1,
    watch: Callable[[Happening | str], None] | None = None,
) -> GameCheck:
    """A class is run in this process, where nothing stops it if it hangs.

    `watch` is shown the first play of each match, with the text that the game prints in it.
    """
    found = FoundGame(game.declaration(), game.spec_with) if isinstance(game, type) else game
    settings = _settings(found, players, options)
    check = GameCheck(settings[0].game)
    cut_short: list[RandomMatch] = []
    any_ended = False
    rules = game if isinstance(game, type) else game.declaration
    watcher = _Watcher(watch)
    echo = watcher.show if watch else None
    with engines_for(rules, launching or LaunchOptions(), echo) as engines:
        for count in range(matches or _USUAL_MATCHES):
            if not matches and check.moves >= _USUAL_MOVES and count >= len(settings):
                break
            match = RandomMatch(settings[count % len(settings)], first_seed + count)
            check.matches += 1
            check.players = sorted({*check.players, match.setting.players})
            try:
                played = watcher.follow(match.play(engines.first))
                check.moves += sum(isinstance(happening, Step) for happening in played)
                # A seat with a fault always makes its first legal move, which may lead nowhere.
                if not _was_cut_short(played):
                    any_ended |= not match.has_fault
                elif not match.has_fault:
                    cut_short.append(match)
                    if match.setting.rules.step_limit == Game.step_limit:
                        raise _never_ends(match.setting)
                _require_in_range(match, played, found)
                _play_again(match, played, engines, is_first=not count)
            except GameError as error:
                return replace(check, finding=_finding(error, match))
            if not check.notes and _lacks_scores(played):
                check.notes.append(
                    "It sends no scores before the end. If a fault or the step limit cuts a match "
                    "short, every seat scores 0."
                )
    # A typed game may end only by an action that is not listed, which random play never takes.
    if cut_short and not any_ended and not settings[0].hooks.typed_messages:
        check.finding = _finding(_never_ends(cut_short[0].setting), cut_short[0])
    elif cut_short:
        check.notes.append(f"The step limit ended {len(cut_short)} of the matches.")
    return check


def _settings(
    game: FoundGame, players: int | None, options: Mapping[str, object] | None
) -> list[MatchConditions]:
    """One for each seat count that the options suit."""
    settings, refusals = [], []
    for count in game.declaration.seats if players is None else [players]:
        try:
            setting = GAMES.conditions(game.declaration, count, options)
            game.spec_with(count, setting.options)
            settings.append(setting)
        except InputError as refusal:
            refusals.append(refusal)
    if not settings:
        raise refusals[0]
    return settings


def _was_cut_short(played: Sequence[Happening]) -> bool:
    """A game may give the reason "limit" to an end of its own."""
    *_, last, result = played
    has_ended = isinstance(last, TickUpdate) and last.end
    return isinstance(result, Result) and result.reason == "limit" and not has_ended


def _require_in_range(match: RandomMatch, played: Sequence[Happening], game: FoundGame) -> None:
    setting, result = match.setting, played[-1]
    assert isinstance(result, Result)
    bounds = game.spec_with(setting.players, setting.options).score_range
    if not bounds or match.has_fault:  # which can end a match before it has its scores
        return
    for seat, score in enumerate(result.scores):
        if not bounds[0] <= score <= bounds[1]:
            message = (
                f"seat {seat} ended with the score {score}, and its score_range is {bounds[0]:g} "
                f"to {bounds[1]:g}. Widen the range: it must hold with any options and seats."
            )
            raise GameError(setting.game, GameProblem(message))


def _lacks_scores(played: Sequence[Happening]) -> bool:
    going = [each for each in played if isinstance(each, TickUpdate) and not each.end]
    return bool(going) and not any(position.scores for position in going)


def _never_ends(setting: MatchConditions) -> GameError:
    message = (
        f"it never ends: a random match was still going after {setting.rules.step_limit:,} moves "
        "of one seat. A match ends when there are no movers. If some are meant to be cut short, "
        "set a step_limit that others stay under."
    )
    return GameError(setting.game, GameProblem(message))


def _finding(error: GameError, match: RandomMatch) -> GameFinding:
    problem, during = error.problem, error.problem.during()
    message = f"on {during}: {problem.message}" if during else problem.message
    return GameFinding(message, problem.place, problem.trace, match.seed, match.setting.players)


class _OddMoveAccepted(Exception):
    """The game took an odd move as legal, which it is free to do."""


class _OddMoveEngine:
    """Before each real move, offers the kinds that a confused bot sends.

    As long as they are refused, nothing should change.
    """

    def __init__(self, engine: Engine, chance: random.Random) -> None:
        self.declaration = engine.declaration
        self.offered = SeatMove(0, "")  # the latest odd move
        self.is_offering = False
        self._engine = engine
        self._chance = chance
        self._made: list[str] = []
        self._first_odd_move = chance.choice((0, 0, 1, 2, 4, 8, 16))

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        return self._engine.start(players, options, seed)

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        if moves and len(self._made) >= self._first_odd_move:
            for _ in range(_TRIES_FOR_EACH_TICK):
                self._offer_odd_move(moves, faulted)
        self._made += [each.move for each in moves]
        return self._engine.play(moves, faulted)

    def _offer_odd_move(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> None:
        real = self._chance.choice(moves)
        odd = SeatMove(real.seat, self._vary(real.move)[:LONGEST_MOVE])
        if odd == real:
            return
        self.offered, self.is_offering = odd, True
        answer = self._engine.play([odd if each is real else each for each in moves], faulted)
        self.is_offering = False
        if not isinstance(answer, RefusedMove):
            raise _OddMoveAccepted

    def _vary(self, move: str) -> str:
        choice = self._chance.choice
        nonsense, parts = choice(_NONSENSE), re.split(r"(\d+|[^\W\d]+)", move)
        if len(parts) > 1 and choice((True, False)):
            parts[choice(range(1, len(parts), 2))] = nonsense  # one of its words or numbers
            return "".join(parts)
        return choice([nonsense, choice(self._made or _NONSENSE), move[:-1], f"{move} {nonsense}"])


def _play_again(
    match: RandomMatch, first: Sequence[Happening], engines: CheckEngines, is_first: bool
) -> None:
    """In several ways, none of which may change the match."""

    def compare(engine: Engine | None) -> None:
        if problem := engines.failure_to_repeat(match, first, engine):
            raise GameError(match.setting.game, problem)

    a_second_later = time.monotonic() + 1
    match._replace(seed=-match.seed).begin(engines.first)  # a match can be dropped at any point
    compare(engines.first)
    if engines.second:
        if is_first:  # so that a clock of whole seconds has moved on
            time.sleep(max(0, a_second_later - time.monotonic()))
        compare(engines.second)
    if engines.first and match.setting.rules.free_moves:
        chance = random.Random(match.seed)
        for _ in range(_PLAYS_WITH_ODD_MOVES):
            with suppress(_OddMoveAccepted):  # from there on it is another match
                _check_refusals(match, first, _OddMoveEngine(engines.first, chance))
                break


def _check_refusals(match: RandomMatch, first: Sequence[Happening], odd: _OddMoveEngine) -> None:
    try:
        difference = match.difference_from(first, odd)
    except GameError as error:
        problem = error.problem
        if odd.is_offering:
            problem = replace(problem, seats=(odd.offered.seat,), moves=(odd.offered.move,))
        else:
            problem = replace(problem, message=f"only after an illegal move, {problem.message}")
        raise GameError(error.game, problem) from None
    if difference:
        message = (
            f"an illegal move changes its state: {difference}. The second play also had moves "
            f"that it refused, such as {odd.offered.move!r:.80}. Refuse a move before any change."
        )
        raise GameError(match.setting.game, GameProblem(message))
