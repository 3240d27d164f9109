"""What a move of a TIC game caused, beyond what its own words say. Every seat can see these."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from referee.games.tic.actions import Ask, Draw
from referee.games.tic.game import TicGame
from referee.games.tic.go_ticking import GoTicking
from referee.games.tic.tic_a_long import TicALong
from referee.match.actions import Wait
from referee.match.record import Step
from referee.results.viewer.scene import Flight


class Effect(NamedTuple):
    seat: int
    text: str  # follows the seat's name


def effects(game: TicGame, step: Step, moved: Sequence[Flight]) -> Iterator[Effect]:
    """`game` stands just after the step."""
    seat, action = step.seat, step.action
    drawn = Counter(flight.target for flight in moved if flight.source == "stock")
    if isinstance(action, Wait) and isinstance(game, GoTicking | TicALong):
        yield Effect(seat, f"declines the {'pair' if isinstance(game, GoTicking) else 'gift'}")
    if isinstance(action, Ask) and drawn[seat]:
        yield Effect(action.seat, "had none")
    if isinstance(action, Draw) and isinstance(game, TicALong):
        yield Effect(seat, f"had none to play, {'draws' if drawn else 'and the stock is empty'}")
        return
    for drawer in range(game.players):
        if drawn[drawer]:
            yield Effect(drawer, "draws" if drawn[drawer] == 1 else f"draws {drawn[drawer]}")
    if isinstance(game, TicALong) and _has_skipped(game, seat):
        yield Effect((seat + 1) % game.players, "is skipped")


def _has_skipped(game: TicALong, seat: int) -> bool:
    turn_is_over = game.hands[seat] and not (game.after_tic or game.may_give)
    return bool(turn_is_over) and game.options["skip_on"] in game.pile[-1].traits
