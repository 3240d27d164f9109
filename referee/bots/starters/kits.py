"""The kits in `clients/`: the tools that each needs, and how its dependencies reach the bot."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import msgspec

from referee.errors import RefereeError
from referee.files import shipped
from referee.text import decode, printable

_FETCH_SECONDS = 900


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
