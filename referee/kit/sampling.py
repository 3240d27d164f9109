"""From what one seat has seen to whole matches that it could be playing."""

from collections.abc import Iterator, Sized

from msgspec.structs import replace

from referee.games.actions import Give
from referee.games.cards import DECK, HIDDEN, Card
from referee.games.game import Game, Seen
from referee.games.trail import FACE_UP, STOCK, Trail
from referee.kit.guess import Guess
from referee.kit.negotiation import first_guess
from referee.kit.simulation import Simulation
from referee.kit.turn import Seat, Turn
from referee.match import messages
from referee.match.live import Match
from referee.match.messages import Event
from referee.match.record import Header
from referee.match.setting import Setting
from referee.seeds import Seed


def samples(turn: Turn, count: int) -> Iterator[Simulation]:
    start = turn.start
    setting = Setting(
        start.game, start.players, start.options, "lockstep", start.tick_ms, start.move_ms
    )
    outline, trail = retrace(turn, setting)
    guess = first_guess(trail, turn.random)
    for _ in range(count):
        guess.vary(turn.random)
        yield _resume(turn, setting, _filled_in(outline, guess, turn), _all_steps(turn, guess))


def retrace(turn: Turn, setting: Setting) -> tuple[Game, Trail]:
    """The game as it stands, with face-down cards for those unseen, and how the cards moved."""
    seat = turn.start.seat
    outline = setting.rules(setting.players, setting.options, _face_down(DECK), _face_down)
    trail = Trail(seat)
    outline.retrace(Seen(seat, turn.view, turn.history, turn.start.clock == "lockstep"), trail)
    for card in turn.view.hand:
        trail.move(seat, FACE_UP, card)
    return outline, trail


def _face_down(cards: Sized) -> list[Card]:
    return [HIDDEN] * len(cards)


def _filled_in(outline: Game, guess: Guess, turn: Turn) -> Game:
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


def _resume(turn: Turn, setting: Setting, game: Game, steps: list[Event]) -> Simulation:
    me, seats = turn.start.seat, range(setting.players)
    seeds = tuple(turn.random.getrandbits(31) for _ in seats)
    params = tuple(turn.start.params if seat == me else {} for seat in seats)
    header = Header(setting, ("",) * len(seats), DECK, seeds=seeds, params=params)
    match = Match(header, Seed(turn.random.randbytes(16)))
    sent = messages.Turn(turn.id, turn.tick, turn.view, turn.events, turn.legal, turn.last_think_us)
    match.table.resume(game, steps, me, sent)
    earlier = turn.history[: len(turn.history) - len(turn.events)]
    return Simulation(
        match, [Seat(match.table.start(seat), earlier if seat == me else []) for seat in seats]
    )
