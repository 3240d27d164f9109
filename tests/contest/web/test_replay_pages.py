"""The bounds on drawing and sending replays."""

import asyncio
import json
import tracemalloc
import zlib
from contextlib import ExitStack

import pytest

from referee.contest.admission import Refusal
from referee.contest.server.callers import LARGEST_UNPACKED, ReplayPlaces
from referee.contest.web import replays
from referee.contest.web.replays import (
    LARGEST_REPLAY,
    WAITING,
    WAITING_A_VISITOR,
    LargeResponse,
    ReplayRenderer,
)
from referee.errors import MachineError, RefereeError
from referee.results.store.disclosure import KeptReplay
from referee.text import MIB
from tests.contest.server.serving import Server
from tests.contest.web.browsing import visitor
from tests.results.viewer.in_page import IS_READY, PICTURE
from tests.support import PATIENT, ROOT


def kept(text):
    return KeptReplay(zlib.compress(text.encode(), 1), (), ["summary"])


def test_one_visitor_cannot_take_every_place_in_the_queue():
    renderer = ReplayRenderer()
    with ExitStack() as waiting:
        for one in map(str, range(WAITING // WAITING_A_VISITOR)):
            for _ in range(WAITING_A_VISITOR):
                waiting.enter_context(renderer.queue.place_for(one))
            with pytest.raises(Refusal):
                waiting.enter_context(renderer.queue.place_for(one))
        with pytest.raises(Refusal):
            waiting.enter_context(renderer.queue.place_for("newcomer"))
    with renderer.queue.place_for("0"):
        pass


def test_a_child_that_is_too_slow_is_replaced(monkeypatch):
    async def draw():
        renderer = ReplayRenderer()
        monkeypatch.setattr(replays, "RENDER_SECONDS", 0.001)
        assert await renderer.render(1, kept("not a replay"), []) is None
        monkeypatch.setattr(replays, "RENDER_SECONDS", 120)
        with pytest.raises(MachineError, match="match 2, line 1"):
            await renderer.render(2, kept("not a replay"), [])

    asyncio.run(draw())


def test_a_large_response_keeps_its_place_until_it_has_been_sent():
    places, large, pieces = ReplayPlaces(1, 1), "é" * MIB, []

    async def send(message):
        pieces.append(message.get("body", b""))
        with pytest.raises(Refusal):
            LargeResponse([large], {}, places, "another")

    response = LargeResponse([large], {}, places, "one")
    asyncio.run(response({"type": "http", "asgi": {"spec_version": "2.4"}}, None, send))

    assert b"".join(pieces).decode() == large and max(map(len, pieces)) < MIB / 2
    LargeResponse([large], {}, places, "another")


def test_a_replay_that_swells_is_never_in_memory_whole_and_its_faults_are_still_cut():
    fault = json.dumps({"fault": {"seat": 0, "kind": "crash", "detail": "exit 1\nprivate"}})
    replay = kept(f"{' ' * 40_000}\n{fault}\n" * 1000)
    tracemalloc.start()
    try:
        assert replay.text(30 * MIB) is None
        found = [(piece.count("exit 1"), piece.count("private")) for piece in replay.pieces()]
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()
    assert list(map(sum, zip(*found, strict=True))) == [1000, 0]
    with pytest.raises(RefereeError, match="damaged"):
        replay._replace(kept=replay.kept[:500]).text(30 * MIB)


@pytest.mark.slow
def test_a_server_shows_and_sends_harvest_but_not_what_is_far_larger(tmp_path, browser):
    keys = 'bots = ["random"]\ngame = "gridsy"'
    server = Server(tmp_path / "server", "--web", "127.0.0.1:0", keys=keys, options="")
    game = ("--game", ROOT / "clients/games/python-large", "--best-of", 1, *PATIENT)
    server.run("series", *["greedy"] * 4, *game)
    server.run("export", "files")
    text = (server.folder / "files/1.jsonl").read_text()

    def keep(data):
        server.rows("UPDATE replays SET jsonl_zlib = ? WHERE match_id = 1", data)

    with server, visitor(server) as anyone, server.client() as client, browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.goto(f"{server.web}/matches/1#step=200&seat=3")
        page.wait_for_function(IS_READY)
        assert "<circle" in page.evaluate(PICTURE) and "ships" in page.inner_text("#caption")
        for _ in range(3):  # more than the places of one visitor, so each is given back
            assert anyone.get("/matches/1.jsonl").text == text == client.replay(1).text

        keep(kept(swollen := text + (" " * MIB + "\n") * (LARGEST_UNPACKED // MIB)).kept)
        assert "too large to show" in anyone.get("/matches/1").text
        assert len(anyone.get("/matches/1.jsonl").content) == len(swollen)
        with pytest.raises(RefereeError, match="too large to send"):
            client.replay(1)

        keep(zlib.compress(text.encode(), 0))
        assert len(text) > LARGEST_REPLAY and "too large to show" in anyone.get("/matches/1").text
