"""The conditions of a match, and the built-in games that they can name.

Ratings compare bots under the same conditions only.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from referee.errors import InputError, suggest
from referee.match.adjudication import Adjudicator
from referee.match.time_control import TimeControl
from referee.rules import Game
from referee.rules.spec import GameSpec, OptionValue, ScoreRange, Scoring

Clock = Literal["race", "lockstep"]
Opening = tuple[str, ...]

RACE_TICK_MS = 5  # many times what a transport adds to a move, so that it decides no race


class Book(msgspec.Struct, frozen=True):
    """The same openings are the same book, however a file orders and spells them."""

    digest: str
    size: int
    openings: tuple[Opening, ...] = ()  # left out of one that is stored already

    @classmethod
    def of(cls, openings: Iterable[Opening]) -> "Book":
        import hashlib  # so that a bot starts without OpenSSL

        ordered = tuple(sorted(set(openings)))
        return cls(hashlib.sha256(msgspec.json.encode(ordered)).hexdigest(), len(ordered), ordered)


class MatchConditions(msgspec.Struct, frozen=True):
    game: str
    players: int
    options: dict[str, OptionValue]
    clock: Clock
    tick_ms: int
    move_ms: int
    bank_ms: int = 0
    built_in: type[Game] | None = None
    declaration: GameSpec | None = None  # of a game that is not built in
    scoring: Scoring = "places"
    score_range: ScoreRange | None = None  # of payoffs, if the game says
    opening_moves: int = 0  # how many the referee makes at random
    book: str | None = None  # in place of those, the digest of a `Book`
    book_size: int = 0  # how many openings the deals draw from
    opening: Opening = ()  # only in the setting of one match: the moves that it begins with
    tc: str = ""  # a `TimeControl`, in place of `move_ms` and `bank_ms`
    resign_at: str = ""  # each a `Threshold`
    draw_at: str = ""

    def with_time_control(self, tc: str | None) -> "MatchConditions":
        if not tc or self.rules.is_outside:
            return self
        return msgspec.structs.replace(self, tc=str(TimeControl.parse(tc)), move_ms=0, bank_ms=0)

    def with_adjudication(self, resign_at: str | None, draw_at: str | None) -> "MatchConditions":
        resign_at, draw_at = resign_at or "", draw_at or ""
        if Adjudicator.of(resign_at, draw_at) and not self.hooks.scored_by_result:
            raise InputError(
                f"only chess can be adjudicated by its engines' scores, and not {self.game}."
            )
        return msgspec.structs.replace(self, resign_at=resign_at, draw_at=draw_at)

    def beginning_with(self, line: Opening) -> "MatchConditions":
        """Of the one match that gets this line of a book."""
        if line and (option := self.hooks.position_option):
            options = self.options | {option: line[0]}
            return msgspec.structs.replace(self, options=options, opening=line[1:])
        return msgspec.structs.replace(self, opening=line)

    @property
    def book_line(self) -> Opening:
        """What `beginning_with` was given."""
        option = self.book and self.hooks.position_option
        return (str(self.options[option]), *self.opening) if option else self.opening

    def with_openings(
        self, moves: int, book: str | None = None, book_size: int = 0, opening: Opening = ()
    ) -> "MatchConditions":
        if moves or book or opening:
            if self.rules.race:
                raise InputError(f"{self.game} is a race, so it can have no openings.")
            if self.hooks.recorded_deck:
                raise InputError(f"{self.game} takes no openings: its cards vary every deal.")
            if self.rules.is_outside:
                raise InputError(
                    f"{self.game} has an outside referee, which plays whole matches by itself. So "
                    "it can have no openings."
                )
        return msgspec.structs.replace(
            self, opening_moves=moves, book=book, book_size=book_size, opening=opening
        )

    @property
    def rules(self) -> GameSpec:
        return self.declaration or self.hooks.declaration()

    @property
    def hooks(self) -> type[Game]:
        """The class of a built-in game. Any other has the defaults, whatever it may claim."""
        return self.built_in or Game

    @property
    def has_par(self) -> bool:
        """Whether the game can tell the best score there is in a solo deal."""
        return self.hooks.solo_par is not Game.solo_par

    @property
    def by_payoff(self) -> bool:
        return self.scoring == "payoff"

    @property
    def score_sign(self) -> int:
        """What to multiply a score by, so that more is better."""
        return -1 if self.rules.lower_is_better(self.players) else 1

    def delay(self, think_us: int) -> int:
        """How many ticks after its turn an action lands."""
        return think_us // (self.tick_ms * 1000) if self.clock == "race" else 0

    def label(self) -> str:
        """All but the game's name, in the words of a tournament file. No two settings share one."""
        parts = [f"players={self.players}"]
        if self.declaration and (source := self.declaration.source):
            parts.insert(
                0, f"game={self.game}@{source.version or source.digest[:12] or source.kind}"
            )
        parts += [
            f"{name}={_spelled(value)}" for name, value in self.options.items() if value != ""
        ]
        if self.by_payoff:
            parts.append("scoring=payoff")
        if self.opening_moves:
            parts.append(f"opening_moves={self.opening_moves}")
        if self.book:
            parts.append(f"openings={self.book[:12]}")
        if self.rules.is_outside:
            return " ".join(parts)
        parts.append(f"clock={self.clock}")
        if self.clock == "race":
            parts.append(f"tick_ms={self.tick_ms}")
        parts.append(f"tc={self.tc}" if self.tc else f"move_ms={self.move_ms}")
        for key in ("bank_ms", "resign_at", "draw_at"):
            if value := getattr(self, key):
                parts.append(f"{key}={value}")
        return " ".join(parts)


