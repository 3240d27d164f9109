"""`bot.toml`: how to build and run a bot."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any

import msgspec

from referee.bots.names import checked_name
from referee.errors import InputError, suggest
from referee.games import GAMES, find_game
from referee.text import MIB, decode, parse_toml

MANIFEST_FILE = "bot.toml"
MAX_MANIFEST_BYTES = MIB
PYTHON = "{python}"

_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?(&\d)?|<")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MAX_COMMAND_BYTES = 32_000  # what every system can execute


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    name: str = ""
    """Empty unless the file gives one; `Snapshot.name` is what the bot goes by."""
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    games: tuple[str, ...] = tuple(GAMES)
    env: dict[str, str] = {}

    @property
    def uses_python(self) -> bool:
        return any(PYTHON in word for word in (*self.run, *self.build))


def parse_manifest(data: bytes, source: str) -> Manifest:
    if len(data) > MAX_MANIFEST_BYTES:
        raise InputError(f"{source}: larger than the limit of 1 MiB for such a file.")
    document = parse_toml(decode(data), source)
    keys = Manifest.__struct_fields__
    for key in document:
        if key not in keys:
            raise InputError(f"{source}: unknown key {key!r}. {suggest(key, keys)}")
    env = _environment(document.get("env", {}), source)
    if not (run := _command(document.get("run", ""), "run", source)):
        raise InputError(f'{source}: no run command. Add one, such as run = "{PYTHON} bot.py".')
    return Manifest(
        name=_name(document["name"], source) if "name" in document else "",
        run=run,
        build=_command(document.get("build", ""), "build", source),
        games=_games(document.get("games", list(GAMES)), source),
        env=env,
    )


def manifest_running(run: Sequence[str]) -> bytes:
    """The `bot.toml` of a bot that came without one."""
    return f"run = {json.dumps(list(run), ensure_ascii=False)}\n".encode(errors="replace")


def _name(value: Any, source: str) -> str:
    if type(value) not in (str, int):
        raise InputError(f'{source}: name must be text in quotes, such as name = "my-bot".')
    return checked_name(str(value), source)


def _command(value: Any, key: str, source: str) -> tuple[str, ...]:
    if len(str(value).encode()) > _MAX_COMMAND_BYTES:
        raise InputError(f"{source}: {key} is over {_MAX_COMMAND_BYTES:,} bytes. Use a script.")
    if isinstance(value, str):
        words = _split(value, key, source)
    elif isinstance(value, list) and all(type(word) in (str, int, float) for word in value):
        words = [str(word) for word in value]
    else:
        raise InputError(
            f"{source}: {key} must be a command in quotes or a list of its words, such as "
            f'{key} = "make bot" or {key} = ["make", "bot"].'
        )
    if any("\0" in word for word in words) or words[:1] == [""]:
        raise InputError(f"{source}: {key} has an empty program or a NUL character. Remove it.")
    if words and re.search(r"[\b\t\n\f\r]", words[0]):
        raise InputError(f"{source}: {key} has a control character. Write paths with /, not \\.")
    return tuple(re.sub(r"(?i)\{python3?\}", PYTHON, word) for word in words)


def _split(command: str, key: str, source: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"{source}: {key}: {str(error).lower()}. Check its quotes.") from None
    unquoted = re.sub(r"""\\.|'[^']*'|"(\\.|[^"\\])*\"""", "_", command)
    if operator := next(filter(_SHELL_OPERATOR.fullmatch, unquoted.split()), None):
        through_shell = json.dumps(["sh", "-c", command], ensure_ascii=False)
        raise InputError(
            f"{source}: {key} has {operator}, but is not given to a shell. "
            f"Write {key} = {through_shell}."
        )
    if words and (setting := re.fullmatch(rf"({_VARIABLE.pattern})=(.*)", words[0])):
        raise InputError(
            f"{source}: {key} sets a variable, but is not given to a shell. End the file with a "
            f"line [env] and a line {setting[1]} = {json.dumps(setting[2], ensure_ascii=False)}."
        )
    return words


def _games(value: Any, source: str) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise InputError(
            f'{source}: games must list at least one game, such as games = ["gridsy"]. '
            "Leave it out to play them all."
        )
    try:
        return tuple(dict.fromkeys(find_game(name).name for name in names))
    except InputError as error:
        raise InputError(f"{source}: games: {error}") from None


def _environment(table: Any, source: str) -> dict[str, str]:
    if not isinstance(table, dict):
        raise InputError(f'{source}: env must be a table: a line [env], then lines NAME = "value".')
    if len(str(table).encode()) > _MAX_COMMAND_BYTES:
        raise InputError(f"{source}: [env] is over {_MAX_COMMAND_BYTES:,} bytes. Use a file.")
    for name, value in table.items():
        if name in Manifest.__struct_fields__:
            raise InputError(f"{source}: {name} is inside [env]. Move it above that line.")
        if not _VARIABLE.fullmatch(name) or name.startswith("REFEREE_"):
            raise InputError(
                f"{source}: [env] cannot set {name!r}. Use letters, digits and _, and do not "
                "start with REFEREE_."
            )
        if type(value) not in (str, int, float) or "\0" in str(value):
            raise InputError(f'{source}: [env] {name} must be text, such as {name} = "1".')
    return {name: str(value) for name, value in table.items()}
