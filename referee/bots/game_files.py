"""A game's files and its `game.toml`. They are snapshotted, cached and built as a bot's are."""

import json
import logging
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Any, Literal

import msgspec

from referee.bots import manifest
from referee.bots.archive import MAX_BYTES, Member, name_of_file, name_problem, pack
from referee.bots.build import prepare
from referee.bots.cache import writing_the_cache
from referee.bots.manifest import PYTHON, Manifest, member_name
from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import Origin
from referee.bots.program import Program
from referee.bots.python_env import REQUIREMENTS_FILE
from referee.bots.selection import IGNORE_FILE, Selection, file_member, ignore_rules
from referee.bots.snapshot import SCRIPT_SUFFIXES, cache_archive, snapshot_members, spelling_of
from referee.errors import InputError, suggest
from referee.games.loader import GAME_FILE, WAYS_TO_RUN, WHAT_A_GAME_IS, rules_file
from referee.rules.spec import MOST_OPENING_MOVES, MOST_SEATS, GameSpec, Option
from referee.text import MIB, fold_key, printable, shortened
from referee.toml import require_small

_MAX_MANIFEST_KIB = 16  # with the text of its rules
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


def snapshot_game(path: Path, contest_files: Sequence[Path] = ()) -> str:
    """Put a file or a folder in the cache, and return its digest.

    A folder that has one of `contest_files` is the organiser's too, so not all of it is the game.
    """
    if path.is_file() and spelling_of(GAME_FILE, [path.name]):
        path = path.parent
    label = printable(str(path))
    members = _of_folder(path, label) if path.is_dir() else _of_file(path, label)
    public = _manifest_among(members, f"{label}/{GAME_FILE}").public
    if any(file.resolve().is_relative_to(path.resolve()) for file in contest_files):
        members = _in_use(members, public, path)
    return cache_archive(members, label)


def game_manifest(digest: str) -> GameManifest:
    with snapshot_members(digest) as members:
        return _manifest_among(members, GAME_FILE)


def pack_public_files(digest: str, target: IO[bytes]) -> None:
    with snapshot_members(digest) as members:
        public = _manifest_among(members, GAME_FILE).public
        pack([member for member in members if member.name in public], target)


def game_origin(game: GameSpec | None) -> Origin:
    """One that is installed as a package has been trusted with more than the sandbox withholds."""
    return Origin.OWN if game and game.archive else Origin.HOUSE


def prepare_game(digest: str, *, sandbox: Sandbox | None, wheelhouse: str | None = None) -> Program:
    """Unpacked and built. Raises as `prepare` does for a bot."""
    program = game_manifest(digest).program
    return prepare(digest, sandbox=sandbox, wheelhouse=wheelhouse, game=program)


def _of_file(path: Path, label: str) -> list[Member]:
    if path.suffix.lower() != ".py" or not path.is_file():
        raise InputError(f"{label}: this is not a game. {WHAT_A_GAME_IS}")
    script = file_member(path, name_of_file(path))._replace(executable=False)
    if problem := name_problem(script.name):
        raise InputError(f"{label} {problem}. Rename it.")
    if script.size > MAX_BYTES:
        raise InputError(f"{label}: larger than the limit of {MAX_BYTES // MIB} MiB for a game.")
    line = f"python = {json.dumps(script.name, ensure_ascii=False)}\n"
    return [script, Member.holding(GAME_FILE, line.encode())]


def _of_folder(folder: Path, label: str) -> list[Member]:
    with writing_the_cache():
        # First, since a folder that is no game may be huge.
        names = [name_of_file(path) for path in folder.glob("[gG]*")]
        members = Selection(folder, label, "game").members if spelling_of(GAME_FILE, names) else []
    by_name = {member.name: member for member in members}
    if not (spelling := spelling_of(GAME_FILE, by_name)):
        raise InputError(f"{label}: it has no {GAME_FILE}. {WHAT_A_GAME_IS}")
    toml = by_name.pop(spelling)._replace(name=GAME_FILE, executable=False)
    require_small(toml.size, _MAX_MANIFEST_KIB, f"{label}/{GAME_FILE}")
    return [*by_name.values(), toml]


def _in_use(members: list[Member], public: Collection[str], folder: Path) -> list[Member]:
    """The public files, those asked for with `!`, and whatever these name or import in turn."""
    is_ignored = ignore_rules(folder, str(folder))
    wanted = {*public, REQUIREMENTS_FILE}
    kept = [one for one in members if one.name in wanted or is_ignored(one.name) is False]
    names = {member.name for member in kept}
    others: dict[str, list[Member]] = {}  # by the file or folder at the top
    for member in members:
        if member.name not in names:
            others.setdefault("".join(member.name.partition("/")[:2]), []).append(member)
    for member in kept:  # which grows
        with member.open() as file:
            text = file.read(MIB).decode(errors="replace")
        for top in [top for top in others if _is_named(top, text)]:
            kept += others.pop(top)
    if others:
        logging.getLogger(__name__).warning(
            "The game shares its folder with the contest, so it is taken to be only: %s. To add a "
            "file, write its name after a ! in %s.",
            printable(shortened(", ".join(sorted({one.name.split("/")[0] for one in kept})), 500)),
            IGNORE_FILE,
        )
    return kept


def _is_named(top: str, code: str) -> bool:
    """`top` is the name of a file, or ends in a slash."""
    if (stem := PurePosixPath(top).stem) not in code:
        return False
    name, module = re.escape(top.rstrip("/")), re.escape(stem)
    is_plain_word = top.endswith("/") or "." not in top  # which prose may have by chance
    ways = [rf"""["'/]{name}["'/]""" if is_plain_word else rf"(?<![\w.-]){name}(?![\w-])"]
    if top.endswith(("/", *SCRIPT_SUFFIXES)):
        ways += [rf"^[ \t]*(import|from) .*\b{module}\b", rf"""\./{module}["']"""]
    return bool(re.search("|".join(ways), code, re.MULTILINE))


def _manifest_among(members: Sequence[Member], source: str) -> GameManifest:
    by_name = {member.name: member for member in members}
    with by_name[GAME_FILE].open() as file:
        data = file.read(MIB)
    return parse_game_manifest(data, source, by_name)
