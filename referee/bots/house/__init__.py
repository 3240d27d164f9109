"""The bots that come with the referee. They are snapshotted and run like anyone else's."""

import re
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from referee.bots.archive import Member
from referee.bots.manifest import PYTHON
from referee.bots.snapshot import Snapshot, manifest_member, script_members, snapshot_of
from referee.errors import InputError, suggest
from referee.games.registry import GAMES
from referee.match.actions import Action
from referee.match.messages import Turn
from referee.rules.game import Strategy

HOUSE_BOTS = ("random", "greedy", "expert")

_SCRIPT = """\
# The house bot `{name}`.

{imports}
from referee.kit import run

STRATEGIES = {{
{strategies}
}}


def play(turn):
    return STRATEGIES[turn.start.game](turn)


if __name__ == "__main__":
    run(play)
"""


def house_function(name: str) -> Callable[[Turn], Action]:
    """It plays every built-in game. Its strategies load now, and not in a turn's think time."""
    return partial(_play, {game: each.load() for game, each in _strategies(name).items()})


def _play(strategies: dict[str, Callable[[Turn], Action]], turn: Turn) -> Action:
    return strategies[turn.start.game](turn)


def house_snapshot(name: str) -> Snapshot:
    """One for all the built-in games. It holds its strategies, and so changes when they do."""
    if name not in HOUSE_BOTS:
        raise InputError(f"unknown house bot {name!r}. {suggest(name, HOUSE_BOTS)}")
    if name == "random":
        return snapshot_of(script_members(Path(__file__).with_name("uniform.py")), name, name)
    strategies = _strategies(name)
    copies = {each.module: "_".join(each.module.split(".")[2:]) for each in strategies.values()}
    script = _SCRIPT.format(
        name=name,
        imports="\n".join(f"import {copy}" for copy in copies.values()),
        strategies="\n".join(
            f'    "{game}": {copies[each.module]}.{each.function},'
            for game, each in strategies.items()
        ),
    )
    sources = {name: script} | {copy: _source_on_kit(module) for module, copy in copies.items()}
    members = [Member.holding(f"{stem}.py", text.encode()) for stem, text in sources.items()]
    return snapshot_of([*members, manifest_member([PYTHON, f"{name}.py"])], name, name)


def _strategies(name: str) -> dict[str, Strategy]:
    found = {game.name: game.bots.get(name) for game in GAMES.values()}
    return {game: each for game, each in found.items() if isinstance(each, Strategy)}


def _source_on_kit(module: str) -> str:
    """A stored bot outlives this release, so it imports from the kit, whose names stay."""
    spec = find_spec(module)
    assert spec and spec.origin
    source = Path(spec.origin).read_text(encoding="utf-8")
    return re.sub(r"(?m)^from referee\.\S+", "from referee.kit", source)
