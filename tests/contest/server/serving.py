"""A real server on loopback, and small bots to send it."""

import contextlib
import json
import signal
import sqlite3
import subprocess

import grpc
import psutil
import pytest

from referee.bots.snapshot import archive_path, take_snapshot
from referee.contest.server.client import Client
from referee.results.store import Store, roster
from referee.v1.contest_pb2_grpc import ContestServiceStub
from tests.bots.making import folder_of
from tests.bots.process.running import working_sandbox
from tests.support import REFEREE, eventually, referee

# It rests before each match, or a test's ladder would take a whole core for as long as it is up.
PLAYER = """\
import json, sys, time; rest = 0.03
{before}
print('{{"hello": {{}}}}', flush=True)
matches = 0
for line in sys.stdin:
    message = json.loads(line)
    if "start" in message:
        matches += 1; time.sleep(rest)
    if turn := message.get("turn"):
        {each_turn}
        print(json.dumps({{"id": turn["id"], "action": turn["legal"][0]}}), flush=True)
"""
# Short matches, and deadlines that no load can break.
QUICK = """\
clock = "lockstep"
move_ms = 60000
start_ms = 120000
jobs = 1
sandbox_paths = ["gates"]
{keys}
[options]
{options}
"""


def player(folder, before="", each_turn="pass", toml="", files=()):
    """It takes the first legal action. Its folder's name is in it, so that no two are one."""
    code = f"# {folder.name}\n" + PLAYER.format(before=before, each_turn=each_turn)
    manifest = f'run = "{{python}} -S bot.py"\n{toml}'
    return folder_of(folder, {"bot.py": code, "bot.toml": manifest, **dict(files)})


def waiting_build(gate):
    """A line for bot.toml: the build goes on until the test makes the file `gate`."""
    return f"build = {json.dumps(['sh', '-c', f'until [ -e {gate} ]; do sleep 0.2; done'])}\n"


class Server:
    def __init__(self, folder, *flags, keys='bots = ["sparring"]', options="deck_size = 15"):
        working_sandbox()
        self.folder, self.flags = folder, flags
        self.db, self.gates = folder / "referee.db", folder / "gates"
        self.gates.mkdir(parents=True)
        player(folder / "sparring")
        (folder / "contest.toml").write_text(QUICK.format(keys=keys, options=options))
        self.address = "127.0.0.1:0"
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            assert self.stop() == 0, self.log()
        assert "Traceback" not in self.log(), self.log()

    def start(self):
        """On the same port as before, if it has run before."""
        command = ["serve", "contest.toml", "--json", "--listen", self.address, *self.flags]
        announced = self.folder / "announced"
        with announced.open("w") as out, (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*REFEREE, *map(str, command)], cwd=self.folder, stdout=out, stderr=log
            )
        eventually(lambda: announced.read_text().endswith("}\n") or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        ready = json.loads(announced.read_text())
        self.address, self.web = ready["address"], ready.get("web")

    def stop(self, number=signal.SIGTERM):
        """Returns its exit status, once nothing that it started is left."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(number)
        status = self.process.wait(120)
        eventually(lambda: not any(map(_is_alive, family)))
        return status

    def log(self):
        return (self.folder / "log").read_text()

    def rows(self, sql, *values):
        with contextlib.closing(sqlite3.connect(self.db, timeout=120)) as database, database:
            return database.execute(sql, values).fetchall()

    def count(self, rows, *values):
        return self.rows(f"SELECT count(*) FROM {rows}", *values)[0][0]

    def played(self, bot, version=1):
        return self.count("results WHERE bot = ? AND version = ?", bot, version)

    def plays_on(self, matches=6):
        before = self.count("matches")
        eventually(lambda: self.count("matches") >= before + matches)

    def token(self, owner):
        with Store(self.db, create=True) as store:
            return roster.add_token(store, owner)

    def client(self, owner=None):
        return Client(self.address, owner and self.token(owner))

    def send(self, owner, bot, name=None):
        """The acknowledgement."""
        snapshot = take_snapshot(bot)
        with self.client(owner) as client:
            return client.submit(name or snapshot.name, archive_path(snapshot.digest))

    def verdict(self, submission):
        with self.client(submission.owner) as client:
            return client.follow(submission, lambda _: None)

    def submit(self, owner, bot, name=None):
        return self.verdict(self.send(owner, bot, name))

    @contextlib.contextmanager
    def stub(self):
        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            yield ContestServiceStub(channel)

    def run(self, *words, **options):
        """A command of the organiser's."""
        return referee(*words, cwd=self.folder, **options)


def bearing(token):
    return [("authorization", f"Bearer {token}")]


@contextlib.contextmanager
def refused(code, words=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, words in caught.value.details()) == (code, True), caught.value


def _is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
