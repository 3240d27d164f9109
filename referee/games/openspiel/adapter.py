"""One `Game` that plays any of OpenSpiel's. `registry.py` declares a subclass for each."""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import pyspiel
from msgspec.structs import replace

from referee.games.openspiel import library, trial
from referee.rules import Game
from referee.rules.spec import LARGEST_PAYOFF, GameSpec
from referee.text import counted

TENSOR_OPTION = "tensor"
# Parameters that the referee sets, so they are no options.
SEAT_PARAMETERS = ("players", "num_players", "numPlayers")
SEED_PARAMETERS = ("rng_seed", "seed")
COLOUR_PARAMETER = "ansi_color_output"


class OpenSpielGame(Game):
    short_name: ClassVar[str]
    edition: ClassVar[int]
    defaults: ClassVar[Mapping[str, Any]]  # of all its parameters

    @classmethod
    def parameters(cls, players: int, options: Mapping[str, Any]) -> library.Parameters:
        wanted = {**options, **dict.fromkeys(SEAT_PARAMETERS, players), COLOUR_PARAMETER: False}
        # Defaults are left out, since some follow from other parameters, as hex's rows do.
        return tuple(
            (name, wanted[name])
            for name, default in cls.defaults.items()
            if wanted.get(name, default) != default
        )

    @classmethod
    def facts(cls, players: int, options: Mapping[str, Any]) -> library.Facts:
        return trial.facts(cls.short_name, cls.parameters(players, options))

    @classmethod
    def spec_with(cls, players: int | None, options: Mapping[str, Any]) -> GameSpec:
        spec = super().spec_with(players, options)
        facts = cls.facts(players or spec.usual_seats, options)
        if facts.seats == 1 == spec.min_seats:  # as when the grid of pathfinding has one start
            spec = replace(spec, max_seats=1)
        _, lowest, highest, longest = facts
        if longest > cls.step_limit:  # the bounds are of whole games, and returns start at 0
            lowest, highest = min(lowest, 0), max(highest, 0)
        if -LARGEST_PAYOFF <= lowest < highest <= LARGEST_PAYOFF:
            spec = replace(spec, score_range=(lowest, highest))
        return replace(spec, scoring=library.scoring(cls.short_name, facts))

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any]) -> None:
        seats = cls.facts(players, options).seats
        if seats != players:
            seated = counted(seats, "player")
            raise ValueError(f"with these options {cls.name} seats {seated}, not {players}.")

    def setup(self) -> None:
        parameters = self.parameters(self.players, self.options)
        if seeds := [name for name in SEED_PARAMETERS if name in self.defaults]:
            # Such a game keeps a generator of its own, which must not outlive the match.
            parameters += tuple((name, self.random.randrange(1, 2**31)) for name in seeds)
            self.game = library.load_afresh(self.short_name, parameters)
        else:
            self.game = library.load(self.short_name, parameters)
        self.kind = self.game.get_type()  # parameters can change it, as goofspiel's imp_info does
        self.game_text = library.game_text(self.game) if self.edition > 1 else str(self.game)
        self.state = self.game.new_initial_state()
        self.chosen: dict[int, int] = {}
        # They are told each observation that no turn of theirs shows.
        forgets = self.edition > 1 and library.shows_only_the_present(self.kind)
        self.observers = range(self.players if forgets else 0)
        self.advance(is_deal=True)

    def advance(self, is_deal: bool = False) -> None:
        """Play chance, up to the next moves of seats, and name those."""
        state = self.state
        while state.is_chance_node():
            for seat in () if is_deal else self.observers:
                self.tell(seat, self.observation(seat))
            actions, weights = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(self.random.choices(actions, weights)[0])
        self.moves: dict[int, dict[str, int]] = {}  # by mover: the action of each name
        if state.is_simultaneous_node():
            named = {seat: named_actions(state, seat) for seat in range(self.players)}
            self.moves = {seat: moves for seat, moves in named.items() if moves}
        elif not state.is_terminal():
            self.moves = {state.current_player(): named_actions(state, state.current_player())}
        for seat in self.observers:
            if self.moves and seat not in self.moves:
                self.tell(seat, self.observation(seat))

    def movers(self) -> list[int]:
        return list(self.moves)

    def legal(self, seat: int) -> list[str]:
        return list(self.moves[seat])

    def apply(self, seat: int, move: str) -> None:
        # Only a listed action gets through: OpenSpiel would take any other, or crash on it.
        self.chosen[seat] = self.moves[seat][move]

    def resolve(self) -> None:
        chosen, self.chosen = self.chosen, {}
        if self.state.is_simultaneous_node():
            seats = range(self.players)
            self.state.apply_actions([chosen.get(seat, pyspiel.INVALID_ACTION) for seat in seats])
        else:
            self.state.apply_action(*chosen.values())
        self.advance()

    def shown_to(self, watcher: int, seat: int, move: str) -> str | None:
        return None if library.hides_information(self.kind) else move

    def view(self, seat: int) -> dict[str, Any]:
        view = self.observation(seat) | {"action_ids": list(self.moves.get(seat, {}).values())}
        if library.can_be_rebuilt(self.kind):
            view |= {"game": self.game_text, "history": self.state.history()}
        return view

    def observation(self, seat: int) -> dict[str, Any]:
        seen = {"text": self.shown(seat, "string")}
        if self.options.get(TENSOR_OPTION):
            seen["tensor"] = self.shown(seat, "tensor")
        return seen

    def shown(self, seat: int, form: str) -> Any:
        """The information state, which recalls all that the seat has seen, or the observation.

        With nothing hidden the first is a mere list of actions, and the second is the board.
        """
        sources = [f"observation_{form}", f"information_state_{form}"]
        if library.hides_information(self.kind):
            sources.reverse()
        source = next(each for each in sources if getattr(self.kind, f"provides_{each}"))
        return getattr(self.state, source)(seat)

    def scores(self) -> list[float]:
        return list(self.state.returns())

    def picture(self) -> str:
        return str(self.state)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.state, twin.chosen = self.state.clone(), self.chosen.copy()
        twin.random, twin._untold = copy.copy(self.random), self._untold.copy()
        return twin


def named_actions(state: Any, seat: int) -> dict[str, int]:
    """The seat's legal actions by name. Those that share a name get their number too: `pass #3`."""
    actions = state.legal_actions(seat)
    names = [" ".join(state.action_to_string(seat, action).split()) for action in actions]
    uses = Counter(names)
    return {
        name if name and uses[name] == 1 else f"{name} #{action}".lstrip(): action
        for name, action in zip(names, actions, strict=True)
    }
