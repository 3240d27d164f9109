"""`game.toml`: how to run a game, and for one that is not in Python, all that it declares."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from referee.bots.manifest import PYTHON, Manifest, manifest_document, read_command, read_env
from referee.errors import InputError, suggest
from referee.loaders.manifest_keys import DECLARED_KEYS, read_declaration
from referee.rules.spec import GameSpec
from referee.text import shortened

GAME_FILE = "game.toml"
RESULT_FORMATS = ("scores", "json")

_KINDS = {"python": "python", "run": "program", "match": "outside"}  # by the key that makes one
_OUTSIDE_KEYS = ("result", "match_seconds")
_RESTATED_KEYS = ("name", "seats")
_KEYS = (*_KINDS, "build", "env", "public", *_OUTSIDE_KEYS, *DECLARED_KEYS)
_PLACEHOLDER = re.compile(r"\{(bot\d+|bots(?::[^{}]*)?|seed|log|python)\}|(?<!\$)\{(\w+)\}")
_MOST_PUBLIC = 100
_LONGEST_MATCH_SECONDS = 86_400
_WAYS = (
    'Add python = "rules.py" for a game in Python, run = "node game.js" for a program, or '
    'match = "…" for an outside referee.'
)


class GameManifest(msgspec.Struct, frozen=True, kw_only=True):
    kind: str  # "python", "program" or "outside"
    program: Manifest  # how it is built and started. An outside referee's `run` is its `match`
    declaration: GameSpec | None = None  # a game in Python has to be asked
    python: str = ""  # the file with the `Game` class
    stated: dict[str, Any] = {}  # the `name` and `seats` that the file gives for such a class
    public: frozenset[str] = frozenset()  # the files that contestants may have
    result: str = "scores"
    match_seconds: float = 600


def parse_game_manifest(data: bytes, source: str, files: Collection[str]) -> GameManifest:
    """`files` are the names of those in its folder."""
    document = manifest_document(data, source, _KEYS)
    ways = [key for key in _KINDS if key in document]
    if len(ways) > 1:
        raise InputError(f"{source}: {' and '.join(ways)} each say how to run the game. Keep one.")
    way = ways[0] if ways else "python"
    for key in _OUTSIDE_KEYS:
        if key in document and way != "match":
            raise InputError(f"{source}: {key} is for an outside referee. Add match, or remove it.")
    build = read_command(document.get("build", ""), "build", source)
    env = read_env(document.get("env", {}), source, _KEYS)
    if way == "python":
        file = _python_file(document, source, files)
        serve = (PYTHON, "-P", "-m", "referee.loaders.run_python", file)
        return GameManifest(
            kind="python",
            program=Manifest(run=serve, build=build, env=env),
            python=file,
            stated={key: document[key] for key in _RESTATED_KEYS if key in document},
            public=_public_files(document, [file], source, files),
        )
    if not (run := read_command(document[way], way, source)):
        raise InputError(f"{source}: {way} is empty. {_WAYS}")
    declaration = read_declaration(document, source)
    program = Manifest(run=run, build=build, env=env)
    public = _public_files(document, run, source, files)
    if way == "run":
        return GameManifest(kind="program", program=program, declaration=declaration, public=public)
    _check_placeholders(run, declaration, source)
    return GameManifest(
        kind="outside",
        program=program,
        declaration=declaration,
        public=public,
        result=_result_format(document.get("result", "scores"), source),
        match_seconds=_seconds(document.get("match_seconds", 600), source),
    )


def _python_file(document: dict[str, Any], source: str, files: Collection[str]) -> str:
    scripts = sorted(name for name in files if name.lower().endswith(".py"))
    if "python" in document:
        file = _as_member(str(document["python"]))
    else:
        usual = (f"{document.get('name')}.py", "game.py", "rules.py")
        obvious = [name for name in usual if name in scripts][:1] or scripts
        if len(obvious) != 1:
            raise InputError(f"{source}: it does not say how to run the game. {_WAYS}")
        file = obvious[0]
    if file not in scripts:
        shown = shortened(file)
        raise InputError(
            f"{source}: python: the folder has no Python file {shown!r}. {suggest(shown, scripts)}"
        )
    for key in DECLARED_KEYS:
        if key in document and key not in _RESTATED_KEYS:
            raise InputError(
                f"{source}: a game in Python declares {key} in its class. Move it to {file}, or "
                "add a run command if the game is a program."
            )
    return file


def _public_files(
    document: dict[str, Any], command: Sequence[str], source: str, files: Collection[str]
) -> frozenset[str]:
    """The first file that its command names has the rules. Any later one may be secret data."""
    rules = [name for name in map(_as_member, command) if name in files][:1]
    public, listed = {GAME_FILE, *rules}, document.get("public", [])
    listed = [listed] if isinstance(listed, str) else listed
    if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
        raise InputError(f'{source}: public must be a list, such as ["board.py", "maps/"].')
    if len(listed) > _MOST_PUBLIC:
        raise InputError(f"{source}: public lists over {_MOST_PUBLIC} paths. Name their folder.")
    for path in listed:
        entry = _as_member(path).rstrip("/")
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


def _as_member(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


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


def _result_format(value: object, source: str) -> str:
    if (word := str(value).strip().lower()) not in RESULT_FORMATS:
        raise InputError(f'{source}: result must be "scores" or "json", not {value!r:.80}.')
    return word


def _seconds(value: Any, source: str) -> float:
    try:
        seconds = msgspec.convert(value, float, strict=False)
    except msgspec.ValidationError:
        seconds = 0
    if not 0 < seconds <= _LONGEST_MATCH_SECONDS:
        raise InputError(
            f"{source}: match_seconds must be a number above 0 and up to "
            f"{_LONGEST_MATCH_SECONDS:,}, not {value!r:.80}."
        )
    return seconds
