"""Write tests/release/VERSION with an installed referee: `make freeze VENV=…`."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.release.driving import INPUTS, Installation, unpack
from tests.support import eventually

HERE = Path(__file__).parent
STORED_BOTS = "bots/plain bots/broken bots/on-kit bots/on-house.py bots/built"
COMPARISON = (
    "compare plain,skill=9 plain,skill=2 --name comparison --game tic-a-long --elo1 150 "
    "--max-matches 40 --seed 10 --jobs 1 --move-ms 60000 --start-ms 120000"
)
TUNING = (
    "tune plain --param skill=1..9 --name tuning --game games/nim.py --max-matches 24 --seed 15 "
    "--jobs 1 --move-ms 60000 --start-ms 120000"
)
# These change nothing, and must go on giving the same values.
READING = [
    "tournaments",
    "standings league",
    "standings solo",
    "standings race",
    "standings bracket",
    "standings own-python",
    "standings own-program",
    "standings own-outside",
    "leaderboard",
    "leaderboard --all-versions --game tic-a-long --rating openskill",
    "matches --tournament league",
    "matches --tournament league --bot broken --faults",
    "matches --tournament grade",
    "matches --tournament tuning",
    "matches --set-aside",
    "replay 1",
    "replay 1 --verify",
    "bot list",
    "bot logs on-kit",
    "token list",
    "roster list",
    "rulings",
]
MARKING = ["grade --resume grade"]


def main(venv):
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        for name in [name for name in os.environ if name.startswith("REFEREE_")]:
            del os.environ[name]
        os.environ["REFEREE_CACHE"] = str(work / "cache")
        freezer = Freezer(Path(venv).absolute(), work)
        target = HERE / freezer.python("-c", "import referee; print(referee.__version__)")
        if target.exists():
            sys.exit(f"{target} exists, and a release is frozen only once. Raise the version.")
        freezer.freeze()
        shutil.copytree(freezer.release, target)
    print(f"Wrote {target}")


class Freezer:
    def __init__(self, venv, work):
        self.venv, self.work, self.release = venv, work, work / "release"
        self.program = [str(venv / "bin" / "referee")]
        self.private_paths = [str(path) for path in (work, venv, HERE.parents[1], Path.home())]

    def freeze(self):
        self.copy_protos()
        token = self.fill_database()
        self.record_replays()
        self.record_commands(token)
        self.refuse_private_paths()

    def python(self, *words):
        command = [self.venv / "bin" / "python", "-P", *words]
        return subprocess.check_output(command, cwd=self.work, text=True).strip()

    def fresh(self):
        folder = Path(tempfile.mkdtemp(dir=self.work))
        return Installation(self.program, unpack(self.release, folder))

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"
        for path in self.private_paths:
            text = text.replace(f"{path}/", "PATH/")
        (self.release / name).parent.mkdir(exist_ok=True)
        (self.release / name).write_text(text, "utf-8")

    def copy_protos(self):
        package = Path(self.python("-c", "import referee; print(referee.__path__[0])"))
        in_wheel, in_checkout = package / "protos", package.parent / "protos"
        shutil.copytree(in_wheel if in_wheel.exists() else in_checkout, self.release / "protos")

    def fill_database(self):
        """Give a token that works."""
        folder = shutil.copytree(INPUTS, self.work / "first")
        referee = Installation(self.program, folder)
        referee.output(f"bot add {STORED_BOTS}")
        for file in sorted(folder.glob("finished/*.toml")):
            referee.output(f"tournament finished/{file.name}")
        referee.output("exclude cheat --why copied")
        referee.output("tournament --resume bracket")
        interrupt(referee, COMPARISON, "comparison")
        for file in sorted(folder.glob("unfinished/*.toml")):
            interrupt(referee, f"tournament unfinished/{file.name}", file.stem)
        token = referee.output("token add team-1")["token"]
        referee.output("token add team-2")
        referee.output("token revoke team-2")
        with referee.serving(token) as (_, client):
            client.output("submit bots/plain --name entry")
            eventually(lambda: referee.replays("contest"))
        referee.output(TUNING)
        referee.output("bot note plain@1 'The first'")
        mark_a_class(referee)
        # A book's path is stored, though only its lines are used again.
        referee.rows("UPDATE tournaments SET config = replace(config, ?, 'PATH')", str(folder))
        referee.rows("VACUUM")
        referee.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        packed = gzip.compress((folder / "referee.db").read_bytes(), mtime=0)
        (self.release / "referee.db.gz").write_bytes(packed)
        return token

    def record_replays(self):
        referee = self.fresh().having(TRANSPORT="json", REFEREE_SANDBOX="0")
        names = [file.stem for file in INPUTS.glob("matches/*.toml")]
        for name in names:
            referee.output(f"tournament matches/{name}.toml")
        for name in [*names, "race", "own-python", "own-program"]:
            self.write(f"replays/{name}.jsonl", referee.replays(name)[0])

    def record_commands(self, token):
        reading, marking = (
            {line: self.fresh().output(line) for line in lines} for lines in (READING, MARKING)
        )
        self.write("commands.json", {"reading": reading, "marking": marking, "token": token})

    def refuse_private_paths(self):
        for file in filter(Path.is_file, self.release.rglob("*")):
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            for path in self.private_paths:
                assert f"{path}/".encode() not in data, f"{file.name} holds {path}"


def mark_a_class(referee):
    referee.output("roster import class/students.csv")
    for student in ("70144411", "70144413", "70144415"):
        bot = shutil.copytree(referee.folder / "bots/plain", referee.folder / "download" / student)
        (bot / "author.txt").write_text(student)
    referee.output("bot import download class/class.toml --at 2026-02-28T12:00Z")
    referee.output("roster extend 70144411 2026-03-08T17:00Z")
    referee.output("grade class/class.toml --against cautious --deals 3")
    referee.output("exclude 70144415 --why copied")
    first, *_ = referee.output("matches --tournament grade")
    referee.output(f"void {first['id']} --why overloaded")


def interrupt(referee, line, name):
    """Press Ctrl-C once a bot has played, so that most is left for a later release to pair."""
    played = "SELECT 1 FROM results WHERE tournament = ? AND moves > 0"
    with referee.having(PAUSE_SECONDS="1", REFEREE_SANDBOX="0").started(line) as process:
        eventually(lambda: process.poll() is not None or referee.rows(played, name))
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130, f"referee {line} was not interrupted"


if __name__ == "__main__":
    main(*sys.argv[1:])
