"""Fits a starter bot to one game."""

import json
import random
import re
import textwrap
from pathlib import Path

import msgspec

from referee.arena.game.host import open_engine
from referee.arena.job import Hosting
from referee.bots.manifest import MANIFEST_FILE
from referee.errors import InputError
from referee.match.messages import read_json
from referee.match.position import MoverTurn, Position, SeatMove
from referee.match.setting import Setting
from referee.resources import shipped
from referee.text import printable
from referee.workshop.starters.kits import Kit

_TICKS_BEFORE_THE_EXAMPLE = 4
_WIDTH = 96
_MOST_LINES = 12  # of each part of the comment


class GameIntroduction(msgspec.Struct, frozen=True):
    name: str
    description: list[str] | None  # its paragraphs; None for a TIC game

    def fit(self, kit: Kit, bot: Path) -> None:
        """Change the plain starter in the folder `bot`."""
        manifest = bot / MANIFEST_FILE
        _write(manifest, f"games = {json.dumps([self.name])}\n", manifest)
        if self.description:
            comment = as_comment(self.description, kit.line_comment)
            template = shipped("clients") / "open_game" / Path(kit.starter).name
            _write(bot / kit.starter, f"{comment}\n\n", template)


def _write(target: Path, head: str, rest: Path) -> None:
    target.write_bytes(head.encode() + rest.read_bytes())


def describe_game(setting: Setting, hosting: Hosting) -> GameIntroduction:
    """It runs the rules of an open game, for an example of what a bot is sent."""
    game = setting.rules
    if not setting.is_open:
        return GameIntroduction(game.name, None)
    if game.is_outside:
        raise InputError(
            f"{game.name} has an outside referee, whose bots speak its protocol and use no kit. "
            "Start from that game's own example bot."
        )
    turn = _example_turn(setting, hosting)
    moves = "Examples of moves" if game.free_moves else "Its legal moves"
    description = [
        # Python takes a word such as "coding:" in the first two lines for an order.
        "A starter bot. `referee games GAME` shows the whole of its game's rules.",
        "",
        f"{game.title}. {game.summary}".strip(),
        *([f"Options: {_as_json(setting.options)}"] if setting.options else []),
        "",
        f"A state that seat {turn.seat} was shown: {_as_json(read_json(turn.state))}",
        f"{moves}: {_as_json(turn.legal)}",
    ]
    return GameIntroduction(game.name, description)


def _example_turn(setting: Setting, hosting: Hosting) -> MoverTurn:
    """A few moves into a match, since a first state is often empty."""
    chance = random.Random(0)
    with open_engine(setting.rules, hosting) as engine:
        turns = engine.start(setting.players, setting.options, f"{1:032x}").turns
        if not turns:
            raise InputError(f"{setting.game} ended before any move. Run `referee game check`.")
        for _ in range(_TICKS_BEFORE_THE_EXAMPLE):
            moves = [SeatMove(turn.seat, chance.choice(turn.legal)) for turn in turns]
            position = engine.play(moves, [])
            if not (isinstance(position, Position) and position.turns):
                break
            turns = position.turns
    return turns[0]


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def as_comment(paragraphs: list[str], marker: str) -> str:
    """Line comments that no text can end early, or stretch over the code that follows."""
    lines = []
    for paragraph in paragraphs:
        words = paragraph[: 2 * _WIDTH * _MOST_LINES].replace("\ufeff", "").split()  # for Go
        text = printable(" ".join(words))
        wrapped = textwrap.wrap(
            text, _WIDTH, max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False
        )
        lines += wrapped or [""]
    return "\n".join(f"{marker} {_inert(line)}".rstrip() for line in lines)


def _inert(line: str) -> str:
    # Java reads \u000a even in a comment, unless its backslash is escaped.
    line = re.sub(r"(?<!\\)(\\\\)*\\(?=u)", r"\g<0>\\", line)
    line = re.sub(r"(\\|\?\?/)$", r"\1.", line)  # C++ would join the next line to this one
    return re.sub(r"^(?=[@+])", "'", line)  # as in @ts-nocheck and +build
