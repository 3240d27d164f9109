"""`bot.toml`: how to build and run a bot."""

import difflib
import json
import re
import shlex
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec

from referee.bots.names import Range, checked_name, read_ranges
from referee.errors import InputError, suggest
from referee.games.loader import built_in_game
from referee.games.registry import TIC_GAMES
from referee.text import decode, shortened
from referee.toml import parse_toml

MANIFEST_FILE = "bot.toml"
PYTHON = "{python}"
# How the snapshot of a game's own bot names the module that runs it. That text is part of the
# bot's version, so it stays as it is wherever the module lives.
OWN_BOT_AS_STORED = "referee.loaders.own_bot"

ENGINE_GAMES = {"uci": "chess", "gtp": "openspiel:go"}  # by protocol

_ADDRESS = b"address = "
_RELAY = Path(__file__).with_name("relay.py")
_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|\d?>>?(&\d)?|<")
_QUOTED = re.compile(r"""\\.|'[^']*'?|"(?:\\.|[^"\\])*"?""", re.DOTALL)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OPEN_GAME = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}(?<!\.py)", re.ASCII)
_MAX_GAMES = 200
_MAX_PATHS = 100


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    name: str = ""
    """Empty unless the file gives one; `Snapshot.name` is what the bot goes by."""
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    games: tuple[str, ...] = tuple(TIC_GAMES)
    lists_games: bool = False
    env: dict[str, str] = {}
    prebuild: tuple[str, ...] = ()
    prebuild_files: tuple[str, ...] = ()
    tune: dict[str, Range] = {}
    protocol: str | None = None
    """One of `ENGINE_GAMES`, or None for the referee's own."""
    address: str = ""
    """Only in a snapshot that the referee made of an address. No user's file may have this key."""

    @property
    def uses_python(self) -> bool:
        return any(PYTHON in word for word in (*self.run, *self.build, *self.prebuild))

    def plays(self, game: str, *, named: bool) -> bool:
        """Without `games` it plays the TIC games, and any other for which it is `named`."""
        return game.lower() in map(str.lower, self.games) or (named and not self.lists_games)


_KEYS = tuple(key for key in Manifest.__struct_fields__ if key not in ("lists_games", "address"))


def manifest_document(data: bytes, source: str, keys: Collection[str]) -> dict[str, Any]:
    document = parse_toml(decode(data), source)
    for key in document:
        if key not in keys:
            shown = shortened(key)
            raise InputError(f"{source}: unknown key {shown!r}. {suggest(shown, keys)}")
    return document


def parse_manifest(data: bytes, source: str) -> Manifest:
    document = manifest_document(data, source, _KEYS)
    env = read_env(document.get("env", {}), source, set(_KEYS) - {"tune", "protocol"})
    tune = document.get("tune", {})
    for key in tune if isinstance(tune, dict) else ():
        if key in _KEYS and ".." not in str(tune[key]):
            raise InputError(f"{source}: {key} is inside [tune]. Move it above that line.")
    if not (run := read_command(document.get("run", ""), "run", source)):
        raise InputError(f'{source}: no run command. Add one, such as run = "{PYTHON} bot.py".')
    protocol = _protocol(document, source)
    usual_games = [ENGINE_GAMES[protocol]] if protocol else list(TIC_GAMES)
    manifest = Manifest(
        name=_name(document["name"], source) if "name" in document else "",
        run=tuple("referee.bots.own_bot" if word == OWN_BOT_AS_STORED else word for word in run),
        build=read_command(document.get("build", ""), "build", source),
        games=_games(document.get("games", usual_games), source),
        lists_games="games" in document or bool(protocol),
        protocol=protocol,
        env=env,
        prebuild=read_command(document.get("prebuild", ""), "prebuild", source),
        prebuild_files=tuple(
            member_name(path).rstrip("/") for path in read_paths(document, "prebuild_files", source)
        ),
        tune=read_ranges(tune, source),
    )
    if manifest.prebuild and not manifest.build:
        raise InputError(f"{source}: prebuild has no build to follow it. Rename it to build.")
    if protocol and [game.lower() for game in manifest.games] != usual_games:
        raise InputError(f"{source}: {protocol} is only for {usual_games[0]}. Remove games.")
    return manifest


def manifest_at(address: str, salt: str) -> bytes:
    """With the `salt`, the digest in a report does not let a reader try passwords."""
    return _ADDRESS + f'{json.dumps(address, ensure_ascii=False)}\nsalt = "{salt}"\n'.encode()


