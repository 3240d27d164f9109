"""The bounds on drawing and sending replays."""

import asyncio
from contextlib import ExitStack

import pytest

from referee.contest.admission import Refusal
from referee.contest.web import replays
from referee.contest.web.replays import (
    SMALL_FILE,
    WAITING,
    WAITING_A_VISITOR,
    ReplayFile,
    ReplayPlaces,
    ReplayRenderer,
)
from referee.errors import MachineError


def test_one_visitor_cannot_take_every_place_in_the_queue():
    renderer = ReplayRenderer()
    with ExitStack() as waiting:
        for visitor in map(str, range(WAITING // WAITING_A_VISITOR)):
            for _ in range(WAITING_A_VISITOR):
                waiting.enter_context(renderer.queue.place_for(visitor))
            with pytest.raises(Refusal):
                waiting.enter_context(renderer.queue.place_for(visitor))
        with pytest.raises(Refusal):
            waiting.enter_context(renderer.queue.place_for("newcomer"))
    with renderer.queue.place_for("0"):
        pass


def test_a_child_that_is_too_slow_is_replaced(monkeypatch):
    async def draw():
        renderer = ReplayRenderer()
        monkeypatch.setattr(replays, "RENDER_SECONDS", 0.001)
        assert await renderer.render(1, "not a replay", []) is None
        monkeypatch.setattr(replays, "RENDER_SECONDS", 120)
        with pytest.raises(MachineError, match="match 2, line 1"):
            await renderer.render(2, "not a replay", [])

    asyncio.run(draw())


def test_a_large_file_keeps_its_place_until_it_has_been_sent():
    places, large, pieces = ReplayPlaces(1, 1), "é" * SMALL_FILE, []

    async def send(message):
        pieces.append(message.get("body", b""))
        ReplayFile("small", {}, places, "another")
        with pytest.raises(Refusal):
            ReplayFile(large, {}, places, "another")

    asyncio.run(ReplayFile(large, {}, places, "one")({}, None, send))

    assert b"".join(pieces).decode() == large and max(map(len, pieces)) < SMALL_FILE
    ReplayFile(large, {}, places, "another")
