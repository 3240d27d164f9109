"""Settings from a tournament file and flags, with errors that name the place and the fix."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from referee.arena.game_host import FoundGame
from referee.errors import InputError, suggest
from referee.games.loader import built_in_game
from referee.games.registry import DEFAULT_GAME, GAMES
from referee.match.adjudication import Threshold
from referee.match.conditions import MatchConditions
from referee.match.time_control import TimeControl
from referee.results.config import (
    DEFAULT_BEST_OF,
    FILE_VERSION,
    KEYS,
    MAX_BOTS,
    OPEN_KEYS,
    TournamentConfig,
)
from referee.results.store import Store
from referee.results.store.tournaments import list_tournaments
from referee.rules.spec import GameSpec
from referee.text import fold_key, printable, read_text
from referee.times import parse_time
from referee.toml import parse_toml
from referee.tournament.game_choice import choose_game, require_fit_for_contestants
from referee.tournament.openings import prepare_openings

_TYPES = {field.name: field.type for field in msgspec.structs.fields(TournamentConfig)}
_MAX_NAME_LENGTH = 100
_DASK_PORT = 8786
_DEFAULT_SOLO_DEALS = 20
_DEFAULT_PAYOFF_DEALS = 50

_NO_DATABASE = Path(os.devnull)
_LENGTH_KEYS = ("best_of", "first_to", "deals")
_OPENING_KEYS = ("opening_moves", "openings")
_ADJUDICATION_KEYS = ("resign_at", "draw_at")
_DEADLINE_KEYS = ("move_ms", "bank_ms")


class _SourcedValue(NamedTuple):
    value: Any
    place: str
    folder: Path = Path()  # what its paths are relative to


def read_config(
    file: Path | None,
    flags: Mapping[str, Any],
    database: Path = _NO_DATABASE,
    *,
    seats: int = 0,
    is_contest: bool = False,
    defaults: Mapping[str, Any] = {},
    plays: bool = True,
) -> TournamentConfig:
    """`flags` has the keys that were given on the command line, which override the file's.

    Stored games are those of `database`. `seats` is the default for `players`, if the game has it.
    In a contest all is confined, and the game must be fit for contestants. `defaults` are for keys
    that neither gives. Unless it `plays`, the game is not tried, and its openings are not prepared.
    """
    flags = {**flags, "sandbox": True} if is_contest else flags
    given, options = _read_file(file) if file else ({}, {})
    for rivals in (_LENGTH_KEYS, _OPENING_KEYS):
        if any(key in flags for key in rivals):
            given = {key: one for key, one in given.items() if key not in rivals}
    if any(key in flags for key in ("tc", *_DEADLINE_KEYS)):
        overruled = _DEADLINE_KEYS if "tc" in flags else ("tc",)
        given = {key: one for key, one in given.items() if key not in overruled}
    replaced = {"bots": given["bots"]} if "bots" in given and "bots" in flags else {}
    given |= _given_flags(flags)
    options |= {
        fold_key(k): _SourcedValue(v, "--option") for k, v in flags.get("options", {}).items()
    }
    values = {**defaults, **_checked_values(given), "file": str(file) if file else None}
    values["options"] = {key: one.value for key, one in options.items()}
    if "tc" in given and (rival := next(filter(given.__contains__, _DEADLINE_KEYS), None)):
        raise InputError(f"{given[rival].place}: tc and {rival} each limit think time. Keep one.")
    named = given.get("game", _SourcedValue(DEFAULT_GAME, ""))
    with at_place(named.place):
        game = _choose_game(database, TournamentConfig(**values), named.folder, is_contest)
    rules = game.declaration
    values |= {"game": rules.name, "declaration": rules if rules.source else None}
    if "players" not in values:
        players = values["players"] = seats if seats in rules.seats else rules.usual_seats
        with contextlib.suppress(InputError):  # `_check_game` tells of those
            settled = rules.complete_options(players, values["options"])
            if game.spec_with(None, settled).max_seats == 1:
                values["players"] = 1
    later = (*_OPENING_KEYS, *_ADJUDICATION_KEYS)
    asked = TournamentConfig(**{key: values[key] for key in values if key not in later})
    spec = _check_game(asked, game, given, options)
    values["options"] = asked.setting.options
    opening_place = _check_openings(asked.setting, values, given)
    for key in filter(given.__contains__, _ADJUDICATION_KEYS):
        with at_place(given[key].place):
            asked.setting.with_adjudication(values.get("resign_at"), values.get("draw_at"))
        asked = msgspec.structs.replace(asked, **{key: values[key]})
    left_open = tuple(key for key in OPEN_KEYS if key not in given)
    begun = _begun(database, asked, values, left_open) if is_contest else None
    if begun:
        values |= {key: getattr(begun, key) for key in left_open}
    values.setdefault("scoring", spec.scoring)
    _choose_length(values, given)
    _choose_rank_by(values, given)
    if "as_of" in values and not values.get("all_bots"):
        raise InputError(f"{given['as_of'].place}: as_of chooses among all bots. Add --all-bots.")
    bots = given.get("bots", _SourcedValue((), ""))
    config = TournamentConfig(
        **values,
        replaced_bots=len(_checked_values(replaced).get("bots", ())),
        bots_folder=str(bots.folder),
        bots_place=bots.place if "bots" not in flags else "",
        left_open=left_open,
    )
    if config.scoring == "payoff":
        config = msgspec.structs.replace(config, score_range=spec.score_range)
        _require_fair_payoffs(config.setting)
    if plays and not begun:
        config = prepare_openings(config, database, opening_place)
    return config


def checked_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return _checked_values(_given_flags(flags))


def flags_config(flags: Mapping[str, Any]) -> TournamentConfig:
    """For a command that runs bots or games, but no tournament."""
    return TournamentConfig(**checked_flags(flags))


def flag_name(key: str) -> str:
    return KEYS[key].flags[0]


@contextlib.contextmanager
def at_place(place: str | None) -> Iterator[None]:
    """Say where, if that is known, in any input error."""
    try:
        yield
    except InputError as error:
        raise (InputError(f"{place}: {error}") if place else error) from None


def _given_flags(flags: Mapping[str, Any]) -> dict[str, _SourcedValue]:
    return {
        key: _SourcedValue(value, flag_name(key))
        for key, value in flags.items()
        if value is not None
    }


def _read_file(file: Path) -> tuple[dict[str, _SourcedValue], dict[str, _SourcedValue]]:
    """Its keys, and those under [options]."""
    text = read_text(file, limit_mib=1)
    document = parse_toml(text, str(file))
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(r"""\s*\[?\s*["']?([\w-]+)["']?\s*[=\].]""", line):
            lines.setdefault(fold_key(found[1]), number)

    def placed(table: Mapping[str, Any]) -> dict[str, _SourcedValue]:
        folded = {fold_key(key): value for key, value in table.items()}
        places = {key: f"{file}, line {lines[key]}" for key in folded if key in lines}
        return {
            k: _SourcedValue(v, places.get(k, str(file)), file.parent) for k, v in folded.items()
        }

    given = placed(document)
    first = _checked_values({"version": given["version"]}) if "version" in given else {}
    if (version := first.get("version", FILE_VERSION)) > FILE_VERSION:
        raise InputError(
            f"{given['version'].place}: this file is of version {version}, and this referee reads "
            f"up to {FILE_VERSION}. Upgrade referee."
        )
    options = _checked_values({"options": given.pop("options")}) if "options" in given else {}
    return given, placed(options.get("options", {}))


def _checked_values(given: Mapping[str, _SourcedValue]) -> dict[str, Any]:
    values = {}
    for key, one in given.items():
        with at_place(one.place):
            values[key] = _checked_value(key, one.value, one.folder)
    return values


def _checked_value(key: str, value: Any, folder: Path) -> Any:
    """Its paths are relative to `folder`."""
    if key not in KEYS:
        raise InputError(f"unknown key {key!r}. {_hint_for_key(key)}")
    if key == "game" and isinstance(value, str):
        return game.name if "/" not in value and (game := built_in_game(value)) else value
    if (choices := KEYS[key].choices) and isinstance(value, str):
        return _choice(key, value, choices)
    if key in ("as_of", "deadline"):
        return parse_time(str(value), key)
    if key == "tc":
        return str(TimeControl.parse(str(value)))
    if key in _ADJUDICATION_KEYS:
        Threshold.parse(key, str(value))
        return "/".join(str(int(part)) for part in value.split("/"))
    value = _converted(key, value)
    if KEYS[key].is_path:
        resolve = partial(_path, folder)
        return tuple(map(resolve, value)) if isinstance(value, tuple) else resolve(value)
    match key:
        case "name" | "title":
            return _name(key, value)
        case "seed":
            return _seed(value)
        case "cluster":
            return _scheduler_address(value)
        case "best_of" if value % 2 == 0:
            raise InputError(
                f"best_of must be odd, so that a series has a winner. Use {value - 1} or "
                f"{value + 1}, or deals for a series of fixed length."
            )
        case "bots" if len(value) > MAX_BOTS:
            raise InputError(f"{len(value):,} bots are more than the limit of {MAX_BOTS:,}.")
    return value


def _converted(key: str, value: Any) -> Any:
    """A value of the wrong type is taken if it can mean only one thing, as in deals = "3"."""
    kind = inspect.type_info(_TYPES[key])
    meant = [value] if isinstance(value, str) and isinstance(kind, inspect.VarTupleType) else value
    with contextlib.suppress(msgspec.ValidationError):
        # The text "null" comes out as None, which no key can be given.
        if (converted := msgspec.convert(meant, _TYPES[key], strict=False)) is not None:
            return converted
    raise InputError(f"{key} must be {_describe(kind)}, not {value!r:.80}.")


def _hint_for_key(key: str) -> str:
    options = (option for game in GAMES.values() for option in game.declaration().options)
    if any(option.name == key for option in options):
        return "It is a game's option: move it below a line that says [options]."
    return suggest(key, KEYS)


def _choice(key: str, value: str, choices: Collection[str]) -> str:
    spelled = re.sub(r"[\s_]+", "-", value.strip().lower())
    if spelled not in choices:
        raise InputError(f"unknown {key} {value!r}. {suggest(value, choices)}")
    return spelled


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return " or ".join(_describe(one) for one in kind.types if one != inspect.NoneType())
        case inspect.IntType(ge=int(least), le=int(most)):
            return f"a whole number from {least:,} to {most:,}"
        case inspect.IntType():
            return "a whole number"
        case inspect.BoolType():
            return "true or false"
        case inspect.VarTupleType():
            return 'a list of texts, such as ["a", "b"]'
        case inspect.DictType():
            return "a table: a line that says [options], then key = value lines"
    return "text in quotes"


def _name(key: str, name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _MAX_NAME_LENGTH or printable(name) != name:
        raise InputError(
            f"{key} must be 1 to {_MAX_NAME_LENGTH} printable characters, not {name!r:.120}."
        )
    return name


def _seed(seed: int | str) -> str:
    """As hex, in which every way to write one number comes out the same."""
    text = str(seed).strip().lower()
    if re.fullmatch(r"\d{1,31}" if isinstance(seed, str) else r"\d+", text, re.ASCII):
        return f"0x{int(text):x}"
    if re.fullmatch(r"(0x)?[0-9a-f]{1,256}", text):
        return f"0x{int(text, 16):x}"
    raise InputError(
        f"seed must be a whole number from 0 up, or hex digits, not {printable(text):.80}. "
        "Leave it out to get a random one."
    )


def _scheduler_address(text: str) -> str:
    found = re.fullmatch(
        r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?/?",
        text.strip().lower(),
        re.ASCII,
    )
    if not found or not 0 < (port := int(found[3] or _DASK_PORT)) < 2**16:
        raise InputError(
            f"cluster must be a Dask scheduler's address, such as tcp://10.0.0.5:{_DASK_PORT} or "
            f"tls://head:{_DASK_PORT}, not {text!r:.80}."
        )
    return f"{found[1] or 'tcp'}://{found[2]}:{port}"


def _path(folder: Path, path: str) -> str:
    if "\0" in path or not path:
        raise InputError(f"{path!r} is not a path.")
    return str((folder / os.path.expanduser(path)).absolute())  # noqa: PTH111


def _choose_length(values: dict[str, Any], given: Mapping[str, _SourcedValue]) -> None:
    if values.get("players") == 1:
        for key in [key for key in KEYS if not KEYS[key].solo]:
            values.pop(key, None)
        values.setdefault("deals", _DEFAULT_SOLO_DEALS)
    lengths = [key for key in _LENGTH_KEYS if key in values]
    if len(lengths) > 1:
        raise InputError(
            f"{given[lengths[1]].place}: {' and '.join(lengths)} each set the length of a series. "
            "Keep one."
        )
    if not lengths:
        values["best_of"] = DEFAULT_BEST_OF
    if values["scoring"] == "payoff" and "deals" not in values:
        # To count wins, or to stop within a deal, would not weigh the scores fairly.
        _, longest = TournamentConfig(**values).series_length
        del values[lengths[0] if lengths else "best_of"]
        values["deals"] = -(-longest // values["players"]) if lengths else _DEFAULT_PAYOFF_DEALS


def _choose_rank_by(values: dict[str, Any], given: Mapping[str, _SourcedValue]) -> None:
    if values["scoring"] == "payoff":
        # Those two give winners stronger opponents, so their bots' payoffs do not compare.
        if values.get("format") not in ("swiss", "knockout"):
            values.setdefault("rank_by", "payoff")
    elif values.get("rank_by") == "payoff":
        raise InputError(
            f"{given['rank_by'].place}: {values['game']} is scored by places. To rank by payoff, "
            "add --scoring payoff."
        )


def _check_openings(
    setting: MatchConditions, values: Mapping[str, Any], given: Mapping[str, _SourcedValue]
) -> str:
    """Returns the place that asks for them."""
    places = [given[key].place for key in _OPENING_KEYS if key in given and values[key]]
    with at_place(places[-1] if places else None):
        if len(places) > 1:
            raise InputError("opening_moves and openings each say how a match begins. Keep one.")
        setting.with_openings(len(places))
    return "".join(places)


def _begun(
    database: Path, asked: TournamentConfig, values: Mapping[str, Any], left_open: Sequence[str]
) -> MatchConditions | None:
    """Of the ladder or grading that this goes on with, whatever the defaults have become since."""
    if "openings" in values:
        return None
    with Store(database) as store:
        stored = list_tournaments(store)
    given = {key: values[key] for key in OPEN_KEYS if key not in left_open}
    for one in reversed(stored):
        is_meant = one.name == asked.name if asked.name else one.kind == "contest"
        was_as_open = set(left_open) <= set(one.config.left_open)
        if is_meant and one.kind in ("contest", "grade") and was_as_open:
            kept = {key: getattr(one.setting, key) for key in left_open}
            setting = msgspec.structs.replace(asked, **given, **kept).setting
            if (setting.game, setting.label()) == (one.setting.game, one.setting.label()):
                return one.setting
    return None


def _require_fair_payoffs(setting: MatchConditions) -> None:
    if setting.rules.is_outside and not setting.score_range:
        raise InputError(
            f"{setting.game} has an outside referee, which cannot play on for a bot with a fault. "
            "For payoffs, give the worst and best scores in game.toml, as in score_range = [0, 99]."
        )
    if setting.players == 1 and setting.rules.race and setting.score_sign < 0:
        raise InputError(
            f"by payoff, a bot that gave up at once would be best at solo {setting.game}. "
            "Use --scoring places."
        )


def _choose_game(
    database: Path, config: TournamentConfig, folder: Path, is_contest: bool
) -> FoundGame:
    if config.game in GAMES:
        return FoundGame(GAMES[config.game].declaration(), GAMES[config.game].spec_with)
    with Store(database) as store:
        found = choose_game(store, config.game, folder, config, is_contest=is_contest)
    if is_contest:
        require_fit_for_contestants(found.declaration)
    return found


def _check_game(
    config: TournamentConfig,
    game: FoundGame,
    given: Mapping[str, _SourcedValue],
    options: Mapping[str, _SourcedValue],
) -> GameSpec:
    """Returns what the game is with these players and options."""
    rules = game.declaration
    declared = {fold_key(option.name) for option in rules.options}
    with at_place(given["players"].place if "players" in given else config.file):
        rules.complete_options(config.players, {})
    for key, one in options.items():
        with at_place(one.place):
            if key in KEYS and key not in declared and one.place != "--option":
                raise InputError(f"{key} is not a game's option. Move it above [options].")
            rules.complete_options(config.players, {key: one.value})
    with at_place(next((one.place for one in options.values()), config.file)):
        return game.spec_with(config.players, config.setting.options)
