"""A contest server under load: clients submit and read while its ladder plays.

    python -m benchmarks.service [--seconds 600] [--clients 50] [--web-clients 25] [--readers-only]

Every client submits a bot at once, and then a new version about every four minutes. Meanwhile it
watches its bot's matches, and reads the leaderboard, matches, a replay and its logs every five
seconds. Each build keeps a core busy for a while, and the deadline for a move is only 100 ms. The
exit status is 1 for any error, lost submission or fault, or if memory or descriptors grow.

Web clients do the same through the pages: they upload a folder, watch its check, and then open
their own page, the leaderboard and a replay. Beside them, 40 connections never finish a request.

With --readers-only nobody submits and the ladder is idle. The clients read a stored series without
a pause, so that any growth is the readers' doing. To compare with a heap for each thread, which is
glibc's default, run it again with MALLOC_ARENA_MAX=16.

With --long-ladder it measures pages and uploads on 100,000 matches: see `benchmarks.long_ladder`.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import httpx
import psutil

from benchmarks import long_ladder
from benchmarks.web_clients import DAWDLERS, WebLoad
from referee.bots.snapshot import archive_path, take_snapshot
from referee.contest.server.client import Client
from referee.errors import RefereeError
from referee.results.store import Store, roster
from referee.v1 import contest_pb2 as pb
from referee.v1.contest_pb2_grpc import ContestServiceStub

SUBMIT_SECONDS = 240
READ_SECONDS = 5
FLAT = 1.1  # the most that the last fifth of a run may be of its third, when all is warm

BOT = """\
import json, sys
print('{"hello": {}}', flush=True)
for line in sys.stdin:
    if turn := json.loads(line).get("turn"):
        print("thinking about turn", turn["id"], file=sys.stderr)
        print(json.dumps({"id": turn["id"], "action": turn["legal"][0]}), flush=True)
