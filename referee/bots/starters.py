"""Starter bots and games: the kits in `clients/`, and writing one into a folder."""

import json
import os
import random
import re
import shutil
import subprocess
import textwrap
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from referee.bots.manifest import MANIFEST_FILE
from referee.errors import InputError, MachineError, RefereeError, suggest
from referee.files import shipped
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine
from referee.match.messages import read_json
from referee.match.tick_update import MoverTurn, SeatMove, TickUpdate
from referee.text import decode, printable, shortened

_FETCH_SECONDS = 900
# What building a starter in place leaves in a checkout; pip, too, compiles the Python one.
_LEFTOVERS = ("__pycache__", ".*_cache", ".DS_Store", "target", "classes", "bot", "bot.exe")
_TICKS_BEFORE_THE_EXAMPLE = 4
_WIDTH = 96
_MOST_LINES = 12  # of each part of the comment


class Kit(msgspec.Struct, frozen=True):
    name: str
    title: str
    starter: str
    aliases: tuple[str, ...] = ()
    line_comment: str = "//"
    tools: tuple[str, ...] = ()
    install: str = ""
    fetch: Callable[[Path], None] | None = None
    fetched: tuple[str, ...] = ()
    """What `fetch` adds at the top of the folder."""

    def missing_tools(self) -> list[str]:
        return [tool for tool in self.tools if not shutil.which(tool)]

    def require_tools(self) -> None:
        if missing := self.missing_tools():
            raise RefereeError(
                f"A {self.title} bot needs {' and '.join(missing)} on the PATH. "
                f"Install {self.install}, then run this again."
            )


