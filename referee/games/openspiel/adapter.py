"""One `Game` that plays any of OpenSpiel's, and a subclass of it for each that fits."""

import copy
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import Any, ClassVar, Self

import pyspiel
from msgspec.structs import replace

from referee.errors import InputError, suggest
from referee.games.openspiel import expert, library
from referee.rules import Game, Option
from referee.rules.spec import LARGEST_PAYOFF, MOST_SEATS, OPENSPIEL_PREFIX, GameSpec
from referee.text import counted, fold_key

GAME_TYPES: dict[str, Any] = {kind.short_name: kind for kind in pyspiel.registered_games()}

# Parameters that the referee sets, so they are no options.
SEED_PARAMETERS = ("rng_seed", "seed")
_SEAT_PARAMETERS = ("players", "num_players", "numPlayers")
_COLOUR_PARAMETER = "ansi_color_output"
_SET_BY_REFEREE = (*_SEAT_PARAMETERS, *SEED_PARAMETERS, _COLOUR_PARAMETER)

_TENSOR_OPTION = "tensor"
# Left out, these follow from board_size, and not from the default that OpenSpiel lists. So ours is
# -1, or to give the listed one could not be told from giving none.
_FOLLOWING = {
    **dict.fromkeys(("hex", "dark_hex", "dark_hex_ir"), ("num_rows", "num_cols")),
    "quoridor": ("wall_count",),
}
_FEN = re.compile(r"(?:[\w?+~ ]+/){3,}")  # a seat's may have "?" or " " for a square
_RANKS = "23456789TJQK"


class OpenSpielGame(Game):
    short_name: ClassVar[str]
    edition: ClassVar[int]
    defaults: ClassVar[Mapping[str, Any]]  # of all its parameters

    @classmethod
    def parameters(cls, players: int, options: Mapping[str, Any]) -> library.Parameters:
        wanted = {**options, **dict.fromkeys(_SEAT_PARAMETERS, players), _COLOUR_PARAMETER: False}
        # Defaults are left out, since some follow from other parameters, as hex's rows do.
        return tuple(
            (name, wanted[name])
            for name, default in cls.defaults.items()
            if wanted.get(name, default) != default
        )

    @classmethod
    def facts(cls, players: int, options: Mapping[str, Any]) -> library.Facts:
        return library.facts(cls.short_name, cls.parameters(players, options))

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
        self.deal: list[str] = []  # the names of chance's first outcomes
        self.advance(is_deal=True)

    def advance(self, is_deal: bool = False) -> None:
        """Play chance, up to the next moves of seats, and name those."""
        state = self.state
        while state.is_chance_node():
            for seat in () if is_deal else self.observers:
                self.tell(seat, self.observation(seat))
            actions, weights = zip(*state.chance_outcomes(), strict=True)
            (outcome,) = self.random.choices(actions, weights)
            if is_deal:
                self.deal.append(state.action_to_string(state.current_player(), outcome))
            state.apply_action(outcome)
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
        if self.options.get(_TENSOR_OPTION):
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

    def picture(self, seat: int | None = None) -> str | None:
        if self.edition < 3:
            return str(self.state) if seat is None else None
        if seat is not None:  # from its own text alone, so that it gives nothing away
            return self.redrawn(self.shown(seat, "string"))
        if drawn := self.redrawn(text := str(self.state)):
            return drawn
        is_terse = self.deal and "\n" not in text  # a row of bare numbers, as in liar's dice
        return f"{text}\nChance: {', '.join(self.deal)}" if is_terse else text

    def redrawn(self, text: str) -> str | None:
        """For people, if OpenSpiel's text is a code."""
        if self.short_name.endswith(("kuhn_poker", "leduc_poker")):
            return self.with_card_names(text)
        return board_of(text, self.short_name == "shogi")

    def with_card_names(self, text: str) -> str:
        """These two only number their cards, from the lowest. There is a rank more than seats."""
        ranks, is_kuhn = _RANKS[-self.players - 1 :], self.short_name == "kuhn_poker"
        suits = [""] if is_kuhn or self.options.get("suit_isomorphism") else "♠♥"
        cards = {str(n): "".join(card) for n, card in enumerate(product(ranks, suits))}
        bets = {"p": "Pass", "b": "Bet", "0": "Fold", "1": "Call", "2": "Raise"}
        if is_kuhn:  # as in "0 2 pb"
            dealt = text.rstrip("pb")
            text = f"Cards: {dealt}\nBets: {' '.join(text.removeprefix(dealt))}"
        text = text.replace("][", "\n").replace("[Observer", "Observer").removesuffix("]")
        lines = []
        for line in text.splitlines():
            label, _, codes = line.partition(":")
            if label.startswith(("Cards", "Private", "Public")):
                line = f"{label}: {' '.join(cards.get(code, '-') for code in codes.split())}"
            elif label in ("Bets", "Round1", "Round2"):
                line = f"{label}: {', '.join(bets[code] for code in codes.split())}"
            lines.append(line)
        return "\n".join(lines)

    def reason(self) -> str | None:
        """OpenSpiel gives none. Only its chess-like states tell enough to work one out."""
        if self.edition < 3:
            return None
        state, is_draw = self.state, self.players > 1 and len(set(self.scores())) == 1
        if hasattr(state, "num_repetitions"):
            board, is_shogi = state.board(), self.short_name == "shogi"
            if not (board.has_legal_moves(False) if is_shogi else board.has_legal_moves()):
                return "a stalemate" if is_draw else "checkmate"
            if state.is_repetition_end() if is_shogi else state.is_repetition_draw():
                return "repetition"
        if is_draw and self.short_name == "chess":
            is_fifty = int(str(state).split()[4]) >= 100
            return "the fifty-move rule" if is_fifty else "insufficient material"
        return "a draw" if is_draw else None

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


