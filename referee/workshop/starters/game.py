"""Writes a starter game."""

from pathlib import Path
from typing import NamedTuple

from referee.errors import InputError, suggest
from referee.resources import shipped
from referee.workshop.new_folder import copy_tree, refuse_clashes, writing_in


class GameStarter(NamedTuple):
    language: str  # also its folder, in clients/games
    aliases: tuple[str, ...]
    title: str
    rules_file: str
    house_bots: tuple[str, str]  # for a first series


GAME_STARTERS = (
    GameStarter("python", ("py",), "Connect Four", "connect_four.py", ("greedy", "random")),
    GameStarter("javascript", ("js", "node"), "Light Cycles", "light-cycles.mjs", ("random",) * 2),
)


def find_game_starter(language: str) -> GameStarter:
    for starter in GAME_STARTERS:
        if language.strip().lower() in (starter.language, *starter.aliases):
            return starter
    hint = suggest(language, [starter.language for starter in GAME_STARTERS])
    raise InputError(
        f"There is no starter game in {language!r:.80}. {hint} A game can be a program in any "
        "language: see docs/game-programs.md."
    )


def write_game_starter(starter: GameStarter, folder: Path) -> None:
    """Put its files in `folder`, beside anything that it holds."""
    with writing_in(folder, "a game"):
        refuse_clashes(folder, ["game.toml", starter.rules_file])
        copy_tree(shipped("clients") / "games" / starter.language, folder, ("__pycache__", ".*"))
