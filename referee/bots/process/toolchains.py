"""Finding this machine's compilers and interpreters, and nothing that lies beside them."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

_TOOLS = (
    *("python3", "python", "node", "npm", "go", "java", "javac", "mvn", "cargo", "rustc"),
    *("gcc", "g++", "clang", "clang++", "make", "cmake", "ninja"),
    *("ruby", "perl", "php", "lua", "dotnet", "deno", "bun", "julia", "zig", "ghc", "kotlinc"),
)
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"), Path("/usr/local"))
_PREFIX_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM_SETTINGS = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "ssl/openssl.cnf"),
    *("java*", "crypto-policies", "maven/m2.conf", "maven/logging", "python3*", "php"),
)
# By these a folder is known to be one toolchain's own, and not a place that holds other things.
_OWN_FOLDER_SIGNS = ("pkg/tool", "lib/modules", "lib/rustlib", "boot", "conda-meta", "host/fxr")


class Toolchains(msgspec.Struct, frozen=True):
    paths: tuple[Path, ...]
    program_folders: tuple[Path, ...]


FOUND: dict[tuple[str, Path], Toolchains] = {}
"""By PATH and home. Version managers are slow to answer, so workers are handed a copy."""


def find_toolchains() -> Toolchains:
    if (key := (os.environ.get("PATH", os.defpath), Path.home())) not in FOUND:
        FOUND[key] = _find(*key)
    return FOUND[key]


def _find(search_path: str, home: Path) -> Toolchains:
    paths = [*_system(), *_interpreter(home)]
    folders: dict[Path, int] = {}
    order = search_path.split(os.pathsep)
    programs: dict[Path, Path | None] = {}
    for name in _TOOLS:
        if not (found := shutil.which(name, path=search_path)):
            continue
        shim = Path(found).absolute()
        program = programs[shim] = _beside(shim, programs) or _behind_version_manager(shim)
        if program:
            folder = str(Path(found).parent)
            folders.setdefault(program.parent, order.index(folder) if folder in order else 0)
            paths += [program, *_installation(program.resolve(), home)]
    return Toolchains(
        paths=tuple(dict.fromkeys(path for path in paths if path.exists())),
        program_folders=(*sorted(folders, key=folders.__getitem__), *map(Path, _SYSTEM_PATH)),
    )


def _system() -> Iterator[Path]:
    for prefix in _SYSTEM_PREFIXES:
        yield from (prefix / part for part in _PREFIX_PARTS)
    for pattern in _SYSTEM_SETTINGS:
        yield from Path("/etc").glob(pattern)


def _interpreter(home: Path) -> Iterator[Path]:
    """The referee's own Python, its virtual environment, and the `referee` package."""
    yield Path(sys.executable)
    yield Path(__file__).resolve().parents[2]
    for prefix in map(Path, {sys.prefix, sys.base_prefix}):
        yield from (prefix / part for part in ("pyvenv.cfg", "lib", "lib64", "include"))
        yield from (
            (prefix / "bin").glob("python*") if _is_personal(prefix, home) else [prefix / "bin"]
        )


def _installation(program: Path, home: Path) -> list[Path]:
    """What a program needs of the folder that it was installed in."""
    prefix = program.parent.parent if program.parent.name == "bin" else program.parent
    if prefix in _SYSTEM_PREFIXES or _is_personal(prefix, home):
        return []
    if any((prefix / sign).exists() for sign in _OWN_FOLDER_SIGNS):
        return [prefix]
    return [prefix / part for part in (*_PREFIX_PARTS, "pyvenv.cfg")]


def _is_personal(folder: Path, home: Path) -> bool:
    return home.resolve().is_relative_to(folder.resolve()) or folder == home / ".local"


def _beside(shim: Path, known: dict[Path, Path | None]) -> Path | None:
    """Where a manager has said that `python3` is, `python` is too."""
    for other, real in known.items():
        is_sibling = other.parent == shim.parent and other != real
        if real and is_sibling and real.with_name(shim.name).exists():
            return real.with_name(shim.name)
    return None


def _behind_version_manager(program: Path) -> Path | None:
    """The real program for a shim, which would need its manager's settings and secrets."""
    if program.parent.name == "shims":  # pyenv, rbenv, nodenv, goenv, asdf, mise
        manager = program.parent.parent.name.lstrip(".")
        own_copy = shutil.which(manager, path=program.parent.parent / "bin")
        return _ask(own_copy or shutil.which(manager), program.name)
    rustup = program.with_name("rustup")
    if rustup.exists() and rustup.samefile(program):
        return _ask(str(rustup), program.name)
    return program


def _ask(manager: str | None, name: str) -> Path | None:
    if not manager:
        return None
    try:
        answer = subprocess.run(
            [manager, "which", name], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
    except subprocess.TimeoutExpired:
        return None
    program = Path(os.fsdecode(answer.stdout.strip()))
    return program if answer.returncode == 0 and program.is_absolute() else None
