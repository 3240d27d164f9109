"""`game.toml`: how to run a game, and what one that is not in Python declares."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import msgspec

from referee.bots import manifest
from referee.bots.manifest import PYTHON, Manifest, member_name
from referee.errors import InputError, suggest
from referee.games.loader import GAME_FILE, WAYS_TO_RUN, rules_file
from referee.rules.spec import MOST_OPENING_MOVES, MOST_SEATS, GameSpec, Option
from referee.text import fold_key, shortened

_LONGEST_MATCH_SECONDS = 86_400

_TEXT, _TRUTH, _COUNT = "text in quotes", "true or false", "a whole number from 1 up"
_PLAIN = {
    **dict.fromkeys(("name", "title", "summary", "rules", "score_name"), _TEXT),
    **dict.fromkeys(("race", "simultaneous", "hidden_moves", "free_moves", "lower_wins"), _TRUTH),
    **dict.fromkeys(("tick_ms", "step_limit"), _COUNT),
    "draw_probability": "a number from 0 to below 1",
    "scoring": '"places" or "payoff"',
    "score_range": "the lowest and the highest score, such as [-10, 10]",
    "opening_moves": f"a whole number from 0 to {MOST_OPENING_MOVES:,}",
}
_OUTSIDE = {
    "result": '"scores" or "json"',
    "match_seconds": f"a number above 0 and up to {_LONGEST_MATCH_SECONDS:,}",
}
DECLARED_KEYS = (*_PLAIN, "seats", "options")

_FIELDS = {"rules": "rules_text", "score_name": "score"}  # where `GameSpec` has another name
_OPTION_KEYS = ("default", "min", "max", "choices", "meaning")

_KINDS = {"python": "python", "run": "program", "match": "outside"}  # by the key that makes one
_RESTATED_KEYS = ("name", "seats")
_KEYS = (*_KINDS, "build", "env", "public", *_OUTSIDE, *DECLARED_KEYS)
_PLACEHOLDER = re.compile(r"\{(bot\d+|bots(?::[^{}]*)?|seed|log|python)\}|(?<!\$)\{(\w+)\}")


class GameManifest(msgspec.Struct, frozen=True, kw_only=True):
    kind: str  # "python", "program" or "outside"
    program: Manifest  # how it is built and started. An outside referee's `run` is its `match`
    declaration: GameSpec | None = None  # without one, the game is asked to describe itself
    python: str = ""  # the file with the `Game` class
    stated: dict[str, Any] = {}  # the `name` and `seats` that the file gives for such a class
    public: frozenset[str] = frozenset()  # the files that contestants may have
    result: Literal["scores", "json"] = "scores"
    match_seconds: Annotated[float, msgspec.Meta(gt=0, le=_LONGEST_MATCH_SECONDS)] = 600


def parse_game_manifest(data: bytes, source: str, files: Collection[str]) -> GameManifest:
    """`files` are the names of those in its folder."""
    document = manifest.manifest_document(data, source, _KEYS)
    ways = [key for key in _KINDS if key in document]
    if len(ways) > 1:
        raise InputError(f"{source}: {' and '.join(ways)} each say how to run the game. Keep one.")
    way = ways[0] if ways else "python"
    for key in _OUTSIDE:
        if key in document and way != "match":
            raise InputError(f"{source}: {key} is for an outside referee. Add match, or remove it.")
    build = manifest.read_command(document.get("build", ""), "build", source)
    env = manifest.read_env(document.get("env", {}), source, _KEYS)
    declared = [key for key in DECLARED_KEYS if key in document]
    if way == "python":
        file = rules_file(document, files, source)
        if misplaced := [key for key in declared if key not in _RESTATED_KEYS]:
            raise InputError(
                f"{source}: a game in Python declares {misplaced[0]} in its class. Move it to "
                f"{file}, or add a run command if the game is a program."
            )
        serve = (PYTHON, "-P", "-m", "referee.bots.game_server", file)
        return GameManifest(
            kind="python",
            program=Manifest(run=serve, build=build, env=env),
            python=file,
            stated={key: document[key] for key in declared},
            public=_public_files(document, [file], source, files),
        )
    if not (run := manifest.read_command(document[way], way, source)):
        raise InputError(f"{source}: {way} is empty. {WAYS_TO_RUN}")
    public = _public_files(document, run, source, files)
    declaration = read_declaration(document, source) if declared or way == "match" else None
    if declaration and way == "match":
        _check_placeholders(run, declaration, source)
    return GameManifest(
        kind=_KINDS[way],
        program=Manifest(run=run, build=build, env=env),
        declaration=declaration,
        public=public,
        **_read_fields(document, _OUTSIDE, GameManifest, source),
    )


def _public_files(
    document: dict[str, Any], command: Sequence[str], source: str, files: Collection[str]
) -> frozenset[str]:
    """The first file that its command names has the rules. Any later one may be secret data."""
    rules = [name for name in map(member_name, command) if name in files][:1]
    public = {GAME_FILE, *rules}
    for path in manifest.read_paths(document, "public", source):
        entry = member_name(path).rstrip("/")
        inside = "" if entry in ("", ".") and path.strip() else f"{entry}/"
        found = {n for n in files if n == entry or n.startswith(inside) or fnmatchcase(n, entry)}
        if not found:
            shown = shortened(path)
            raise InputError(
                f"{source}: public: the game has no file or folder {shown!r}. "
                + suggest(shown, sorted(files))
            )
        public |= found
    return frozenset(public)


def _check_placeholders(words: tuple[str, ...], declaration: GameSpec, source: str) -> None:
    found = [each for word in words for each in _PLACEHOLDER.finditer(word)]
    known = ["bots", "seed", "log", "python"]
    seats = [f"bot{seat + 1}" for seat in range(declaration.max_seats)]
    names = {(each[1] or each[2]).partition(":")[0] for each in found}
    options = {option.name for option in declaration.options}
    for name in sorted(names - {*known, *seats, *options}):
        if re.fullmatch(r"bot\d+", name):
            raise InputError(
                f"{source}: match has {{{name}}}, but the seats are {{bot1}} to {{{seats[-1]}}}."
            )
        hint = suggest(name, [*known, *seats, *options])
        raise InputError(f"{source}: match has the unknown placeholder {{{name}}}. {hint}")
    if "bots" in names:
        return
    if len(declaration.seats) > 1:
        raise InputError(
            f"{source}: the number of seats varies, so match needs {{bots}}, or {{bots:-p}} for "
            "-p1 … -p2 …."
        )
    if missing := [seat for seat in seats if seat not in names]:
        raise InputError(f"{source}: match starts no {{{missing[0]}}}. Add it, or use {{bots}}.")


def read_declaration(document: dict[str, Any], source: str) -> GameSpec:
    if "name" not in document:
        raise InputError(f'{source}: the game has no name. Add one, such as name = "nim".')
    fields = _read_fields(document, _PLAIN, GameSpec, source)
    fields["rules_text"] = fields.get("rules_text", "").strip()
    fields.setdefault("title", fields["name"].replace("-", " ").replace("_", " ").title())
    fields.setdefault("summary", fields["rules_text"].partition("\n")[0])
    fields["simultaneous"] = fields.get("simultaneous") or fields.get("race", False)
    try:
        fewest, most = _seats(document.get("seats", 2))
        options = _options(document.get("options", {}))
        return GameSpec(min_seats=fewest, max_seats=most, options=options, **fields)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _read_fields(
    document: dict[str, Any], expected: dict[str, str], struct: type[msgspec.Struct], source: str
) -> dict[str, Any]:
    """Those of the `expected` keys that it has, each as the type of its field in `struct`."""
    types, fields = {field.name: field.type for field in msgspec.structs.fields(struct)}, {}
    for key in (key for key in expected if key in document):
        name, value = _FIELDS.get(key, key), document[key]
        if key in ("scoring", "result") and isinstance(value, str):
            value = value.strip().lower()
        try:
            fields[name] = msgspec.convert(value, types[name], strict=False)
        except msgspec.ValidationError:
            problem = f"{key} must be {expected[key]}, not {document[key]!r:.80}"
            raise InputError(f"{source}: {problem}.") from None
    return fields


def _seats(value: object) -> tuple[int, int]:
    try:
        counts = msgspec.convert(
            value if isinstance(value, list) else [value], list[int], strict=False
        )
    except msgspec.ValidationError:
        counts = []
    if (
        not counts
        or not 1 <= counts[0] <= counts[-1] <= MOST_SEATS
        or (len(counts) > 2 and counts != list(range(counts[0], counts[-1] + 1)))
    ):
        raise InputError(
            f"seats must be a number from 1 to {MOST_SEATS}, or the fewest and the most as in "
            f"[2, 4], not {value!r:.80}."
        )
    return counts[0], counts[-1]


def _options(tables: object) -> tuple[Option, ...]:
    if not isinstance(tables, dict):
        raise InputError("options must be tables: a line [options.stones], then default = 21.")
    return tuple(_option(shortened(name), table) for name, table in tables.items())


def _option(name: str, table: Any) -> Option:
    place = f"[options.{name}]"
    if not isinstance(table, dict):
        if fold_key(name) in DECLARED_KEYS or (fold_key(name) == "public" and type(table) is list):
            raise InputError(f"{name} is inside [options]. Move it above that line.")
        table = {"default": table}
    keys = {fold_key(key): value for key, value in table.items()}
    for key in keys:
        if key in (*DECLARED_KEYS, "run", "build", "public", "match", *_OUTSIDE):
            raise InputError(f"{key} is inside {place}. Move it above the first line in brackets.")
        if key not in _OPTION_KEYS:
            key = shortened(key)
            raise InputError(f"{place}: unknown key {key!r}. {suggest(key, _OPTION_KEYS)}")
    if "default" not in keys:
        raise InputError(f"{place} has no default. Add one, such as default = 21.")
    default, choices = keys["default"], keys.get("choices")
    if not isinstance(choices, list | None):
        raise InputError(f'{place}: choices must be a list, such as choices = ["a", "b"].')
    if bounds := {key: keys[key] for key in ("min", "max") if key in keys}:
        numbers = [default, *bounds.values()]
        if choices or not all(type(number) in (int, float) for number in numbers):
            raise InputError(
                f"{place}: min and max need numbers, a number as default, and no choices."
            )
        if float in map(type, numbers):
            default = float(default)
    elif choices and len(choices) == 2 and type(default) is float:
        choices = [*choices, choices[-1]]  # `Option` takes a pair of real numbers for bounds
    return Option(name, default, bounds or choices, str(keys.get("meaning", "")))
