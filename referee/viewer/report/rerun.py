"""What it takes to run a tournament again."""

import json
import shlex
from typing import Any

from referee.store.tournaments import Tournament

# Where things are on the organiser's machine is nothing to publish, and a finding is no setting.
_LEFT_OUT = ("report", "wheelhouse", "sandbox_paths", "finding")
_FILE_ONLY = ("version", "format", "bots", "options")


def rerun(tournament: Tournament, *, with_seed: bool) -> str:
    """A tournament file; or for a comparison, which has no file, a command."""
    setting = tournament.setting
    keys = {key: value for key, value in tournament.config.items() if key not in _LEFT_OUT}
    keys |= {"seed": tournament.seed} if with_seed else {}
    keys["options"] = setting.options
    if setting.clock == "race":
        keys["tick_ms"] = setting.tick_ms
    if tournament.format == "compare":
        return _command(keys)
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
    return shlex.join(words)
