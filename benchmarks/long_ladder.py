"""A server at the end of a term: what its pages cost, and whether uploads keep their time.

Two servers run side by side, one on a ladder of 1,000 matches and one of 100,000. Each ladder has
31 bots, of which one is excluded. Its matches are copies of real ones, with the bots drawn anew.
"""

import contextlib
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from referee.bots.snapshot import take_snapshot
from referee.results.store import Store, roster, submissions
from referee.results.store.matches import last_match_id

FEW, MANY = 1000, 100_000
MOST_RATIO = 2
MOST_DELAY = 0.5  # seconds from sending an upload to its stored time

_BOTS = 30
_A_SERIES = 10
_ROUNDS, _VISITS = 7, 200
_REFEREE = [sys.executable, "-m", "referee"]
# A ladder plays on until each bot has 1,000 matches. The small one would not stay small.
_RESTING = [
    *(sys.executable, "-c"),
    "import runpy, referee.contest.server.ladder as ladder; ladder.MATCHES_A_NEWCOMER = 0; "
    "runpy.run_module('referee', run_name='__main__')",
]
_CONTEST = """\
clock = "lockstep"
move_ms = 10000
bots = ["greedy"]
deals = 5
jobs = 1
[options]
deck_size = 15
"""
# Every other one prints nothing, so that a search for its logs finds none.
_BOT = """\
import json, sys
print('{"hello": {}}', flush=True)
for line in sys.stdin:
    if turn := json.loads(line).get("turn"):
        print("thinking" * (NUMBER % 2), end="", file=sys.stderr, flush=True)
        print(json.dumps({"id": turn["id"], "action": turn["legal"][0]}), flush=True)
"""


class Served(NamedTuple):
    folder: Path
    process: psutil.Process
    url: str


@contextlib.contextmanager
def serving(folder: Path, referee: list[str], *flags: str) -> Iterator[Served]:
    words = "serve contest.toml --json --listen 127.0.0.1:0 --web 127.0.0.1:0 --rest 86400"
    with (
        (folder / "log").open("a") as log,
        subprocess.Popen(
            [*referee, *words.split(), *flags], cwd=folder, stdout=subprocess.PIPE, stderr=log
        ) as server,
    ):
        try:
            assert server.stdout
            if not (lines := b"".join(takewhile(b"}\n".__ne__, server.stdout))):
                sys.exit((folder / "log").read_text())
            yield Served(folder, psutil.Process(server.pid), json.loads(lines + b"}")["web"])
        finally:
            server.terminate()


def make_ladder(folder: Path, matches: int) -> None:
    folder.mkdir()
    (folder / "contest.toml").write_text(_CONTEST)
    with Store(folder / "referee.db", create=True) as store:
        for number in range(_BOTS):
            (bot := folder / "bot.py").write_text(_BOT.replace("NUMBER", str(number)))
            name, digest = f"bot-{number}", take_snapshot(bot).digest
            submissions.accept(store, submissions.add_submission(store, name, name, digest, 1), 0)
        with serving(folder, _REFEREE):
            while last_match_id(store) < 3 * _A_SERIES:
                time.sleep(0.1)
        with store.transaction():
            _copy_matches(store, matches)
    _run(folder, "exclude bot-29 --why copied")


