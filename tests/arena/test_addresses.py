"""Bots at an address, played against real HTTP servers on loopback."""

import base64
import json
import socket
import sqlite3
import subprocess
import sys
import time
import zipfile
from collections import Counter
from contextlib import closing, contextmanager

import pytest

from referee import api
from referee.bots.snapshot import take_snapshot
from referee.errors import InputError
from tests.arena.remote import conversations, faults, kind_of, serving, turn_of
from tests.clients.toolchains import dead_proxy
from tests.manual import Page
from tests.results.viewer.in_page import unpacked
from tests.support import PATIENT, eventually, referee, referee_json

GAME = ["--game", "war", "--option", "deck_size=20"]  # every seat gets a turn, in any deal
SECRETS = ("hunter2", "pathkey", "querykey", base64.b64encode(b"me:hunter2").decode())


def without_secrets(*texts):
    return not [secret for secret in SECRETS for text in texts if secret in str(text)]


def test_each_seat_of_each_match_gets_a_whole_conversation_and_a_deal_of_its_own(tmp_path):
    with serving() as server, dead_proxy() as proxy:
        seats = [f"{server.address},name=a,depth=3", server.address]
        flags = ["--game", "war", "--deals", 2, "--seed", 1, "--sandbox", *PATIENT]
        result = referee_json("series", *seats, *flags, cwd=tmp_path, env=proxy)
        referee("series", "a", server.name, *flags, cwd=tmp_path)

    assert {row["bot"] for row in result["standings"]} == {"a", server.name}
    assert server.keys == {("/pathkey/play?key=querykey", f"Basic {SECRETS[-1]}")}
    heard = conversations(server)
    assert len(heard) == 16
    for messages in heard:
        first, *turns, last = map(kind_of, messages)
        assert (first, set(turns), last) == ("start", {"turn"}, "end")
    starts = [messages[0]["start"] for messages in heard]
    assert Counter(json.dumps(start["params"]) for start in starts) == {
        '{"depth": "3"}': 4,
        "{}": 12,
    }
    assert len({start["seed"] for start in starts}) == 16
    assert len({frozenset(messages[1]["turn"]["state"]["hand"]) for messages in heard}) == 16
    assert faults(tmp_path) == []
    referee("replay", 1, "--verify", cwd=tmp_path)


def test_the_same_address_is_the_same_version_but_has_a_digest_that_cannot_be_guessed(tmp_path):
    def add(address, db):
        added = referee_json("bot", "add", f"{address},name=a", "--db", db, cwd=tmp_path)
        return added["version"], added["digest"]

    first = add("http://127.0.0.1:1/x", "a.db")
    assert add("http://127.0.0.1:1/y", "a.db")[0] == 2
    assert add("http://127.0.0.1:1/x", "a.db") == first
    assert add("http://127.0.0.1:1/x", "b.db") != first


def test_every_message_is_tried_again_until_it_gets_through(tmp_path):
    tries = Counter()

    def behave(message):
        if turn_of(message) > 2:
            return None
        tries[text := json.dumps(message)] += 1
        return {1: (429, ""), 2: (None, ""), 3: (500, "PATH")}.get(tries[text])

    with serving(behave) as server:
        referee("series", server.address, "random", *GAME, "--deals", 1, *PATIENT, cwd=tmp_path)

    assert faults(tmp_path) == []
    assert {count for text, count in tries.items() if "hello" not in text} == {4}
    assert [kind_of(messages[-1]) for messages in conversations(server)] == ["end", "end"]
    logs = referee("bot", "logs", server.name, cwd=tmp_path).stdout
    assert "HTTP 429 Too Many Requests" in logs and without_secrets(logs)


def test_a_server_that_comes_up_late_is_waited_for(tmp_path):
    code = Page("protocol.md").block("ThreadingHTTPServer")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    late = f"import time; time.sleep(2)\n{code.replace('8000', str(port))}"
    with subprocess.Popen([sys.executable, "-c", late], stderr=subprocess.DEVNULL) as server:
        try:
            done = referee(
                "bot", "check", f"http://127.0.0.1:{port}/play", *GAME, *PATIENT, cwd=tmp_path
            )
        finally:
            server.kill()
    assert "4 matches" in done.stdout + done.stderr