class GameRegistry(dict[str, type[Game]]):
    """The built-in games, by name. What must know them is given one, and so imports no game."""

    def __init__(self, *games: type[Game]) -> None:
        super().__init__((game.name, game) for game in games)
        # table.proto has fields for one set.
        (self.typed_messages,) = {game.typed_messages for game in games if game.typed_messages}

    def find(self, name: str) -> type[Game]:
        """The game that a person means by `name`: its name or its title, in any letter case."""
        for game in self.values():
            if _letters(name) == _letters(game.name):
                return game
        raise InputError(f"unknown game {name!r}. {suggest(name, self)}")

    def conditions(
        self,
        game: str | type[Game] | GameSpec,
        players: int = 2,
        options: Mapping[str, object] | None = None,
        clock: Clock = "race",
        tick_ms: int | None = None,
        move_ms: int = 1000,
        bank_ms: int = 0,
        scoring: Scoring | None = None,
        score_range: ScoreRange | None = None,
    ) -> MatchConditions:
        """Checked and complete, and equal for any two ways to ask for the same conditions."""
        found = self.find(game) if isinstance(game, str) else game
        rules = found if isinstance(found, GameSpec) else found.declaration()
        built_in = self.get(rules.name)
        if built_in and (found is built_in or found == built_in.declaration()):
            found = built_in
        elif built_in and built_in.typed_messages:  # bots know these by their names alone
            raise InputError(f"{rules.name} is the name of a built-in game. Choose another.")
        settled = found.complete_options(players, options or {})
        if rules.is_outside:  # which times its own bots
            clock, move_ms = "lockstep", 0  # so that flags with no effect split no ratings
        if not rules.race or players == 1:
            clock = "lockstep"  # there is nobody to race
        if clock == "lockstep" or tick_ms is None:
            tick_ms = rules.tick_ms or (RACE_TICK_MS if clock == "race" else 1)
        if not move_ms:
            bank_ms = 0  # there is no deadline to put off
        built_in, spec = (built_in, None) if found is built_in else (None, rules)
        scoring = scoring or rules.scoring
        score_range = (score_range or rules.score_range) if scoring == "payoff" else None
        times = clock, tick_ms, move_ms, bank_ms
        return MatchConditions(
            rules.name, players, settled, *times, built_in, spec, scoring, score_range
        )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _spelled(value: OptionValue) -> str:
    if isinstance(value, str) and value.split() == [value] and '"' not in value:
        return value
    return msgspec.json.encode(value).decode()
