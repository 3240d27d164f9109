"""`{python}`: a cached environment with a bot's requirements, and behind them the kit."""

import functools
import hashlib
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from referee.bots import undeclared_imports
from referee.bots.cache import CachedFolder, lease, made_once
from referee.bots.errors import BuildError, with_output
from referee.bots.process.start import spawn
from referee.errors import InputError, MachineError
from referee.text import MIB, decode, printable

REQUIREMENTS_FILE = "requirements.txt"
MAX_REQUIREMENTS = 2_000

_MAX_REQUIREMENT_LENGTH = 10_000  # without its hashes
_COMMENT = re.compile(r"(?:^|\s)#")
_SPECIFIER = r"(?:[<>]=?|[=!~]=|===) ?[\w.*+!-]+"
_PACKAGE = re.compile(
    r"(?P<name>[A-Za-z0-9][\w.-]*) ?(?:\[[\w.,\- ]*\] ?)?"
    rf"(?:\(?{_SPECIFIER}(?: ?, ?{_SPECIFIER})*\)? ?)?"
    r"""(?:;[\w.<>=!~'"()*,+\- ]+)?""",
    re.ASCII,
)
_HASH = re.compile(r"hash[= ]\w+:[0-9a-fA-F]+", re.ASCII)
# pip takes a name with such an ending for a file.
_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma)\b(?![.-])", re.IGNORECASE)
# `pip freeze` lists the referee too. A package of that name from an index would replace the kit.
_THE_KIT = re.compile(r"referee(?![\w.-])|-e .*#egg=referee$", re.IGNORECASE)

INSTALL_SECONDS = 900

_PROVIDED = ["referee", "grpc", "google", "msgspec"]  # a bot need not list these
_KIT_NEEDS = ("grpc", "google.protobuf", "msgspec", "h2", "hpack", "hyperframe", "cloudpickle")
_LAYOUT = 2  # raised when environments must be made again, as `_add_kit` has changed
_PACKAGE_PARENT = Path(__file__).resolve().parents[2]
_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|Too many open files|MemoryError"
    r"|NewConnectionError|NameResolutionError|ProxyError|SSLError|(Read|Connect)TimeoutError"
)


def python_environment(
    requirements: bytes, *, bot_folder: Path | None, wheelhouse: Path | None
) -> CachedFolder:
    """Bots that name the same packages share one.

    Only with a `bot_folder`, which says that the bot is trusted, may `requirements` hold more than
    packages: pip runs outside the sandbox, and paths, URLs and options can make it run code.
    """
    if len(requirements) > MIB:
        raise BuildError(f"Its {REQUIREMENTS_FILE} is over the limit of 1 MiB for such a file.")
    lines = requirement_lines(decode(requirements))
    unusual = [(number, line) for number, line in lines if not names_a_package(line)]
    if unusual and not bot_folder:
        number, line = unusual[0]
        raise BuildError(
            f"{REQUIREMENTS_FILE}, line {number}: {printable(line[:200])!r} is not a package. In "
            "the sandbox it may only name packages, as in numpy>=2: no URL, path or pip option. "
            "Outside a contest, --no-sandbox allows them."
        )
    wanted = sorted({line for _, line in lines}) if not unusual else [line for _, line in lines]
    folder = bot_folder if unusual else None

    def make(target: Path) -> None:
        _create(target)
        if wanted:
            _install(wanted, target, folder, wheelhouse)
        _add_kit(target)
        _compile_kit(target)

    lease(key := environment_key(wanted, folder))
    return made_once("python", key, make)


def environment_key(requirements: list[str], bot_folder: Path | None) -> str:
    wanted = requirements if bot_folder else sorted(set(requirements))
    return _short_hash((_identity(), _LAYOUT, wanted, str(bot_folder)))


def interpreter_key() -> str:
    """Differs between installations of the referee that share a cache."""
    return _short_hash(_identity())


def interpreter_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _site_packages(environment: Path) -> Path:
    places = {"base": str(environment), "platbase": str(environment)}
    return Path(sysconfig.get_path("purelib", "venv", places))


def _create(environment: Path) -> None:
    import venv

    if os.pathsep not in str(environment) and str(environment).isprintable():
        venv.create(environment, symlinks=os.name != "nt")
        return
    # `venv` refuses such a path for the sake of its `activate` scripts, which no bot uses.
    with tempfile.TemporaryDirectory() as elsewhere:
        venv.create(elsewhere, symlinks=os.name != "nt")
        shutil.copytree(elsewhere, environment, symlinks=True)


def _identity() -> tuple[object, ...]:
    return sys.version, sys.base_prefix, _PACKAGE_PARENT, kit_folders()


def _short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


@functools.cache
def _kit_sources() -> dict[str, Path]:
    """The `__init__.py` of each package that the kit needs."""
    specs = {name: importlib.util.find_spec(name) for name in _KIT_NEEDS}
    return {
        name: Path(spec.origin).resolve() for name, spec in specs.items() if spec and spec.origin
    }


def kit_folders() -> list[Path]:
    """Where those packages are installed. A sandboxed bot must see them too."""
    folders = (source.parents[name.count(".") + 1] for name, source in _kit_sources().items())
    return list(dict.fromkeys(folders))


