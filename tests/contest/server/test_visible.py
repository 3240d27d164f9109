"""What callers are told, and how they share the server, with no transport."""

import asyncio
import threading

from referee.contest.server.callers import Authenticator, StorePool
from referee.contest.server.visible import VisibleResults
from referee.results.store import Store
from tests.bots.making import folder_of
from tests.support import PATIENT, referee


def test_a_forfeit_does_not_show_the_organisers_folders(tmp_path):
    bots = [folder_of(tmp_path / "Zoë Roe" / name, {"bot.toml": "run ="}) for name in "ab"]
    flags = ("--keep-going", "--best-of", 1, "--jobs", 1, *PATIENT)
    referee("tournament", "--bot", bots[0], "--bot", bots[1], *flags, cwd=tmp_path)

    with Store(tmp_path / "referee.db") as store:
        visible = VisibleResults(store, "")
        replay = "".join(visible.replay(1)[0].pieces())
        told = [replay, visible.matches(None, None, True, 0, 1)[0].faults[0].detail]

    assert all("bot.toml" in text and "Roe" not in text for text in told)


def test_a_caller_who_waits_for_their_own_queries_keeps_nobody_from_a_place(tmp_path):
    async def visit():
        callers, place = Authenticator(pool, False), asyncio.Semaphore(1)
        async with callers.calling("", "a:1") as busy, callers.calling("", "b:1") as other:
            slow = [busy.run(lambda _: done.wait()) for _ in range(2)]
            waiting = asyncio.gather(*slow, busy.read(VisibleResults.latest_match_id, place))
            await asyncio.sleep(0)
            try:
                async with asyncio.timeout(60):
                    assert await other.read(VisibleResults.latest_match_id, place) == 0
            finally:
                done.set()
                await waiting

    with Store(tmp_path / "referee.db", create=True) as store:
        pool, done = StorePool(store, threading.Event()), threading.Event()
        asyncio.run(visit())
        pool.close()
