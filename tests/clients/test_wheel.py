"""The starters as a wheel carries them."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.clients.toolchains import require_kit
from tests.support import ROOT, referee

pytestmark = pytest.mark.slow

LEFTOVERS = (
    *("cpp/bot", "go/bot", "go/vendor/modules.txt", "python/__pycache__/bot.pyc"),
    *("java/classes/Bot.class", "java/kit/target/kit.jar", "java/lib/kit.jar"),
    *("javascript/node_modules/a/index.js", "javascript/package-lock.json"),
    *("rust/Cargo.lock", "rust/target/release/bot", "rust/vendor/a/Cargo.toml"),
)


def files(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, unpacked. It was built from a checkout in which every starter had been built."""
    work = tmp_path_factory.mktemp("wheel")
    for folder in ("referee", "protos", "clients"):
        shutil.copytree(ROOT / folder, work / folder)
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, work)
    for leftover in LEFTOVERS:
        (work / "clients" / leftover).parent.mkdir(parents=True, exist_ok=True)
        (work / "clients" / leftover).touch()
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "."], cwd=work, check=True)
    with zipfile.ZipFile(next(work.glob("*.whl"))) as wheel:
        wheel.extractall(work / "site")
    return work / "site"


def test_bot_new_works_from_a_wheel_that_has_dot_files_and_no_leftovers(installed, tmp_path):
    shipped = installed / "referee" / "clients"
    assert files(shipped) & set(LEFTOVERS) == set()
    assert {"rust/.refereeignore", "java/kit/.mvn/jvm.config"} <= files(shipped)
    assert {"games/python/game.toml", "games/javascript/light-cycles.mjs"} <= files(shipped)

    require_kit("javascript")
    (shipped / "javascript" / "from-the-wheel").touch()
    referee("bot", "new", "javascript", "mine", cwd=tmp_path, env={"PYTHONPATH": str(installed)})

    assert {"from-the-wheel", "kit/table.proto", ".gitignore"} <= files(tmp_path / "mine")