def parse_stored_manifest(data: bytes) -> Manifest:
    """Of a snapshot. All but those from `manifest_at` have been through `parse_manifest`."""
    if not data.startswith(_ADDRESS):
        return parse_manifest(data, MANIFEST_FILE)
    address = parse_toml(data.decode(), MANIFEST_FILE)["address"]
    return Manifest(run=(sys.executable, "-P", str(_RELAY)), address=address)


def _protocol(document: dict[str, Any], source: str) -> str | None:
    if "protocol" not in document:
        return None
    if (protocol := str(document["protocol"]).strip().lower()) not in ENGINE_GAMES:
        raise InputError(
            f'{source}: protocol must be "uci" or "gtp". Leave it out for gRPC or JSON lines.'
        )
    return protocol


def manifest_running(run: Sequence[str], protocol: str | None = None) -> bytes:
    """The `bot.toml` of a bot that came without one."""
    text = f"run = {json.dumps(list(run), ensure_ascii=False)}\n"
    return (f'{text}protocol = "{protocol}"\n' if protocol else text).encode(errors="replace")


def _name(value: Any, source: str) -> str:
    if type(value) not in (str, int):
        raise InputError(f'{source}: name must be text in quotes, such as name = "my-bot".')
    return checked_name(str(value), source)


def read_command(value: Any, key: str, source: str) -> tuple[str, ...]:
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
        words = shlex.split(_QUOTED.sub(_with_slash, command))
    except ValueError as error:
        raise InputError(f"{source}: {key}: {str(error).lower()}. Check its quotes.") from None
    unquoted = _QUOTED.sub("_", command)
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


def _with_slash(quoted: re.Match[str]) -> str:
    """A backslash within a name escapes nothing: it is a path from Windows."""
    before = quoted.string[quoted.start() - 1 : quoted.start()]
    is_path = re.fullmatch(r"[\w.]\\\w", before + quoted[0])
    return f"/{quoted[0][1]}" if is_path else quoted[0]


def read_paths(document: dict[str, Any], key: str, source: str) -> list[str]:
    value = document.get(key, [])
    paths = [value] if isinstance(value, str) else value
    is_short_list = isinstance(paths, list) and len(paths) <= _MAX_PATHS
    if not (is_short_list and all(isinstance(path, str) for path in paths)):
        raise InputError(
            f"{source}: {key} must be a list of up to {_MAX_PATHS} files and folders, such as "
            f'{key} = ["board.py", "vendor/"].'
        )
    return list(paths)


def member_name(path: str) -> str:
    """What a snapshot calls the file that a manifest's author means."""
    return path.replace("\\", "/").removeprefix("./")


def _games(value: Any, source: str) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise InputError(
            f'{source}: games must list at least one game, such as games = ["gridsy"]. '
            "Leave it out to play the four TIC games."
        )
    if len(names := dict.fromkeys(names)) > _MAX_GAMES:
        raise InputError(f"{source}: games lists more than the limit of {_MAX_GAMES} games.")
    return tuple(dict.fromkeys(_game(name.strip(), source) for name in names))


def _game(name: str, source: str) -> str:
    if built_in := built_in_game(name):
        return built_in.name
    # Any other name may be a user's game, unless it is one slip away from a TIC game's.
    longer = [game for game in TIC_GAMES if len(game) >= len(name)]
    if close := difflib.get_close_matches(name.lower()[:80], longer, n=1, cutoff=0.82):
        raise InputError(f"{source}: games: unknown game {name!r}. Did you mean {close[0]!r}?")
    if not _OPEN_GAME.fullmatch(name):
        raise InputError(
            f"{source}: games: {shortened(name)!r} is not the name of a game. Write the name that "
            'it declares, such as "nim", with no path or version.'
        )
    return name


def read_env(table: Any, source: str, keys: Collection[str]) -> dict[str, str]:
    if not isinstance(table, dict):
        raise InputError(f'{source}: env must be a table: a line [env], then lines NAME = "value".')
    for name, value in table.items():
        if name in keys:
            raise InputError(f"{source}: {name} is inside [env]. Move it above that line.")
        if not _VARIABLE.fullmatch(name) or name.startswith("REFEREE_"):
            raise InputError(
                f"{source}: [env] cannot set {name!r}. Use letters, digits and _, and do not "
                "start with REFEREE_."
            )
        if type(value) not in (str, int, float) or "\0" in str(value):
            raise InputError(f'{source}: [env] {name} must be text, such as {name} = "1".')
    return {name: str(value) for name, value in table.items()}
