"""Engines' own scores, and the rules that end a match early by them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec

from referee.errors import InputError

ADJUDICATED = "adjudicated"  # the reason of such a result


class Evaluation(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """What an engine made of the position as it moved, from its own side."""

    cp: int | None = None  # hundredths of a pawn
    mate: int | None = None  # in so many moves; not above 0 if it is the one to be mated
    depth: int = 0

    def __str__(self) -> str:
        """As in the comments of a PGN file: +0.31/12, or -M4/20."""
        if self.mate is None:
            return f"{(self.cp or 0) / 100:+.2f}/{self.depth}"
        return f"{'+' if self.mate > 0 else '-'}M{abs(self.mate)}/{self.depth}"


class Threshold(NamedTuple):
    centipawns: int
    moves: int  # in a row
    from_move: int = 0

    @classmethod
    def parse(cls, key: str, text: str) -> Self:
        """`key` is resign_at or draw_at."""
        count, form = {
            "resign_at": (2, "CENTIPAWNS/MOVES, such as 600/3"),
            "draw_at": (3, "CENTIPAWNS/MOVES/FROM_MOVE, such as 10/8/40"),
        }[key]
        parts = [part.strip() for part in text.split("/")]
        is_whole = all(re.fullmatch("[0-9]{1,6}", part) for part in parts)
        if not (is_whole and len(parts) == count and int(parts[1])):
            raise InputError(f"{key} must be {form}, not {text!r:.80}.")
        return cls(*map(int, parts))


class Adjudicator(msgspec.Struct, frozen=True):
    """For two seats. A move with no score breaks a run, so only engines are ever judged."""

    resign_at: Threshold | None
    draw_at: Threshold | None
    losing: tuple[int, ...] = (0, 0)  # by seat: for how many moves in a row it has said so
    level: tuple[int, ...] = (0, 0)

    @classmethod
    def of(cls, resign_at: str, draw_at: str) -> Self | None:
        resign = Threshold.parse("resign_at", resign_at) if resign_at else None
        draw = Threshold.parse("draw_at", draw_at) if draw_at else None
        return cls(resign, draw) if resign or draw else None

    def after(self, seat: int, evaluation: Evaluation | None) -> Self:
        cp, mate = (evaluation.cp, evaluation.mate) if evaluation else (None, None)
        is_losing = mate is not None and mate <= 0
        if self.resign_at and cp is not None:
            is_losing = cp <= -self.resign_at.centipawns
        is_level = self.draw_at and cp is not None and abs(cp) <= self.draw_at.centipawns
        losing, level = [*self.losing], [*self.level]
        losing[seat] = losing[seat] + 1 if is_losing else 0
        level[seat] = level[seat] + 1 if is_level else 0
        return msgspec.structs.replace(self, losing=tuple(losing), level=tuple(level))

    def loser(self) -> int | None:
        runs = enumerate(self.losing)
        return next((s for s, run in runs if self.resign_at and run >= self.resign_at.moves), None)

    def is_draw(self, moves_made: Sequence[int]) -> bool:
        if not self.draw_at:
            return False
        return min(self.level) >= self.draw_at.moves and min(moves_made) >= self.draw_at.from_move