def _copy_matches(store: Store, total: int) -> None:
    lots, real = random.Random(total), last_match_id(store)
    first_series = store.value("SELECT max(number) FROM series") + 1
    talkers = set(
        store.column(
            """SELECT number FROM entrants JOIN players ON players.id = player_id
            JOIN bots ON bots.id = bot_id WHERE substr(name, 5) % 2"""
        )
    )
    for series, start in enumerate(range(real + 1, total + 1, _A_SERIES), first_series):
        pair = lots.sample(range(_BOTS + 1), 2)
        sql = "INSERT INTO series VALUES (1, ?1, ?1, ?2, 0, 1, NULL, '[5, 5]')"
        store.rows(sql, series, json.dumps(pair))
        for number, match in enumerate(range(start, min(start + _A_SERIES, total + 1))):
            seats, model = pair[:: (-1) ** number], lots.randint(1, real)
            store.rows(
                """INSERT INTO matches (id, tournament_id, series, number, deal, reason, steps,
                seconds, played_at) SELECT ?, 1, ?, ?, ?, reason, steps, seconds, played_at
                FROM matches WHERE id = ?""",
                *(match, series, number + 1, start + number // 2, model),
            )
            store.rows(
                """INSERT INTO seats SELECT ?, seat, iif(seat, ?, ?), rank, score, outcome, fault,
                fault_detail, moves, think_us, slowest_us FROM seats WHERE match_id = ?""",
                *(match, seats[1], seats[0], model),
            )
            sql = "INSERT INTO replays SELECT ?, jsonl_zlib FROM replays WHERE match_id = ?"
            store.rows(sql, match, model)
            for seat in (seat for seat, entrant in enumerate(seats) if entrant in talkers):
                store.rows("INSERT INTO logs VALUES (?, ?, 1, 'thinking')", match, seat)


def _run(folder: Path, words: str) -> None:
    subprocess.run([*_REFEREE, *words.split()], cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def signed_in(server: Served, owner: str) -> Iterator[httpx.Client]:
    with Store(server.folder / "referee.db") as store:
        token = roster.add_token(store, owner)
    headers = {"sec-fetch-site": "same-origin"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=600, trust_env=False) as client:
        client.post("/sign-in", data={"token": token})
        yield client


def page_milliseconds(server: Served, client: httpx.Client, path: str) -> float:
    """The CPU time of all the server's threads."""
    before = sum(server.process.cpu_times()[:2])
    for _ in range(_VISITS):
        client.get(path).raise_for_status()
    return float(1000 * (sum(server.process.cpu_times()[:2]) - before) / _VISITS)


def compare_pages(few: Served, many: Served) -> bool:
    visits = [("bot-1", path) for path in ("/", "/me", "/matches", "/logs?bot=bot-1")]
    visits += [("bot-1", f"/matches{rest}") for rest in ("?bot=bot-1", "?bot=bot-29", "/9.jsonl")]
    visits += [("bot-2", "/logs?bot=bot-2")]
    print(f"{'CPU ms a page':<22}{FEW:>9,}{MANY:>9,}  ratio (at most {MOST_RATIO})")
    ratios: list[float] = []
    for owner, path in visits:
        with signed_in(few, owner) as one, signed_in(many, owner) as other:
            while not all("Worst losses" in client.get("/me").text for client in (one, other)):
                time.sleep(0.5)
            pairs = [
                (page_milliseconds(few, one, path), page_milliseconds(many, other, path))
                for _ in range(_ROUNDS)
            ]
        small, large = map(statistics.median, zip(*pairs, strict=True))
        ratios.append(large / small)
        print(f"{path:<22}{small:>9.1f}{large:>9.1f}  {ratios[-1]:.2f}")
    return max(ratios) <= MOST_RATIO


def upload_during(server: Served, words: str) -> bool:
    """Twice a second, for as long as the command runs."""
    command, sent = [*_REFEREE, *words.split()], {}
    quiet = subprocess.DEVNULL
    with (
        signed_in(server, f"during {words.split()[0]}") as client,
        subprocess.Popen(command, cwd=server.folder, stdout=quiet, stderr=quiet) as running,
    ):
        began = time.time()
        for number in takewhile(lambda _: running.poll() is None, count()):
            at, source = time.time(), f"raise SystemExit({number})"
            answer = client.post("/submissions", files={"file": ("bot.py", source)})
            sent[int(re.findall(r"\d+", answer.headers["location"])[0])] = at, time.time() - at
            time.sleep(max(0, at + 0.5 - time.time()))
    with Store(server.folder / "referee.db") as store:
        stored = dict(store.rows("SELECT id, submitted_at FROM submissions").fetchall())
    delay = max(datetime.fromisoformat(stored[id_]).timestamp() - sent[id_][0] for id_ in sent)
    wait = max(seconds for _, seconds in sent.values())
    took = time.time() - began
    print(f"{words.split()[0]:<10}{took:>9.1f}{len(sent):>9}{wait:>15.2f}{max(0, delay):>16.2f}")
    return running.returncode == 0 and delay <= MOST_DELAY


def run(folder: Path) -> bool:
    for matches in (FEW, MANY):
        make_ladder(folder / str(matches), matches)
    with serving(folder / str(MANY), _RESTING, "--submissions-per-hour=1000") as many:
        with serving(folder / str(FEW), _RESTING) as few:
            are_flat = compare_pages(few, many)
        print(f"\n{'during':<10}  seconds  uploads  longest wait s  latest stamp s")
        commands = ["void 5000 --why unfair", "exclude bot-28 --why copied"]
        commands += ["grade contest.toml --against random --deals 10", "backup copy.db"]
        return all([are_flat, *(upload_during(many, words) for words in commands)])
