"""Driving a referee from outside: a released one to freeze it, and today's to test it."""

import gzip
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

INPUTS = Path(__file__).parent / "inputs"
PATIENCE = 900


def unpack(release, folder):
    """Fill a folder with the inputs and a release's database."""
    shutil.copytree(INPUTS, folder, dirs_exist_ok=True)
    (folder / "referee.db").write_bytes(gzip.decompress((release / "referee.db.gz").read_bytes()))
    return folder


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

    def output(self, line):
        with self.started(f"{line} --json") as process:
            output, _ = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, f"referee {line}: exit status {process.returncode}"
        return json.loads(output)

    def rows(self, sql, *values):
        with closing(
            sqlite3.connect(self.folder / "referee.db", PATIENCE, isolation_level=None)
        ) as database:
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
