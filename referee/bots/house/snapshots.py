"""The house bots of a game: the referee's, and those in its own `bots`, which come first."""

import json
from contextlib import ExitStack
from itertools import cycle, islice

from referee.bots.archive import Member
from referee.bots.game_files import game_manifest
from referee.bots.house import HOUSE_BOTS, house_snapshot
from referee.bots.manifest import MANIFEST_FILE, OWN_BOT_AS_STORED, PYTHON
from referee.bots.names import default_name
from referee.bots.snapshot import Snapshot, snapshot_members, snapshot_of
from referee.errors import InputError
from referee.rules.spec import GameSpec
from referee.text import printable


def house_bots(game: GameSpec) -> tuple[str, ...]:
    """An outside referee has none, since it speaks a protocol of its own."""
    if game.is_outside:
        return ()
    return tuple(dict.fromkeys(["random", *game.bots]))


def house_field(game: GameSpec, players: int) -> tuple[str, ...]:
    """Each house bot once, and again as often as it takes to fill a table."""
    if not (names := house_bots(game)):
        raise InputError(f"{game.name} has no house bots. Name some bots with --bot.")
    return tuple(islice(cycle(names), max(players, len(names))))


def house_bot_name(word: str, game: GameSpec) -> str | None:
    """The house bot that it means, in any letter case. The game may lack one of the referee's."""
    return next((name for name in (*game.bots, *HOUSE_BOTS) if name.lower() == word.lower()), None)


def house_bot_snapshot(name: str, game: GameSpec) -> Snapshot:
    """The game's files must be in the cache."""
    if name not in (names := house_bots(game)):
        advice = f"It has {', '.join(names)}." if names else "Its bots speak its own protocol."
        raise InputError(printable(f"{game.name} has no house bot {name}. {advice}"))
    return _own_snapshot(name, game) if game.source and name in game.bots else house_snapshot(name)


def _own_snapshot(name: str, game: GameSpec) -> Snapshot:
    """It changes when the game does, since the function may call any of the game's code."""
    run = [PYTHON, "-P", "-m", OWN_BOT_AS_STORED, name]
    lines = [f"games = {_toml([game.name])}"]
    with ExitStack() as stack:
        members: list[Member] = []
        if game.archive:
            manifest = game_manifest(game.archive)
            members = stack.enter_context(snapshot_members(game.archive))
            lines.append(f"run = {_toml([*run, game.name, manifest.python])}")
            lines.append(f"build = {_toml(manifest.program.build)}")
            lines += [f"env.{key} = {_toml(text)}" for key, text in manifest.program.env.items()]
        else:
            assert game.source
            digest = game.source.digest
            lines += [f"run = {_toml([*run, game.name])}", f"# for the installed code {digest}"]
        members = [member for member in members if member.name != MANIFEST_FILE]
        members.append(Member.holding(MANIFEST_FILE, "\n".join([*lines, ""]).encode()))
        return snapshot_of(members, default_name(name), printable(name))


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
