"""`{python}`: a cached environment with a bot's requirements, and behind them the kit."""

import hashlib
import importlib.util
import os
import re
import sys
import sysconfig
from pathlib import Path

import msgspec

from referee.bots.cache import made_once
from referee.bots.errors import BuildError, with_output
from referee.bots.requirements import names_a_package, requirement_lines
from referee.errors import InputError, MachineError
from referee.process import spawn
from referee.text import MIB, decode, printable

REQUIREMENTS_FILE = "requirements.txt"
INSTALL_SECONDS = 900

_KIT_NEEDS = ("h2", "google.protobuf", "msgspec")
_PACKAGE_PARENT = Path(__file__).resolve().parents[2]
_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|Too many open files|MemoryError"
    r"|NewConnectionError|NameResolutionError|ProxyError|SSLError|(Read|Connect)TimeoutError"
)


class PythonEnvironment(msgspec.Struct, frozen=True):
    folder: Path

    @property
    def interpreter(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def site_packages(self) -> Path:
        places = {"base": str(self.folder), "platbase": str(self.folder)}
        return Path(sysconfig.get_path("purelib", "venv", places))

    @property
    def readable(self) -> tuple[Path, ...]:
        """What a sandboxed bot must see to use it."""
        return (self.folder, *_kit_folders())


def python_environment(
    requirements: bytes, *, bot_folder: Path | None, wheelhouse: Path | None
) -> PythonEnvironment:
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
            "the sandbox it may only name packages, as in numpy>=2: no URL, path or pip option."
        )
    wanted = sorted({line for _, line in lines}) if not unusual else [line for _, line in lines]
    folder = bot_folder if unusual else None
    identity = (_identity(), wanted, str(folder))

    def make(target: Path) -> None:
        import venv

        environment = PythonEnvironment(target)
        venv.create(target, symlinks=os.name != "nt")
        if wanted:
            _install(wanted, environment, folder, wheelhouse)
        _add_kit(environment)

    return PythonEnvironment(made_once("python", _short_hash(identity), make))


def interpreter_key() -> str:
    """Differs between installations of the referee that share a cache."""
    return _short_hash(_identity())


def _identity() -> tuple[object, ...]:
    return sys.version, sys.base_prefix, _PACKAGE_PARENT, _kit_folders()


def _short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]


def _kit_folders() -> list[Path]:
    """Where the packages that the kit needs are installed."""
    specs = {name: importlib.util.find_spec(name) for name in _KIT_NEEDS}
    folders = (
        Path(spec.origin).resolve().parents[name.count(".") + 1]
        for name, spec in specs.items()
        if spec and spec.origin
    )
    return list(dict.fromkeys(folders))


def _add_kit(environment: PythonEnvironment) -> None:
    """At the end of the search path, so that the bot's own versions win."""
    steps = ["import site, sys", f"sys.path.append({str(_PACKAGE_PARENT)!a})"]
    steps += [f"site.addsitedir({str(folder)!a})" for folder in _kit_folders()]
    (environment.site_packages / "zz-referee-kit.pth").write_text("; ".join(steps) + "\n")


def _install(
    wanted: list[str], environment: PythonEnvironment, folder: Path | None, wheelhouse: Path | None
) -> None:
    if wheelhouse and not wheelhouse.is_dir():
        raise InputError(f"{wheelhouse}: the wheelhouse is not a folder. Check the path.")
    listing = (folder or environment.folder) / REQUIREMENTS_FILE
    if not folder:
        listing.write_text("\n".join(wanted) + "\n", encoding="utf-8")
    python = sys.executable
    if not importlib.util.find_spec("pip"):  # as when uv or pipx installed the referee
        python = str(environment.interpreter)
        if failed := _run([python, "-I", "-m", "ensurepip"], environment.folder):
            raise MachineError(f"This Python has no pip, and adding it failed: {failed}")
    command = [
        *(python, "-P", "-m", "pip", "install", "--only-binary", ":all:", "--no-input"),
        *("--disable-pip-version-check", "--no-warn-conflicts", "--progress-bar", "off"),
        *("--target", str(environment.site_packages), "--requirement", REQUIREMENTS_FILE),
        *(("--no-index", "--find-links", str(wheelhouse.absolute())) if wheelhouse else ()),
    ]
    if failed := _run(command, listing.parent):
        if _MACHINE_TROUBLE.search(failed):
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
