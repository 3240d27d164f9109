"""The time of an upload is that of its arrival, whoever has the database."""

import contextlib
import hashlib
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.bots.snapshot import archive_path, take_snapshot
from referee.contest.server.client import Client
from referee.files import cache_folder
from referee.results.store import ratings
from referee.results.store.database import now
from tests.contest.server.serving import Server, player
from tests.contest.web.browsing import code, visitor
from tests.support import eventually, referee, referee_json


@pytest.mark.slow
def test_more_uploads_than_threads_keep_their_time_while_another_program_has_the_lock(tmp_path):
    server = Server(tmp_path / "server", "--web", "127.0.0.1:0", keys="bots = []")
    tokens = [server.token(f"team-{number}") for number in range(20)]
    archive = archive_path(take_snapshot(player(tmp_path / "bot")).digest)

    def send(number):
        if number % 4:
            with Client(server.address, tokens[number]) as client:
                return client.submit(f"bot-{number}", archive).status
        with visitor(server, tokens[number]) as browser:
            return browser.post("/submissions", files={"file": ("bot.py", code())}).status_code

    own = hashlib.sha256(bytes(server.db.resolve())).hexdigest()[:16]
    received = cache_folder() / "uploads" / own
    with server, ThreadPoolExecutor(len(tokens)) as threads:
        with contextlib.closing(sqlite3.connect(server.db, timeout=120)) as other:
            other.execute("BEGIN IMMEDIATE")
            answers = threads.map(send, range(len(tokens)))
            eventually(lambda: sum(bool(f.stat().st_size) for f in received.glob("*.zip")) == 20)
            time.sleep(3)
            unlocked_at = now()
        assert set(answers) == {"pending", 200}
    assert server.count("submissions WHERE submitted_at < ?", unlocked_at) == len(tokens)


@pytest.fixture
def played(tmp_path):
    for name in ("first", "second"):
        referee(
            "series", "greedy", "random", "--game=war", "--deals=2", "--name", name, cwd=tmp_path
        )
    return tmp_path


COMMANDS = [("void", 1, "--why=x"), ("exclude", "random", "--why=x"), ("delete", "first", "--yes")]


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_no_command_holds_the_lock_while_it_fits_ratings(played, monkeypatch, words):
    weigh, fits = ratings.weigh, []

    def weigh_while_another_writes(*arguments):
        with contextlib.closing(sqlite3.connect(played / "referee.db", timeout=0)) as other:
            fits.append(other.execute("BEGIN IMMEDIATE"))
        return weigh(*arguments)

    monkeypatch.setattr(ratings, "weigh", weigh_while_another_writes)
    referee(*words, cwd=played)
    assert fits


def test_ratings_follow_a_ruling_whose_command_was_interrupted(played, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ratings, "weigh", interrupt)
        referee(*COMMANDS[0], cwd=played, status=130)
    assert {row["matches"] for row in referee_json("leaderboard", cwd=played)} == {7}


def test_deleting_a_tournament_frees_its_space(tmp_path):
    referee("series", "greedy", "random", "--deals=20", "--name=large", cwd=tmp_path)
    before = (tmp_path / "referee.db").stat().st_size
    referee("delete", "large", "--yes", cwd=tmp_path)
    assert (tmp_path / "referee.db").stat().st_size < before