"""
MANIFEST = """\
run = "{python} bot.py"
build = "{python} -c 'sum(range(20_000_000))'"
"""


class Usage(NamedTuple):
    server_megabytes: float
    workers_megabytes: float
    descriptors: float


class Load:
    """What the clients have done, and seen go wrong."""

    def __init__(self, address: str, url: str, folder: Path, readers_only: bool) -> None:
        self.address, self.folder, self.readers_only = address, folder, readers_only
        self.stop = threading.Event()
        self.web = WebLoad(url, self.stop, SUBMIT_SECONDS)
        self.errors: list[str] = []
        self.acknowledged: dict[int, str] = {}  # the bot's name, by submission
        self.verdict_seconds: list[float] = []
        self.read_seconds: list[float] = []
        self.watched: list[int] = []

    def start(self, work: Callable[[str, str], None], name: str, token: str) -> threading.Thread:
        def noting_errors() -> None:
            try:
                work(name, token)
            except (RefereeError, grpc.RpcError, httpx.HTTPError, OSError) as error:
                self.errors.append(f"{name}: {error}")

        thread = threading.Thread(target=noting_errors, daemon=True)
        thread.start()
        return thread

    def submit(self, name: str, token: str) -> None:
        bot, lots = self.folder / name, random.Random(name)
        bot.mkdir()
        (bot / "bot.toml").write_text(MANIFEST)
        for version in count(1):
            (bot / "bot.py").write_text(f"{BOT}# {name}, version {version}\n")
            began = time.monotonic()
            with Client(self.address, token) as client:
                sent = client.submit(name, archive_path(take_snapshot(bot).digest))
                self.acknowledged[sent.id] = name
                done = client.follow(sent, lambda _: None)
            self.verdict_seconds.append(time.monotonic() - began)
            if done.version != version:
                self.errors.append(f"{name}: version {version} was {done.status}. {done.reason}")
            if self.stop.wait(lots.uniform(0, 2 * SUBMIT_SECONDS)):
                return

    def read(self, name: str, token: str) -> None:
        lots = random.Random(token)
        while not self.stop.wait(0 if self.readers_only else lots.uniform(0, 2 * READ_SECONDS)):
            began = time.monotonic()
            with Client(self.address, token) as client:  # a new connection, as a command makes
                ranked = {row.bot for row in client.leaderboard(None, False, None)}
                bot = "greedy" if self.readers_only else name
                known = self.readers_only or name in list(self.acknowledged.values())
                if known and (own := list(client.matches(None, bot, False))):
                    client.replay(lots.choice(own).id)
                if name in ranked:
                    client.logs(name, None, 3)
            self.read_seconds.append(time.monotonic() - began)

    def watch(self, name: str, token: str) -> None:
        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            stub: Any = ContestServiceStub(channel)  # type: ignore[no-untyped-call]
            request = pb.WatchMatchesRequest(bot=name)
            try:
                for news in stub.WatchMatches(
                    request, None, [("authorization", f"Bearer {token}")]
                ):
                    self.watched.append(news.match.id)
            except grpc.RpcError:
                if not self.stop.is_set():
                    raise


def usage(server: psutil.Process) -> Usage:
    """Of the processes that last: the server and its workers."""
    lasting = [server]
    for child in server.children():
        with contextlib.suppress(psutil.Error):
            lasting += [child] * any("arena.worker" in word for word in child.cmdline())
    own, *workers = (process.memory_info().rss / 1e6 for process in lasting)
    return Usage(own, sum(workers), sum(process.num_fds() for process in lasting))


def run(
    folder: Path, clients: int, web_clients: int, seconds: int, readers_only: bool
) -> tuple[Load, list[Usage]]:
    with Store(folder / "referee.db", create=True) as store:
        owners = {f"bot-{n}": roster.add_token(store, f"team-{n}") for n in range(clients)}
        browsers = {f"web-{n}": roster.add_token(store, f"web-{n}") for n in range(web_clients)}
    referee, options = [sys.executable, "-m", "referee"], "--bot greedy --bot random --move-ms 100"
    if readers_only:
        fill = "series greedy random --game tic-a-long --deals 300 --db referee.db"
        subprocess.run([*referee, *fill.split()], cwd=folder, check=True, capture_output=True)
        options = "--bot greedy"  # too few for a table
    options += " --web 127.0.0.1:0" * bool(web_clients)
    serve = f"serve --json --listen 127.0.0.1:0 {options} --rest 0 --db referee.db"
    command = [*referee, *serve.split()]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as server,
    ):
        try:
            assert server.stdout
            if not (lines := b"".join(takewhile(b"}\n".__ne__, server.stdout))):
                sys.exit((folder / "log").read_text())
            ready = json.loads(lines + b"}")
            load = Load(ready["address"], ready.get("web", ""), folder, readers_only)
            jobs = [load.read] if readers_only else [load.submit, load.read]
            busy = [load.start(job, *who) for who in owners.items() for job in jobs]
            browse = partial(load.web.browse, {"bot.py": BOT, "bot.toml": MANIFEST})
            busy += [load.start(browse, *who) for who in browsers.items()]
            for _ in range(DAWDLERS if web_clients else 0):
                load.start(lambda *_: load.web.dawdle(), "a dawdler", "")
            for who in owners.items():
                load.start(load.watch, *who)
            samples, ends = [], time.monotonic() + seconds
            while time.monotonic() < ends:
                time.sleep(0.5)
                samples.append(usage(psutil.Process(server.pid)))
            load.stop.set()
            for thread in busy:
                thread.join()
        finally:
            server.send_signal(signal.SIGTERM)
    if server.returncode:
        load.errors.append(f"the server ended with status {server.returncode}")
    return load, samples


def report(db: Path, load: Load, samples: list[Usage]) -> bool:
    with Store(db) as store:
        accepted = {row[0] for row in store.rows("SELECT id FROM submissions WHERE bot_id")}
        matches = store.value("SELECT count(*) FROM matches")
        moves = store.value("SELECT total(moves) FROM seats")
        faults = [row[0] for row in store.rows("SELECT fault_detail FROM faults")]
    web = load.web
    acknowledged = {*load.acknowledged, *web.acknowledged}
    lost = acknowledged - accepted
    size = len(samples) // 5
    fifths = [
        Usage(*map(statistics.median, zip(*samples[n * size : (n + 1) * size], strict=True)))
        for n in range(5)
    ]
    growth = [last / max(warm, 1) for last, warm in zip(fifths[4], fifths[2], strict=True)]
    lines = {
        "submissions": f"{len(acknowledged)}, of which {len(lost)} lost",
        "until a verdict": spread(load.verdict_seconds),
        "rounds of reading": f"{len(load.read_seconds):,}; {spread(load.read_seconds)}",
        "web pages": f"{len(web.page_seconds):,}; {spread(web.page_seconds)}",
        "web replays": f"{len(web.replay_seconds):,}; {spread(web.replay_seconds)}; "
        f"{web.replays_put_off:,} put off",
        "dawdlers dropped": web.dawdlers_dropped,
        "errors": len(load.errors),
        "matches": f"{matches:,}, with {moves:,.0f} moves; {len(load.watched):,} sent to watchers",
        "faults": len(faults),
        "server's MB": " ".join(f"{one.server_megabytes:.1f}" for one in fifths) + ", by fifths",
        "workers' MB": " ".join(f"{one.workers_megabytes:.1f}" for one in fifths),
        "descriptors": " ".join(f"{one.descriptors:.0f}" for one in fifths),
        "last ÷ third": " ".join(f"{one:.2f}" for one in growth) + f" (each at most {FLAT})",
    }
    for label, text in lines.items():
        print(f"{label:<18} {text}")
    for problem in [*load.errors, *faults][:20]:
        print(problem)
    return bool(matches) and not (load.errors or lost or faults) and max(growth) <= FLAT


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds or [0]):.2f} s, most {max(seconds or [0]):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--web-clients", type=int, default=25)
    parser.add_argument("--readers-only", action="store_true")
    parser.add_argument("--long-ladder", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["REFEREE_CACHE"] = str(folder / "cache")
        if arguments.long_ladder:
            sys.exit(not long_ladder.run(folder))
        web_clients = 0 if arguments.readers_only else arguments.web_clients
        load, samples = run(
            folder,
            arguments.clients,
            web_clients,
            max(10, arguments.seconds),
            arguments.readers_only,
        )
        sys.exit(not report(folder / "referee.db", load, samples))


if __name__ == "__main__":
    main()
