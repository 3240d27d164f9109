"""Random matches of a game, the engines that play them, and whether they repeat."""

import contextlib
import json
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from referee.arena.checks.probes import AskingEngine, ProbingEngine, TracingEngine, probe_views
from referee.arena.game_host import open_engine
from referee.arena.job import LaunchOptions
from referee.bots.game_server import ENGINE_VARIABLE
from referee.games.registry import GAMES
from referee.match.actions import WAIT
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine, PythonEngine
from referee.match.live import Failure, Match, deal_header
from referee.match.record import Entry, Result, Step
from referee.match.tick_update import InvalidGameOutput
from referee.rules.game import Game, GameError, GameProblem
from referee.rules.spec import GameSpec
from referee.seeds import Seed
from referee.text import counted, shortened

Happening = Entry | Result

_PROBED_TICKS = 20  # of a game with no engine, whose races run to thousands of ticks

_USUAL_CAUSES = (
    "Draw all chance from the seed, read no clock, and keep nothing from one match to the next."
)
_OTHER_PROCESS_CAUSES = (
    "The second play was in another process. Sort a set or a hash table before you use its order. "
    + _USUAL_CAUSES
)


class RandomMatch(NamedTuple):
    """Its `engine` is None for a game that `applies_on_landing`."""

    setting: MatchConditions
    seed: int
    deal: str = "check"  # with another, the seats choose as before but chance falls otherwise

    @property
    def has_fault(self) -> bool:
        """One match in five loses a seat, since a game must cope with that too."""
        return self.seed % 5 == 0

    def play(self, engine: Engine | None) -> Iterator[Happening]:
        """What happens, as it happens, with the result last."""
        given = 0
        for match in self._ticks(engine):
            yield from match.table.entries[given:]
            given = len(match.table.entries)
        yield match.record().result

    def begin(self, engine: Engine | None) -> None:
        """Play a few moves, and leave the match unfinished."""
        for _ in islice(self._ticks(engine), 5):
            pass

    def difference_from(self, first: Iterable[Happening], engine: Engine | None) -> str | None:
        """Where a new play departs from `first`, which is an earlier one or the start of one."""
        moves = 0
        for one, other in zip(first, self.play(engine), strict=False):
            if one != other:
                when = f"after {counted(moves, 'move')}" if moves else "at the start"
                return f"{when}, {_describe('', _as_json(one), _as_json(other))}"
            moves += isinstance(one, Step)
        return None

    def _ticks(self, engine: Engine | None) -> Iterator[Match]:
        setting, deal = self.setting, Seed(f"{self.deal} {self.seed}".encode())
        chance = random.Random(str(self.seed))
        turns_to_fault = chance.randrange(1, 8 * setting.players) if self.has_fault else -1
        match = Match(deal_header(setting, deal, [""] * setting.players), deal, engine=engine)
        while True:
            if not engine and match.table.tick < _PROBED_TICKS:
                try:
                    probe_views(match.table.game)
                except InvalidGameOutput as change:
                    raise GameError(setting.game, GameProblem(str(change))) from None
            turns = match.next_turns()
            yield match
            if not turns:
                return
            for seat, turn in turns.items():
                turns_to_fault -= 1
                if turns_to_fault == 0:
                    match.fail(seat, Failure("crash", "the check takes this seat out"))
                    continue
                # Seats that wait as often as they move would end most races in a stalemate.
                moves = [each for each in turn.legal if each != WAIT or chance.random() < 0.1]
                think_us = chance.randrange(3000 * setting.tick_ms)
                match.answer(seat, chance.choice(moves or turn.legal), think_us)


class CheckEngines(NamedTuple):
    first: Engine | None = None  # None if the table applies the game's moves itself
    second: Engine | None = None  # in another process
    # These three are only of a game in Python.
    tracing: Engine | None = None
    asking: Engine | None = None
    probing: Engine | None = None

    def failure_to_repeat(
        self, match: RandomMatch, first: Sequence[Happening], engine: Engine | None
    ) -> GameProblem | None:
        if not (difference := match.difference_from(first, engine)):
            return None
        # A plain play must still repeat, or else the cause may be a clock that has just moved on.
        if engine and engine is self.asking and not match.difference_from(first, self.first):
            unnamed = GameProblem("view or picture changes the game. It must leave it as it is.")
            cause = closer_look(match, first, self.probing) or unnamed
            return GameProblem(
                f"{cause.message} When it was asked twice: {difference}.", cause.place
            )
        usual = GameProblem(
            _OTHER_PROCESS_CAUSES if engine and engine is self.second else _USUAL_CAUSES
        )
        cause = closer_look(match, first, self.tracing) or usual
        message = f"it does not repeat from its seed: {difference}. {cause.message}"
        return GameProblem(message, cause.place)


def closer_look(
    match: RandomMatch, first: Sequence[Happening], looking: Engine | None
) -> GameProblem | None:
    """What an engine that looks more closely finds in the same moves."""
    try:
        if looking:
            list(islice(match.play(looking), len(first)))
    except GameError as error:
        return error.problem
    return None


@contextlib.contextmanager
def engines_for(
    game: type[Game] | GameSpec, launching: LaunchOptions, echo: Callable[[str], object] | None
) -> Iterator[CheckEngines]:
    """The first is the engine that a match would get. No process starts until it is first used."""
    closer = TracingEngine, AskingEngine, ProbingEngine
    if GAMES.get(game.name, Game).applies_on_landing:
        yield CheckEngines()
        return
    if isinstance(game, type) or not game.source:
        rules = game if isinstance(game, type) else GAMES[game.name]
        yield CheckEngines(PythonEngine(rules), None, *(kind(rules) for kind in closer))
        return
    # Matches get one hash seed, but a bot's search and a later Python order sets otherwise.
    others = [{"PYTHONHASHSEED": "1"}, *map(_served_by, closer * (game.source.kind != "program"))]
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(open_engine(game, launching, {}, echo))
        rest = [stack.enter_context(open_engine(game, launching, each)) for each in others]
        yield CheckEngines(first, *rest)


def _served_by(engine: type[Engine]) -> dict[str, str]:
    return {ENGINE_VARIABLE: f"{engine.__module__}:{engine.__name__}"}


def _as_json(entry: Happening) -> Any:
    return json.loads(msgspec.json.encode(entry, enc_hook=int))


def _describe(path: str, one: Any, other: Any) -> str:
    """It follows the two values down to the smallest part that differs."""
    parts = []
    if isinstance(one, dict) and isinstance(other, dict) and list(one) == list(other):
        parts = [(f"{path}.{key}".lstrip("."), one[key], other[key]) for key in one]
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        parts = [(f"{path}[{index}]", one[index], other[index]) for index in range(len(one))]
    for inner_path, left, right in parts:
        if json.dumps(left) != json.dumps(right):
            return _describe(inner_path, left, right)
    was, then = (shortened(json.dumps(each, ensure_ascii=False), 120) for each in (one, other))
    return f"{shortened(path) or 'its answer'} was {was} in one play and {then} in another"
