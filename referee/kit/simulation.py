"""A match played in this process, under the referee's own rules."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from referee.games.loader import GameReference, find_game, find_installed
from referee.games.registry import GAMES
from referee.kit.seat import SeatMemory
from referee.match import messages
from referee.match.actions import Action, Move, Wait, as_action
from referee.match.engine import PythonEngine
from referee.match.live import Match, deal_header
from referee.match.record import Fault, Header, Result
from referee.rules.game import Game, IllegalAction, snapshot
from referee.seeds import Seed

if TYPE_CHECKING:
    from referee.games.tic.actions import View

    class Turn(messages.Turn, frozen=True):
        """`kit.Turn` as editors see it. The class itself lies below `View` and `Simulation`."""

        view: View

        def samples(self, count: int) -> Iterator[Simulation]:
            """Matches that stand at this turn, with a guess for all that the seat cannot see."""


Bot = Callable[["Turn"], object]  # it returns an `Action`, or the value of a `Move`


class Simulation:
    """A `lockstep` match, from `Simulation.deal` or `turn.samples`.

    While there are `turns`, answer them all with `step`.
    """

    def __init__(self, match: Match, seats: list[SeatMemory]) -> None:
        self._match = match
        self._seats = seats
        self.turns: dict[int, Turn] = {}  # by seat, for each that must act; empty at the end
        self._advance()

    @classmethod
    def deal(
        cls,
        game: GameReference,
        players: int = 2,
        options: Mapping[str, object] | None = None,
        *,
        seed: int = 0,
        move_ms: int = 1000,
        params: Sequence[Mapping[str, object]] = (),
        opening_moves: int = 0,
    ) -> Self:
        """A fresh match of a game in Python, given by its name, its path or its `Game` class.

        `move_ms` is told to the bots, but nothing times them. `params` are by seat. There is no
        opening, whatever the game declares, unless `opening_moves` asks for one.
        """
        rules = find_game(game)
        setting = GAMES.conditions(rules, players, options, "lockstep", move_ms=move_ms)
        setting = setting.with_openings(opening_moves)
        if len(params) not in (0, players):
            raise ValueError(f"{players} seats need as many sets of params, not {len(params)}")
        texts = [{name: str(value) for name, value in each.items()} for each in params]
        deal = Seed(str(seed).encode())
        header = replace(deal_header(setting, deal, [""] * players, params=texts), moves_only=True)
        match = Match(header, deal, engine=PythonEngine(rules, watched=False))
        return cls(match, [SeatMemory(match.table.start(seat), samples) for seat in range(players)])

    def copy(self, seed: int | None = None) -> Self:
        """A twin: what is done to one leaves the other alone.

        Its chance is copied too, unless a `seed` gives it and its bots fresh chance.
        """
        twin = copy.copy(self)
        chance = None if seed is None else Seed(str(seed).encode())
        twin._match = self._match.copy(chance)
        twin._seats = [seat.copy() for seat in self._seats]
        if chance:
            for number, memory in enumerate(twin._seats):
                memory.random.seed(chance.number(2**31, "bot", number))
        twin.turns = {
            seat: replace(turn, random=twin._seats[seat].random)
            for seat, turn in self.turns.items()
        }
        return twin

    def step(self, actions: Mapping[int, object], others: Bot | None = None) -> None:
        """Answer every open turn: by seat from `actions`, and the rest with the bot `others`.

        After an `IllegalAction` the match stands as it would after that fault.
        """
        if others:
            rest = {seat: others(turn) for seat, turn in self.turns.items() if seat not in actions}
            actions = {**actions, **rest}
        if actions.keys() != self.turns.keys():
            raise ValueError(f"seats {list(self.turns)} must act now, not {list(actions)}")
        answers = {}
        for seat, answer in actions.items():
            if not (action := as_action(answer, self.turns[seat].legal)):
                raise TypeError(f"seat {seat} answered {answer!r}, which is not an action")
            answers[seat] = action
        table = self._match.table
        before, faulted = len(table.entries), table.faulted
        for seat, action in answers.items():
            self._match.answer(seat, action)
        self._advance()
        if table.faulted != faulted:
            fault = next(entry for entry in table.entries[before:] if isinstance(entry, Fault))
            raise IllegalAction(f"seat {fault.seat} may not {fault.detail}")

    def finish(self, bots: Bot | Sequence[Bot]) -> Result:
        """Play to the end, with one bot in every seat or with a bot for each."""
        seated = [bots] * len(self._seats) if callable(bots) else bots
        if len(seated) != len(self._seats):
            raise ValueError(f"{len(self._seats)} seats need as many bots, not {len(seated)}")
        while self.turns:
            self.step({seat: seated[seat](turn) for seat, turn in self.turns.items()})
        return self._match.record().result

    def playout(self, random: Random) -> Result:
        """The result of one random continuation, which leaves this match as it is.

        Every seat picks evenly among its legal actions, and in a race never waits by choice.
        """
        table = self._match.table
        if table.result:
            return table.result
        game = self.game.copy()
        reason = _play_at_random(game, table.steps_left(), random)
        return table.result_of(game.scores(), reason)

    def view(self, seat: int) -> Any:
        """The table as any seat sees it now: a `View`, or in an open game its `state`."""
        view = self.game.view(seat)
        return view if self.game.typed_messages else messages.read_json(snapshot(view))

    @property
    def game(self) -> Game:
        """The game itself, with nothing hidden. Change it only through `step`."""
        return self._match.table.game

    @property
    def result(self) -> Result | None:
        """The `ranks`, `scores` and `reason`, once the match is over."""
        return self._match.table.result

    def _advance(self) -> None:
        turns = self._match.next_turns()
        self.turns = {seat: self._seats[seat].take(turn) for seat, turn in turns.items()}


def samples(turn: messages.Turn, count: int) -> Iterator[Simulation]:
    """The work of `turn.samples`."""
    start, rules = turn.start, _rules_of(turn.start.game)
    seats = range(start.players)
    setting = GAMES.conditions(rules, start.players, start.options, "lockstep")
    setting = replace(setting, tick_ms=start.tick_ms, move_ms=start.move_ms)
    params = tuple(start.params if seat == start.seat else {} for seat in seats)
    for sample in islice(rules.samples_at(turn), max(count, 0)):
        seeds = tuple(turn.random.getrandbits(31) for _ in seats)
        header = Header(setting, ("",) * len(seats), tuple(rules.recorded_deck), (), seeds, params)
        engine = PythonEngine(rules, watched=False, at=sample.game)
        match = Match(replace(header, moves_only=True), Seed(turn.random.randbytes(16)), {}, engine)
        match.table.resume(sample, turn)
        memories = [
            SeatMemory(match.table.start(seat), samples, turn if seat == start.seat else None)
            for seat in seats
        ]
        yield Simulation(match, memories)


def _rules_of(name: str) -> type[Game]:
    """Built in, or else a class of that name which the bot has loaded, or else a plug-in."""
    if name in GAMES:
        return GAMES[name]
    classes = Game.__subclasses__()
    for each in classes:
        classes += each.__subclasses__()
    loaded = [each for each in classes if vars(each).get("name") == name]
    if not (rules := loaded[-1] if loaded else find_installed(name)):
        raise ValueError(
            f"turn.samples needs the rules of {name}. Copy the game's Python file into the bot's "
            "folder, and import it there."
        )
    return rules


def _play_at_random(game: Game, steps_left: list[int], random: Random) -> str:
    """Play `game` out, with all its chance drawn from `random`, and return why it ended.

    It runs on the rules alone: no turn, event or record is built.
    """
    game.random = random
    while movers := game.movers():
        if not game.race and 0 in steps_left:
            return "limit"
        moves = []
        for seat in movers:
            legal = game.legal(seat)
            if game.race and isinstance(legal[-1], Wait):
                legal = legal[:-1]
            if legal and steps_left[seat]:
                moves.append((seat, random.choice(legal)))
        if not moves:
            return "limit" if 0 in steps_left else "stalemate"
        if len(moves) > 1:
            random.shuffle(moves)
        for seat, move in moves:
            game.apply(seat, move if isinstance(move, str | Action) else Move(move).value)
            steps_left[seat] -= 1
        game.resolve()
    return game.reason() or "finished"
