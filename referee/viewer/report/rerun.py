"""What it takes to run a tournament again."""

import json
import re
import shlex
from typing import Any

from referee import openspiel
from referee.store.games import game_reference
from referee.store.tournaments import COMPARE, CONTEST, GRADE, TUNE, Tournament
from referee.viewer.report.tuning import tune_words

# A list of what may be published: other keys give the organiser's paths and addresses.
_PUBLIC = (
    *("bots", "players", "format", "best_of", "first_to", "deals", "rounds", "max_matches"),
    *("rank_by", "title"),
    *("clock", "move_ms", "bank_ms", "start_ms", "rating", "sandbox", "memory_mb", "elo0", "elo1"),
)
_FILE_ONLY = ("format", "rank_by", "title", "bots", "options")


def rerun(tournament: Tournament, *, with_seed: bool, keep_going: bool) -> str:
    """A tournament file; or for a comparison, a tuning or a grading, which have none, a command."""
    setting = tournament.setting
    is_installed = setting.game.startswith(openspiel.PREFIX)  # so it needs no stored version
    keys: dict[str, Any] = {"game": setting.game if is_installed else game_reference(setting.rules)}
    keys |= {key: tournament.config[key] for key in _PUBLIC if key in tournament.config}
    # Not `sandbox = false`: a reader who copies it would run these bots loose.
    keys = {key: value for key, value in keys.items() if value is not False}
    keys |= {"seed": tournament.seed} if with_seed else {}
    keys |= {"keep_going": True} if keep_going else {}
    # Even where they are the game's own, since a later release may have other defaults.
    if setting.by_payoff or setting.declaration:
        keys["scoring"] = setting.scoring
    if setting.book:
        keys["openings"] = setting.book[:12]  # and not the organiser's path
    elif setting.opening_moves or (
        setting.declaration and not (setting.rules.race or setting.rules.is_outside)
    ):
        keys["opening_moves"] = setting.opening_moves
    keys["options"] = setting.options
    if setting.clock == "race":
        keys["tick_ms"] = setting.tick_ms
    if tournament.format == COMPARE:
        return _command(["referee", "compare", *keys["bots"][1::-1]], keys)
    if tournament.format == TUNE:
        return _command(tune_words(tournament), keys)
    if tournament.format == GRADE:
        fixed = ("sandbox", "rating", "keep_going")  # it has no such flags
        flags = {key: value for key, value in keys.items() if key not in fixed}
        return _command(["referee", "grade", "--name", "again"], flags, first_opponent=0)
    if tournament.format == CONTEST:
        del keys["format"]
    options = keys.pop("options")
    lines = [f"{key} = {_toml(value)}" for key, value in keys.items()]
    lines += ["", "[options]"] if options else []
    return "\n".join([*lines, *(f"{_key(name)} = {_toml(options[name])}" for name in options)])


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    # JSON spells these strings, numbers and lists as TOML does.
    return json.dumps(value, ensure_ascii=False)


def _command(words: list[str], keys: dict[str, Any], first_opponent: int = 2) -> str:
    words += [f"--against={bot}" for bot in keys["bots"][first_opponent:]]
    words += [f"--option={name}={value}" for name, value in keys["options"].items()]
    for key, value in keys.items():
        if key not in _FILE_ONLY:
            words.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return " \\\n  ".join([shlex.join(words[:4]), *map(shlex.quote, words[4:])])
