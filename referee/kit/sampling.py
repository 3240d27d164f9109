"""From what one seat has seen to whole matches that it could be playing."""

from collections.abc import Iterator, Sized
from typing import cast

from msgspec.structs import replace

from referee.games import TIC_GAMES
from referee.games.tic.actions import Give
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.games.tic.game import FACE_UP, STOCK, CardHistory, KnownStep, SeatKnowledge, TicGame
from referee.games.tic.guess import Guess, first_guess
from referee.kit.simulation import Simulation
from referee.kit.turn import SeatMemory, Turn
from referee.match import messages
from referee.match.conditions import MatchConditions
from referee.match.live import Match
from referee.match.messages import Event
from referee.match.record import Header
from referee.match.tic_table import TicTable
from referee.seeds import Seed


def samples(turn: Turn, count: int) -> Iterator[Simulation]:
    start = turn.start
    if start.game not in TIC_GAMES:
        raise ValueError(
            f"turn.samples cannot guess what {start.game} hides. To search, keep a Simulation "
            "or a Game of your own up to date from turn.events."
        )
    setting = MatchConditions(
        start.game, start.players, start.options, "lockstep", start.tick_ms, start.move_ms
    )
    outline, history = retrace(turn, setting)
    guess = first_guess(history, turn.random)
    for _ in range(count):
        guess.vary(turn.random)
        yield _resume(turn, setting, _filled_in(outline, guess, turn), _all_steps(turn, guess))


def retrace(turn: Turn, setting: MatchConditions) -> tuple[TicGame, CardHistory]:
    """The game as it stands, with face-down cards for those unseen, and how the cards moved."""
    seat = turn.start.seat
    outline = TIC_GAMES[setting.game](
        setting.players, setting.options, _face_down(DECK), _face_down
    )
    history, steps = CardHistory(seat), cast(list[KnownStep], turn.history)
    outline.retrace(SeatKnowledge(seat, turn.view, steps, turn.start.clock == "lockstep"), history)
    for card in turn.view.hand:
        history.move(seat, FACE_UP, card)
    return outline, history


def _face_down(cards: Sized) -> list[Card]:
    return [HIDDEN] * len(cards)


def _filled_in(outline: TicGame, guess: Guess, turn: Turn) -> TicGame:
    game = outline.copy()
    game.hands[turn.start.seat] = list(turn.view.hand)
    for seat, hand in enumerate(game.hands):
        if HIDDEN in hand:
            hand[:] = guess.cards_in(seat)
    game.stock = turn.random.sample(guess.cards_in(STOCK), len(game.stock))
    return game


def _all_steps(turn: Turn, guess: Guess) -> list[Event]:
    passed = iter(guess.passed())
    return [
        replace(step, action=Give(next(passed), step.action.to))
        if isinstance(step.action, Give)
        else step
        for step in turn.history
    ]


def _resume(turn: Turn, setting: MatchConditions, game: TicGame, steps: list[Event]) -> Simulation:
    me, seats = turn.start.seat, range(setting.players)
    seeds = tuple(turn.random.getrandbits(31) for _ in seats)
    params = tuple(turn.start.params if seat == me else {} for seat in seats)
    header = Header(setting, ("",) * len(seats), DECK, seeds=seeds, params=params)
    match = Match(header, Seed(turn.random.randbytes(16)))
    sent = messages.TurnMessage(
        turn.id, turn.tick, turn.view, turn.events, turn.legal, turn.last_think_us
    )
    assert isinstance(match.table, TicTable)
    match.table.resume(game, cast(list[KnownStep], steps), me, sent)
    earlier = turn.history[: len(turn.history) - len(turn.events)]
    return Simulation(
        match,
        [SeatMemory(match.table.start(seat), earlier if seat == me else []) for seat in seats],
    )