def _add_kit(environment: Path) -> None:
    """At the end of the search path, so that the bot's own versions win."""
    import py_compile

    steps = ["import site, sys", f"sys.path.append({str(_PACKAGE_PARENT)!a})"]
    steps += [f"site.addsitedir({str(folder)!a})" for folder in kit_folders()]
    hook, folders = "_referee_imports", [str(each) for each in (_PACKAGE_PARENT, *kit_folders())]
    shutil.copy(undeclared_imports.__file__, _site_packages(environment) / f"{hook}.py")
    py_compile.compile(str(_site_packages(environment) / f"{hook}.py"))
    steps += [
        f"import {hook}",
        f"sys.meta_path.insert(0, {hook}.UndeclaredImports({folders!a}, {_PROVIDED!a}))",
    ]
    (_site_packages(environment) / "zz-referee-kit.pth").write_text("; ".join(steps) + "\n")


def _compile_kit(folder: Path) -> None:
    """Not every installer writes bytecode, and a bot in the sandbox cannot keep what it makes."""
    own = ("kit.simulation", "kit.grpc_call", "match.wire.json_lines", "match.wire.protobuf")
    modules = (*(f"referee.{name}" for name in own), *_KIT_NEEDS)
    sources = [_PACKAGE_PARENT / "referee/kit/grpc_call.py", *_kit_sources().values()]
    if not all(Path(importlib.util.cache_from_source(str(each))).exists() for each in sources):
        # The referee's own Python, since the environment's would run the bot's packages.
        _run([sys.executable, "-I", "-c", f"import {', '.join(modules)}"], folder)


def _install(
    wanted: list[str], environment: Path, folder: Path | None, wheelhouse: Path | None
) -> None:
    if wheelhouse and not wheelhouse.is_dir():
        raise InputError(f"{wheelhouse}: the wheelhouse is not a folder. Check the path.")
    listing = (folder or environment) / REQUIREMENTS_FILE
    if not folder:
        listing.write_text("\n".join(wanted) + "\n", encoding="utf-8")
    python = sys.executable
    if not importlib.util.find_spec("pip"):  # as when uv or pipx installed the referee
        python = str(interpreter_in(environment))
        if failed := _run([python, "-I", "-m", "ensurepip"], environment):
            raise MachineError(f"This Python has no pip, and adding it failed: {failed}")
    command = [
        *(python, "-P", "-m", "pip", "install", "--only-binary", ":all:", "--no-input"),
        *("--disable-pip-version-check", "--no-warn-conflicts", "--progress-bar", "off"),
        *("--target", str(_site_packages(environment)), "--requirement", REQUIREMENTS_FILE),
        *(("--no-index", "--find-links", str(wheelhouse.absolute())) if wheelhouse else ()),
    ]
    if failed := _run(command, listing.parent):
        # pip repeats what it was asked for, which may be a package called MemoryError.
        asked = " ".join(wanted).lower()
        if any(found[0].lower() not in asked for found in _MACHINE_TROUBLE.finditer(failed)):
            raise MachineError(
                "This machine could not fetch or store a bot's packages (with no network, use "
                f"--wheelhouse): {failed}"
            )
        raise BuildError(
            f"Its {REQUIREMENTS_FILE} could not be installed. Each package needs a wheel for "
            f"Python {sysconfig.get_python_version()} on {sysconfig.get_platform()}"
            f"{' in the wheelhouse' if wheelhouse else ''}: {failed}"
        )


def _run(command: list[str], folder: Path) -> str | None:
    """What went wrong, if anything."""
    process = spawn(command, cwd=folder, env=os.environ, sandbox=None)
    failure, output = process.run_to_end(INSTALL_SECONDS)
    # A contestant reads this, and the address of the organiser's index may hold a token.
    output = re.sub(r"\b(https?://)\S+", r"\1…", output)
    return with_output(f"pip ended with {failure}.", output) if failure else None


def requirement_lines(text: str) -> list[tuple[int, str]]:
    """Each requirement with its line number, without comments, and with continued lines joined."""
    found, pending = [], []
    for number, line in enumerate([*text.splitlines(), ""], start=1):
        part = _COMMENT.split(line, maxsplit=1)[0].rstrip()
        pending.append(part.removesuffix("\\"))
        if not part.endswith("\\"):
            if words := "".join(pending).split():
                found.append((number, " ".join(words)))
            pending.clear()
        if len(found) > MAX_REQUIREMENTS:
            raise BuildError(
                f"Its {REQUIREMENTS_FILE} is over the limit of {MAX_REQUIREMENTS:,} requirements. "
                "Name only the packages that the bot imports."
            )
    return [(number, line) for number, line in found if not _THE_KIT.match(line)]


def names_a_package(line: str) -> bool:
    requirement, *options = line.split(" --")
    return bool(
        len(requirement) <= _MAX_REQUIREMENT_LENGTH
        and _PACKAGE.fullmatch(requirement)
        and " -" not in requirement
        and not _ARCHIVE.search(requirement.partition(";")[0])
        and all(_HASH.fullmatch(option) for option in options)
    )
