"""Checks a game by playing seeded random matches of it, each more than once."""

import random
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from referee.arena.arena import Arena
from referee.arena.checks.bot import house_entrant
from referee.arena.checks.random_play import (
    CheckEngines,
    Happening,
    RandomMatch,
    closer_look,
    engines_for,
)
from referee.arena.game_host import FoundGame
from referee.arena.job import LaunchOptions, MatchJob
from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.actions import LONGEST_MOVE, Move, takes_json
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine
from referee.match.record import Result, Step
from referee.match.replay_file import BadReplay, decompress
from referee.match.tick_update import MoverTurn, RefusedMove, SeatMove, TickUpdate
from referee.match.verify import verify
from referee.rules.game import Game, GameError, GameProblem
from referee.rules.spec import OptionValue
from referee.seeds import Seed

_USUAL_MATCHES = 50
_OWN_BOT_MS = 60_000  # its speed is not what is checked
_USUAL_MOVES = 5000  # a game of long matches gets fewer of them

_PLAYS_WITH_ODD_MOVES = 5
_NONSENSE = ("", " ", "?", "-1", "0", "1.5", "nan", "999999", "a b c", "é", "²", "x" * 60_000)
_ODD_VALUES: tuple[Any, ...] = ([], {}, [[]], [{}], [None], -1, 10**6, 1.5, True, "", "?")
_TRIES_FOR_EACH_TICK = 3


class GameFinding(msgspec.Struct, frozen=True):
    message: str
    place: str  # the file and line, if they are known
    trace: str
    seed: int
    players: int
    bot: str | None = None  # the game's own that played the match, if it was no random one


class GameCheck(msgspec.Struct):
    game: str
    players: list[int] = []  # the seat counts that were tried
    matches: int = 0
    moves: int = 0
    bots: list[str] = []  # its own, which have played too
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
    # A class has no files to run them from, and those of a built-in game are the referee's.
    own_bots = found.declaration.bots if found.declaration.source else ()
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
        for bot in own_bots:
            match = RandomMatch(settings[0], first_seed)
            try:
                any_ended |= _play_own_bot(bot, match, launching or LaunchOptions(), engines)
            except GameError as error:
                return replace(check, finding=replace(_finding(error, match), bot=bot))
            check.bots = [*check.bots, bot]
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


def _play_own_bot(
    name: str, match: RandomMatch, launching: LaunchOptions, engines: CheckEngines
) -> bool:
    """In every seat, since it may reach rules that random moves do not. Did the game end?"""
    setting = replace(match.setting, clock="lockstep", move_ms=_OWN_BOT_MS)
    bot = house_entrant(name, setting.rules, launching)
    seats = tuple(replace(bot, id=seat) for seat in range(setting.players))
    with Arena(launching) as arena:
        played = arena.play(MatchJob(1, 1, setting, Seed(f"check {match.seed}".encode()), seats))
    if played.problem:
        raise GameError(setting.game, played.problem)
    for fault in played.faults:
        raise GameError(setting.game, GameProblem(f"the bot has a fault: {fault.detail}"))
    try:
        verify(decompress(played.replay), "the match", GAMES, engines.second)
    except BadReplay as difference:
        message = f"it does not repeat from its seed in another process: {difference.problem}"
        raise GameError(setting.game, GameProblem(message)) from None
    return played.result.reason != "limit"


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

    def __init__(self, engine: Engine, seed: str) -> None:
        self.declaration = engine.declaration
        self.offered = SeatMove(0, "")  # the latest odd move
        self.is_offering = False
        self._engine = engine
        self._seed, self._chance = seed, random.Random(seed)
        self._made: list[Any] = []
        self._turns: Sequence[MoverTurn] = ()
        self._first_odd_move = self._chance.choice((0, 0, 1, 2, 4, 8, 16))

    def again_on(self, engine: Engine) -> "_OddMoveEngine":
        return _OddMoveEngine(engine, self._seed)

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        first = self._engine.start(players, options, seed)
        self._turns = first.turns
        return first

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        if moves and len(self._made) >= self._first_odd_move:
            for _ in range(_TRIES_FOR_EACH_TICK):
                self._offer_odd_move(moves, faulted)
        self._made += [each.move for each in moves]
        answer = self._engine.play(moves, faulted)
        if isinstance(answer, TickUpdate):
            self._turns = answer.turns
        return answer

    def _offer_odd_move(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> None:
        real = self._chance.choice(moves)
        listed = [
            Move(move) for turn in self._turns if turn.seat == real.seat for move in turn.legal
        ]
        if takes_json(listed):
            varied = self._vary_value(self._chance.choice(listed).value)
        else:
            varied = self._vary(str(real.move))[:LONGEST_MOVE]
        if (odd := SeatMove(real.seat, varied)) == real:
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
        stale = str(choice(self._made or _NONSENSE))
        return choice([nonsense, stale, move[:-1], f"{move} {nonsense}"])

    def _vary_value(self, value: Any) -> Any:
        """With one part of it, or the whole, of another kind."""
        choice = self._chance.choice
        if not (isinstance(value, list | dict) and value) or self._chance.random() < 0.2:
            return choice(_ODD_VALUES)
        key = choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = self._vary_value(value[key])
        return value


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
    if engines.asking:
        compare(engines.asking)
    if engines.second:
        if is_first:  # so that a clock of whole seconds has moved on
            time.sleep(max(0, a_second_later - time.monotonic()))
        compare(engines.second)
    if engines.first and match.setting.rules.free_moves:
        for play in range(_PLAYS_WITH_ODD_MOVES):
            odd = _OddMoveEngine(engines.first, f"{match.seed} {play}")
            with suppress(_OddMoveAccepted):  # from there on it is another match
                _check_refusals(match, first, odd, engines.probing)
                break


def _check_refusals(
    match: RandomMatch, first: Sequence[Happening], odd: _OddMoveEngine, probing: Engine | None
) -> None:
    try:
        difference = match.difference_from(first, odd)
    except GameError as error:
        problem = error.problem
        if odd.is_offering:
            problem = replace(
                problem, seats=(odd.offered.seat,), moves=(Move(odd.offered.move).text,)
            )
        else:
            problem = replace(problem, message=f"only after an illegal move, {problem.message}")
        raise GameError(error.game, problem) from None
    if difference:
        with suppress(_OddMoveAccepted):
            if probing and (cause := closer_look(match, first, odd.again_on(probing))):
                raise GameError(match.setting.game, cause)
        message = (
            f"an illegal move changes its state: {difference}. The second play also had moves "
            f"that it refused, such as {odd.offered.move!r:.80}. Refuse a move before any change."
        )
        raise GameError(match.setting.game, GameProblem(message))