def board_of(text: str, is_shogi: bool) -> str | None:
    """Of a text that begins with a FEN. The rest of it follows, such as who is to move."""
    if not (fen := _FEN.match(text)):
        return None
    size, squares = fen[0].count("/") + 1, list[str]()
    for square in re.finditer(r"\+?[^/]~?", text):  # "+" and "~" mark a promoted piece
        squares += "." * int(square[0]) if square[0].isdigit() else [square[0]]
        if len(squares) >= size * size:
            break
    ranks, files = "987654321"[-size:], "abcdefghi"[:size]
    if is_shogi:
        ranks, files = files, ranks
    squares += files
    lines = [
        rank + "".join(each.rjust(3) for each in squares[row * size : (row + 1) * size])
        for row, rank in enumerate(f"{ranks} ")
    ]
    return "\n".join([*lines, "", text[square.end() :].strip()])


def find_type(name: str) -> Any:
    for kind in GAME_TYPES.values():
        if fold_key(kind.short_name) == fold_key(name):
            if reason := misfit(kind):
                raise InputError(
                    f"{OPENSPIEL_PREFIX}{kind.short_name} cannot be played here: {reason}."
                )
            return kind
    hint = suggest(name[:80], GAME_TYPES)
    if "(" in name:
        hint = "Give its parameters with --option."
    elif not hint.startswith("Did"):
        hint = "`referee games --openspiel` lists them."
    raise InputError(f"OpenSpiel has no game {name!r:.80}. {hint}")


def misfit(kind: Any) -> str | None:
    """Why the referee cannot run a game, if it cannot."""
    if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
        return "it is a mean-field game, which has a population in place of seats"
    if kind.action_structs_only:
        return "it does not list its legal actions"
    if not kind.default_loadable:
        return "it is built from another game or from a file"
    if kind.utility == pyspiel.GameType.Utility.IDENTICAL and kind.max_num_players > 1:
        return "it is cooperative, so every seat gets the same score and none can be ranked"
    return None


@cache
def game_class(name: str, edition: int) -> type[Game]:
    kind = GAME_TYPES[name]
    following = _FOLLOWING.get(name, ()) if edition > 1 else ()
    defaults = kind.parameter_specification | dict.fromkeys(following, -1)
    options = [
        Option(parameter, default, meaning="-1 follows board_size" * (parameter in following))
        for parameter, default in defaults.items()
        # A match must not depend on a file, which may change, or be missing on a cluster.
        if parameter not in _SET_BY_REFEREE and not parameter.endswith("_file")
    ]
    if kind.provides_observation_tensor or kind.provides_information_state_tensor:
        options.append(Option(_TENSOR_OPTION, False, meaning="add the seat's tensor to its state"))
    seats = range(kind.min_num_players, min(kind.max_num_players, MOST_SEATS) + 1)
    expert_note = (
        "The house bot expert is OpenSpiel's MCTS."
        if library.suits_mcts(kind)
        else "It has no expert: MCTS needs turns, nothing hidden, and scores only at the end."
    )
    declared = {
        "__module__": __name__,
        "__doc__": f"{kind.long_name}, as OpenSpiel plays it.\n\n"
        f"OpenSpiel's documentation has the rules, and explains the options.\n{expert_note}",
        "name": OPENSPIEL_PREFIX + name,
        "title": kind.long_name,
        "short_name": name,
        "edition": edition,
        "defaults": defaults,
        "seats": seats,
        "declared_options": options,
        "simultaneous": library.is_simultaneous(kind),
        "hidden_moves": library.hides_information(kind),
        "score_name": "return",
        "scoring": library.scoring(name),
        "bots": {"expert": expert.play} if library.suits_mcts(kind) else {},
    }
    return type(name, (OpenSpielGame,), declared)