def _run(folder: Path, program: str, *arguments: str, advice: str) -> str:
    """The standard output of a package manager."""
    failed = f"`{' '.join([Path(program).name, *arguments])}` failed, so no bot was written."
    try:
        done = subprocess.run(
            [shutil.which(program) or program, *arguments],
            cwd=folder,
            env={**os.environ, "GOWORK": "off"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RefereeError(f"{failed} It took over {_FETCH_SECONDS} s. {advice}") from None
    if done.returncode:
        last_lines = decode(done.stdout + done.stderr).strip().splitlines()[-20:]
        raise RefereeError(printable("\n".join([f"{failed} {advice} It said:", *last_lines])))
    return decode(done.stdout)


def _needs(toolchain: str) -> str:
    return f"It needs {toolchain}, and the network this once."


def _copy_protocol(target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(shipped("protos") / "referee" / "v1" / "table.proto", target / "table.proto")


def _fetch_javascript(bot: Path) -> None:
    _copy_protocol(bot / "kit")
    quick = ["--prefer-offline", "--no-audit", "--no-fund"]
    plain_files = ["--ignore-scripts", "--no-bin-links", "--no-package-lock"]
    _run(bot, "npm", "install", *quick, *plain_files, advice=_needs("Node.js 18 or later"))


def _fetch_go(bot: Path) -> None:
    _run(bot, "go", "mod", "vendor", advice=_needs("Go 1.24 or later"))


def _fetch_java(bot: Path) -> None:
    _copy_protocol(bot / "kit" / "src" / "main" / "protobuf")
    _run(bot / "kit", "mvn", "--batch-mode", "--quiet", "package", advice=_needs("JDK 17 or later"))
    shutil.rmtree(bot / "kit" / "target")


def _fetch_rust(bot: Path) -> None:
    # What it prints is the configuration that makes cargo build from vendor/.
    config = _run(bot, "cargo", "vendor", advice=_needs("a current stable Rust"))
    (bot / ".cargo").mkdir()
    (bot / ".cargo" / "config.toml").write_text(config.lstrip(), encoding="utf-8")


def _fetch_cpp(bot: Path) -> None:
    """C++ has no registry: take the system's nlohmann/json, or else unpack Debian's."""
    scratch = bot.with_name("headers")
    scratch.mkdir()
    shutil.copytree(_system_json(scratch) or _downloaded_json(scratch), bot / "vendor" / "nlohmann")


def _system_json(scratch: Path) -> Path | None:
    (scratch / "find.cpp").write_text("#include <nlohmann/json.hpp>\n", encoding="utf-8")
    # -H lists each header as it is opened. Homebrew's folder is not on every compiler's path.
    command = ["c++", "-std=c++17", "-idirafter", "/opt/homebrew/include", "-E", "-H", "find.cpp"]
    done = subprocess.run(command, cwd=scratch, capture_output=True)
    found = re.search(r"^\. (.*nlohmann)[/\\]json\.hpp", os.fsdecode(done.stderr), re.MULTILINE)
    return Path(found[1]) if found and not done.returncode else None


def _downloaded_json(scratch: Path) -> Path:
    advice = (
        "Install the JSON library (`apt update && apt install nlohmann-json3-dev`, "
        "`dnf install json-devel` or `brew install nlohmann-json`), then run this again."
    )
    if not shutil.which("apt-get"):
        raise RefereeError(f"A C++ bot needs nlohmann/json. {advice}")
    _run(scratch, "apt-get", "download", "nlohmann-json3-dev", advice=advice)  # needs no root
    _run(scratch, "dpkg-deb", "--extract", next(scratch.glob("*.deb")).name, ".", advice=advice)
    return scratch / "usr" / "include" / "nlohmann"


KITS = (
    Kit("python", "Python", "bot.py", aliases=("py", "python3"), line_comment="#"),
    Kit(
        "javascript",
        "JavaScript",
        "bot.js",
        aliases=("js", "node", "nodejs", "node.js", "typescript", "ts"),
        tools=("node", "npm"),
        install="Node.js 18 or later (`apt install nodejs npm` or `brew install node`)",
        fetch=_fetch_javascript,
        fetched=("node_modules",),
    ),
    Kit(
        "go",
        "Go",
        "main.go",
        aliases=("golang",),
        tools=("go",),
        install="Go 1.24 or later (from go.dev, or `brew install go`)",
        fetch=_fetch_go,
        fetched=("vendor",),
    ),
    Kit(
        "java",
        "Java",
        "src/Bot.java",
        tools=("java", "javac", "mvn"),
        install="JDK 17 or later and Maven (`apt install default-jdk maven`, `brew install maven`)",
        fetch=_fetch_java,
        fetched=("lib",),
    ),
    Kit(
        "rust",
        "Rust",
        "src/main.rs",
        aliases=("rs", "cargo"),
        tools=("cargo", "rustc"),
        install="Rust (with rustup, or `brew install rust`)",
        fetch=_fetch_rust,
        fetched=("vendor", ".cargo", "Cargo.lock"),
    ),
    Kit(
        "cpp",
        "C++",
        "bot.cpp",
        aliases=("c++", "cxx", "cc", "cplusplus"),
        tools=("c++",),
        install="a C++17 compiler (`apt install g++` or `xcode-select --install`)",
        fetch=_fetch_cpp,
        fetched=("vendor",),
    ),
)


class GameIntroduction(NamedTuple):
    """What fits a starter bot to one game."""

    name: str
    description: list[str] | None  # its paragraphs; None for a TIC game

    def fit(self, kit: Kit, bot: Path) -> None:
        """Change the plain starter in the folder `bot`."""
        manifest = bot / MANIFEST_FILE
        manifest.write_bytes(
            f"games = {json.dumps([self.name])}\n".encode() + manifest.read_bytes()
        )
        if self.description:
            comment = as_comment(self.description, kit.line_comment)
            template = shipped("clients") / "open_game" / Path(kit.starter).name
            (bot / kit.starter).write_bytes(f"{comment}\n\n".encode() + template.read_bytes())


def find_kit(language: str) -> Kit:
    by_spelling = {spelling: kit for kit in KITS for spelling in (kit.name, *kit.aliases)}
    if kit := by_spelling.get(language.strip().lower()):
        return kit
    raise InputError(
        f"There is no kit for {language!r}. {suggest(language, [kit.name for kit in KITS])} "
        'Any language can play with no kit: print the line {"hello": {}}, and then answer each '
        "line of JSON that has a `turn` with its `id` and an `action` from its `legal` list."
    )


def write_starter(
    kit: Kit, folder: Path, say: Callable[[str], None], game: GameIntroduction | None = None
) -> None:
    """Put the starter, its kit and their dependencies in `folder`, beside anything it holds."""
    with writing_in(folder, "a bot"), TemporaryDirectory(prefix="referee-new-") as temporary:
        draft = Path(temporary, "bot")
        copy_tree(shipped("clients") / kit.name, draft, without=(*_LEFTOVERS, *kit.fetched))
        if game:
            game.fit(kit, draft)
        if os.path.lexists(folder / ".gitignore"):  # as in a repository just made
            (draft / ".gitignore").unlink(missing_ok=True)
        refuse_clashes(folder, [*(path.name for path in draft.iterdir()), *kit.fetched])
        kit.require_tools()
        if kit.fetch:
            say(f"Fetching what the {kit.title} kit depends on…")
            kit.fetch(draft)
        copy_tree(draft, folder)


def describe_game(
    setting: MatchConditions, rules: AbstractContextManager[Engine]
) -> GameIntroduction:
    """It enters `rules` only if it needs an example of what a bot is sent."""
    game = setting.rules
    if setting.hooks.typed_messages:  # which every kit knows
        return GameIntroduction(game.name, None)
    if game.is_outside:
        raise InputError(
            f"{game.name} has an outside referee, whose bots speak its protocol and use no kit. "
            "Start from that game's own example bot."
        )
    with rules as engine:
        turn = _example_turn(setting, engine)
    moves = "Examples of moves" if game.free_moves else "Its legal moves"
    description = [
        # Python takes a word such as "coding:" in the first two lines for an order.
        "A starter bot. `referee games GAME` shows the whole of its game's rules.",
        "",
        f"{game.title}. {game.summary}".strip(),
        *([f"Options: {_as_json(setting.options)}"] if setting.options else []),
        "",
        f"A state that seat {turn.seat} was shown: {_abridged(read_json(turn.state))}",
        f"{moves}: {_as_json(turn.legal)}",
    ]
    return GameIntroduction(game.name, description)


def _example_turn(setting: MatchConditions, engine: Engine) -> MoverTurn:
    """A few moves into a match, since a first state is often empty."""
    chance = random.Random(0)
    turns = engine.start(setting.players, setting.options, f"{1:032x}").turns
    if not turns:
        raise InputError(f"{setting.game} ended before any move. Run `referee game check`.")
    for _ in range(_TICKS_BEFORE_THE_EXAMPLE):
        moves = [SeatMove(turn.seat, chance.choice(turn.legal)) for turn in turns]
        position = engine.play(moves, [])
        if not (isinstance(position, TickUpdate) and position.turns):
            break
        turns = position.turns
    return turns[0]


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _abridged(state: object) -> str:
    """Each key gets a share of the room, so that a large board hides none of the others."""
    room = _WIDTH * (_MOST_LINES - 2)
    if len(text := _as_json(state)) <= room or not isinstance(state, dict):
        return text
    share = max(room // len(state) - 20, 10)
    parts = (f"{_as_json(key)}: {shortened(_as_json(part), share)}" for key, part in state.items())
    return f"{{{', '.join(parts)}}}"


def as_comment(paragraphs: list[str], marker: str) -> str:
    """Line comments that no text can end early, or stretch over the code that follows."""
    lines = []
    for paragraph in paragraphs:
        words = paragraph[: 2 * _WIDTH * _MOST_LINES].replace("\ufeff", "").split()  # for Go
        text = printable(" ".join(words))
        wrapped = textwrap.wrap(
            text, _WIDTH, max_lines=_MOST_LINES, placeholder=" …", break_on_hyphens=False
        )
        lines += wrapped or [""]
    return "\n".join(f"{marker} {_inert(line)}".rstrip() for line in lines)


def _inert(line: str) -> str:
    # Java reads \u000a even in a comment, unless its backslash is escaped.
    line = re.sub(r"(?<!\\)(\\\\)*\\(?=u)", r"\g<0>\\", line)
    line = re.sub(r"(\\|\?\?/)$", r"\1.", line)  # C++ would join the next line to this one
    return re.sub(r"^(?=[@+])", "'", line)  # as in @ts-nocheck and +build


class GameStarter(NamedTuple):
    language: str
    aliases: tuple[str, ...]
    title: str
    rules_file: str
    house_bots: tuple[str, ...]  # for a first series
    is_large: bool = False

    @property
    def folder(self) -> Path:
        return shipped("clients") / "games" / (self.language + "-large" * self.is_large)


GAME_STARTERS = (
    GameStarter("python", ("py",), "Connect Four", "connect_four.py", ("greedy", "random")),
    GameStarter("javascript", ("js", "node"), "Light Cycles", "light-cycles.mjs", ("random",) * 2),
    GameStarter("python", ("py",), "Harvest", "harvest.py", ("search", *["greedy"] * 3), True),
)


def find_game_starter(language: str, is_large: bool = False) -> GameStarter:
    found = [
        one for one in GAME_STARTERS if language.strip().lower() in (one.language, *one.aliases)
    ]
    if starter := next((one for one in found if one.is_large == is_large), None):
        return starter
    if found:
        raise InputError("the large game is in Python. Use `referee game new python DIR --large`.")
    hint = suggest(language, dict.fromkeys(starter.language for starter in GAME_STARTERS))
    raise InputError(
        f"There is no starter game in {language!r:.80}. {hint} A game can be a program in any "
        "language: `referee game new javascript DIR` writes one that you can translate."
    )


def write_game_starter(starter: GameStarter, folder: Path) -> None:
    """Put its files in `folder`, beside anything that it holds."""
    with writing_in(folder, "a game"):
        refuse_clashes(folder, ["game.toml", starter.rules_file])
        copy_tree(starter.folder, folder, ("__pycache__", ".*"))


@contextmanager
def writing_in(folder: Path, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"Cannot write {what} in {folder}: {error.strerror or error}. Nothing was left there. "
            "Choose a folder that you may write in, on a disk with room."
        ) from None


def refuse_clashes(folder: Path, names: list[str]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Give the name of a new folder.")
    if taken := sorted(name for name in names if os.path.lexists(folder / name)):
        raise InputError(
            f"{folder} already has {', '.join(taken)}, and no file is ever overwritten. "
            "Give the name of a new folder."
        )


def copy_tree(source: Path, target: Path, without: tuple[str, ...] = ()) -> None:
    with ExitStack() as undo:
        for path in (*reversed(target.parents), target):
            if not path.is_dir():
                path.mkdir()
                undo.callback(_remove, path.rmdir)
        _copy_contents(source, target, without, undo)
        undo.pop_all()


def _copy_contents(source: Path, target: Path, without: tuple[str, ...], undo: ExitStack) -> None:
    for item in sorted(source.iterdir()):
        copy = target / item.name
        if any(map(item.match, without)):
            continue
        if item.is_dir():
            copy.mkdir()
            undo.callback(_remove, copy.rmdir)
            _copy_contents(item, copy, without, undo)
            continue
        with item.open("rb") as old, copy.open("xb") as new:
            undo.callback(_remove, copy.unlink)
            shutil.copyfileobj(old, new)


def _remove(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()