def test_the_time_that_the_server_takes_is_think_time(tmp_path):
    with serving(lambda message: time.sleep(0.5) if turn_of(message) == 1 else None) as server:
        referee("series", server.address, "random", *GAME, "--best-of", 1, *PATIENT, cwd=tmp_path)
    with closing(sqlite3.connect(tmp_path / "referee.db")) as db:
        assert db.execute("SELECT max(slowest_us) FROM seats").fetchone()[0] > 100_000


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (
            (503, "PATH"),
            "timeout",
            "no answer in 1500 ms. The server answered `turn` with HTTP 503",
        ),
        ((400, "PATH"), "crash", "The server answered `turn` with HTTP 400 Bad Request"),
        ((302, ""), "crash", "Give the address that it leads to"),
        ((200, "<p>PATH</p>"), "crash", "answer is not JSON such as"),
        ((200, " " * 300_000), "crash", "over the limit of 64 KiB"),
        ((200, '{"id": 99, "action": {"move": "0"}, "url": "PATH"}'), "crash", "with id 99"),
        ((200, '{"id": 1, "action": {"mov": "0"}, "url": "PATH"}'), "crash", "mov"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_answer_is_a_fault_whose_text_holds_no_key(reply, kind, words, tmp_path):
    with serving(lambda message: reply if "turn" in message else None) as server:
        flags = [
            *GAME,
            "--best-of",
            1,
            *PATIENT,
            "--move-ms",
            1500 if kind == "timeout" else 60_000,
        ]
        done = referee("series", server.address, "random", *flags, cwd=tmp_path)
    assert faults(tmp_path) == [kind]
    replay = referee("replay", 1, cwd=tmp_path).stdout
    assert words in " ".join(replay.split())
    assert without_secrets(replay, done.stdout, done.stderr)


@contextmanager
def unanswered(listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        yield f"http://me:hunter2@127.0.0.1:{port.getsockname()[1]}/pathkey?key=querykey"


@pytest.mark.parametrize(("listens", "words"), [(False, "refused"), (True, "no answer in 3000 ms")])
def test_an_address_that_never_answers_is_refused_before_play(listens, words, tmp_path):
    with unanswered(listens) as address:
        done = referee("series", address, "random", "--start-ms", 3000, cwd=tmp_path, status=2)
    assert words in done.stderr and "Nothing was played" in done.stderr
    assert without_secrets(done.stderr) and not (tmp_path / "referee.db").exists()


@pytest.mark.parametrize(("status", "words"), [(401, "Check the key"), (404, "Check the path")])
def test_a_wrong_key_or_path_is_refused_before_play(status, words, tmp_path):
    with serving(lambda message: (status, "PATH")) as server:
        done = referee("series", server.address, "random", *PATIENT, cwd=tmp_path, status=2)
    assert words in done.stderr and without_secrets(done.stderr)


@pytest.mark.parametrize(
    "bot",
    [
        "http://me:hunter2",
        "http://me:hunter2/x@127.0.0.1:1/",
        "http://[hunter2",
        "http://127.0.0.1:1/pathkey\x1b",
        "http://127.0.0.1:1/pathkey,a=1,a=2",
        "http://127.0.0.1:1/pathkey,name=x@1",
        "http://127.0.0.1:1/pathkey,tc=soon",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(bot, tmp_path):
    done = referee("bot", "add", bot, cwd=tmp_path, status=2)
    assert "http://…" in done.stderr and without_secrets(done.stderr)


def test_no_output_holds_a_key(tmp_path):
    with serving() as server:
        address, flags = server.address, [*GAME, *PATIENT]
        (tmp_path / "t.toml").write_text(f'bots = ["{address}", "random"]\ndeals = 1\n')
        commands = [
            ["tournament", "t.toml", *flags, "--dry-run"],
            ["tournament", "t.toml", *flags, "--json"],
            ["tune", address, "--param", "c=1..3", "--max-matches", 2, *flags],
            ["bot", "list"],
            ["report", "out/site", "--logs", "--secrets"],
            ["export", "out/data", "--logs", "--secrets"],
        ]
        done = [referee(*words, cwd=tmp_path) for words in commands]
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    written = [unpacked(file.read_text("utf-8")) for file in files]
    with closing(sqlite3.connect(tmp_path / "referee.db")) as db:
        rows = [line for line in db.iterdump() if not line.startswith('INSERT INTO "snapshots"')]
    assert len(written) > 10 and without_secrets(*written, *rows)
    assert without_secrets(*(one.stdout + one.stderr for one in done))


def test_only_a_command_can_name_an_address(tmp_path):
    referee("bot", "add", "http://127.0.0.1:1/play,name=mine", cwd=tmp_path)
    referee("bot", "export", "mine", "copy", cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "copy.zip", "w") as zipped:
        zipped.write(tmp_path / "copy/bot.toml", "bot.toml")

    for path in ("copy", "copy.zip"):  # as every upload and hand-in is read
        with pytest.raises(InputError, match="unknown key 'address'"):
            take_snapshot(tmp_path / path)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        server = ["--server", f"127.0.0.1:{port.getsockname()[1]}", "--token", "t"]
        done = referee("submit", "mine", *server, cwd=tmp_path, status=2)
    assert "takes only a bot's files" in done.stderr


def test_in_solo_play_it_gets_the_deals_of_the_others_and_may_enter_only_once(tmp_path):
    keys = {"game": "gridsy", "players": 1, "deals": 2, "db": tmp_path / "referee.db"}
    with serving() as one, serving() as other:
        api.tournament([one.address, other.address], move_ms=60_000, start_ms=120_000, **keys)
        with pytest.raises(InputError, match="enters twice"):
            api.tournament([f"{one.address},name=a", f"{one.address},name=b"], **keys)
    views = [
        sorted(json.dumps(messages[1]["turn"]["view"]) for messages in conversations(server))
        for server in (one, other)
    ]
    assert views[0] == views[1] and len(set(views[0])) == 2


BREAKS = """
from referee.rules import Game

class Breaks(Game):
    name = "breaks"
    def setup(self): self.secret, self.moves = self.random.getrandbits(60), []
    def movers(self): return [len(self.moves)] if len(self.moves) < 2 else []
    def legal(self, seat): return ["a"]
    free_moves = True
    def apply(self, seat, move): self.moves.append({"a": 1}[move if move == "a" else self.secret])
    def view(self, seat): return self.secret
    def scores(self): return [0, 0]
"""


def test_a_deal_in_which_the_game_failed_can_be_reproduced_and_is_not_shown_again(tmp_path):
    (tmp_path / "breaks.py").write_text(BREAKS)
    answer = 200, '{"id": 1, "action": {"move": "b"}}'
    with serving(lambda message: answer if "turn" in message else None) as server:
        flags = ["--game", "breaks.py", "--opening-moves", 0, "--best-of", 1, *PATIENT]
        failed = referee("series", server.address, "random", *flags, cwd=tmp_path, status=1)
    (secret,) = [message["turn"]["state"] for message in server.heard if "turn" in message]
    again = referee("reproduce", 1, cwd=tmp_path, status=1)
    assert f"KeyError: {secret}" in failed.stderr
    assert f"KeyError: {secret}" in again.stdout + again.stderr


@pytest.mark.slow
def test_as_many_matches_as_jobs_are_open_from_the_start(tmp_path):
    def behave(message):
        if "turn" in message:
            eventually(lambda: len(conversations(server)) == 8)

    with serving(behave) as server:
        flags = [*GAME, "--jobs", 8, "--deals", 4, "--move-ms", 200_000, "--start-ms", 200_000]
        referee("series", server.address, "random", *flags, cwd=tmp_path)
    assert faults(tmp_path) == []
    assert "end" not in map(
        kind_of, server.heard[: server.heard.index(conversations(server)[-1][0])]
    )
