"""What it takes to run a tournament again."""

import json
import shlex
from typing import Any

from referee.store.tournaments import COMPARE, CONTEST, Tournament

# A list of what may be published: other keys give the organiser's paths and addresses.
_PUBLIC = (
    *("game", "bots", "players", "format", "best_of", "first_to", "deals", "rounds", "max_matches"),
    *("clock", "move_ms", "start_ms", "rating", "sandbox", "memory_mb", "elo0", "elo1"),
)
_FILE_ONLY = ("format", "bots", "options")


def rerun(tournament: Tournament, *, with_seed: bool) -> str:
    """A tournament file; or for a comparison, which has no file, a command."""
    setting = tournament.setting
    keys = {key: tournament.config[key] for key in _PUBLIC if key in tournament.config}
    keys |= {"seed": tournament.seed} if with_seed else {}
    keys["options"] = setting.options
    if setting.clock == "race":
        keys["tick_ms"] = setting.tick_ms
    if tournament.format == COMPARE:
        return _command(keys)
    if tournament.format == CONTEST:
        del keys["format"]
    options = keys.pop("options")
    lines = [f"{key} = {_toml(value)}" for key, value in keys.items()]
    return "\n".join([*lines, "", "[options]", *(f"{k} = {_toml(v)}" for k, v in options.items())])


def _toml(value: object) -> str:
    # JSON spells these strings, numbers and lists as TOML does.
    return json.dumps(value, ensure_ascii=False)


def _command(keys: dict[str, Any]) -> str:
    old, new, *opponents = keys["bots"]
    words = ["referee", "compare", new, old]
    words += [f"--against={bot}" for bot in opponents]
    words += [f"--option={name}={value}" for name, value in keys["options"].items()]
    for key, value in keys.items():
        if key not in _FILE_ONLY and value is not False:
            words.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return " \\\n  ".join([shlex.join(words[:4]), *map(shlex.quote, words[4:])])
