"""Checks a game by playing seeded random matches of it, each more than once."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from referee.arena.checks.game.engines import engines_for
from referee.arena.checks.game.random_match import Happening, RandomMatch
from referee.arena.checks.game.repeats import play_again
from referee.arena.game_host import FoundGame
from referee.arena.job import LaunchOptions
from referee.errors import InputError
from referee.games import GAMES
from referee.match.conditions import MatchConditions
from referee.match.record import Result, Step
from referee.match.tick_update import TickUpdate
from referee.rules import Game
from referee.rules.game import GameError, GameProblem

USUAL_MATCHES = 50
USUAL_MOVES = 5000  # a game of long matches gets fewer of them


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
    with engines_for(
        rules, launching or LaunchOptions(), watcher.show if watch else None
    ) as engines:
        for count in range(matches or USUAL_MATCHES):
            if not matches and check.moves >= USUAL_MOVES and count >= len(settings):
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
                play_again(match, played, engines, is_first=not count)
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
