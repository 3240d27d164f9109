"""Driving a referee from outside: a released one to freeze it, and today's to test it."""

import csv
import gzip
import hashlib
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing, contextmanager

PATIENCE = 900


def unpack(release, folder):
    """Fill a folder with a release's inputs and its database."""
    shutil.copytree(release / "inputs", folder, dirs_exist_ok=True)
    (folder / "referee.db").write_bytes(gzip.decompress((release / "referee.db.gz").read_bytes()))
    return folder


def outcome(line, status, output):
    """What is kept of a command: its exit status, and its JSON or the columns of its CSV."""
    kept = {"status": status}
    if "--json" in line and output:
        kept["output"] = json.loads(output)
    elif "--csv" in line and output:
        kept["output"] = dict.fromkeys(next(csv.reader(output.splitlines())))
    return kept


class Installation:
    """One referee program, at work in one folder."""

    def __init__(self, program, folder, **variables):
        self.program, self.folder, self.variables = program, folder, variables

    def having(self, **variables):
        return Installation(self.program, self.folder, **self.variables, **variables)

    @contextmanager
    def started(self, line, stderr=None):
        with subprocess.Popen(
            [*self.program, *shlex.split(line)],
            cwd=self.folder,
            env=os.environ | self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    def run(self, line):
        with self.started(line) as process:
            output, _ = process.communicate(timeout=PATIENCE)
        return outcome(line, process.returncode, output)

    def output(self, line):
        done = self.run(f"{line} --json")
        assert done["status"] == 0, f"referee {line}: exit status {done['status']}"
        return done["output"]

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.folder / "referee.db", PATIENCE)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql, values)]

    def replays(self, tournament):
        """Its replay files' text, in the order of the schedule."""
        rows = self.rows(
            "SELECT jsonl_zlib FROM replays JOIN matches ON matches.id = match_id"
            " JOIN tournaments ON tournaments.id = tournament_id"
            " WHERE name = ? ORDER BY series, number",
            tournament,
        )
        return [zlib.decompress(row["jsonl_zlib"]).decode() for row in rows]

    def resume(self, line):
        """Finish a tournament; give what the command prints, and a line for each match."""
        output = self.output(line)
        return {"output": output, "matches": list(map(summary, self.replays(output["name"])))}

    def transcribe(self, transport):
        """Play inputs/matches over a transport, and give each transcript by its file's name."""
        folder = self.folder / "transcripts"
        folder.mkdir()
        files = sorted(f"matches/{file.name}" for file in self.folder.glob("matches/*.toml"))
        self.having(TRANSPORT=transport, TRANSCRIPTS=str(folder), REFEREE_SANDBOX="0").output(
            f"tournament {shlex.join(files)}"
        )
        return {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir())}

    @contextmanager
    def serving(self, token, flags=""):
        """Run the contest, and give what it printed and a client for it."""
        with self.started(f"serve contest.toml --listen 127.0.0.1:0 --json {flags}") as server:
            text = ""
            while not text.rstrip().endswith("}"):
                line = server.stdout.readline()
                assert line, "the server did not start"
                text += line
            ready = json.loads(text)
            yield ready, self.having(REFEREE_SERVER=ready["address"], REFEREE_API_TOKEN=token)
            server.terminate()
            assert server.wait(PATIENCE) == 0


def summary(replay):
    """Who played, the result, and digests of the deal and of the moves."""
    lines = [json.loads(line) for line in replay.splitlines()]
    header, result = lines[0]["header"], lines[-1]["result"]
    steps = [line["step"] for line in lines if "step" in line]
    moves = [[step[key] for key in ("tick", "seat", "action", "outcome")] for step in steps]
    deal = header["deck"] if "deck" in header else header["game_seed"]
    return (
        f"{' v '.join(header['bots'])}: ranks {result['ranks']}, scores {result['scores']}, "
        f"{result['reason']}, deck {_digest(deal)}, moves {_digest(moves)}"
    )


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
