"""This referee, and the release that it is measured against."""

import os
import subprocess
import venv
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
RELEASE, _RELEASE_COMMIT = "referee 0.1.0", "e0e4917"


class Installation(NamedTuple):
    python: Path
    home: Path  # where it runs, with a cache of its own: not here, or it would import this code

    def run(self, *words: object) -> str:
        """What Python prints when it is given these arguments."""
        self.home.mkdir(exist_ok=True)
        command = list(map(str, (self.python, *words)))
        env = {**os.environ, "REFEREE_CACHE": str(self.home / "cache")}
        done = subprocess.run(command, cwd=self.home, env=env, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        return done.stdout

    def cpu_seconds(self, *words: object) -> float:
        """Of a `referee` command, and of every process that it starts."""
        before = sum(os.times()[2:4])
        self.run("-m", "referee", *words)
        return sum(os.times()[2:4]) - before


def install_release(folder: Path) -> Path:
    """From the git history. Returns its virtual environment."""
    archive = folder / "release.tar.gz"
    subprocess.run(["git", "archive", "-o", archive, _RELEASE_COMMIT], cwd=ROOT, check=True)
    venv.create(environment := folder / "release-venv", with_pip=True)
    pip = [str(environment / "bin" / "pip"), "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, archive], check=True)
    return environment
