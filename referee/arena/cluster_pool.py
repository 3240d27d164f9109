"""A Dask cluster's workers as they come and go, and which of them gets each piece of work."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence, Set

import msgspec
from distributed import Client

from referee.arena.cluster_site import Site, SiteLost
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, ProcessKey, Readiness
from referee.errors import InputError, MachineError
from referee.text import counted

WAIT_SECONDS = 120  # for a worker to join, when none is left that can do the work

_LOOK_SECONDS = 0.5
_SCHEDULER_SECONDS = 60
_MOST_LOSSES = 5  # of one batch, which may be what is killing the workers
_UPLOADS = 4  # at once, since each is held in memory
_LEFT = "It has left."
_MEND = "Mend or add one, or leave out --cluster."


class SitePool:
    """`jobs_for` says how many matches a worker with so many threads plays at once."""

    def __init__(
        self,
        client: Client,
        hosting: Hosting,
        jobs_for: Callable[[int], int],
        note: Callable[[str], None],
    ) -> None:
        self.capacity = 0
        self.sites: dict[str, Site] = {}
        self._client, self._hosting, self._jobs_for, self._note = client, hosting, jobs_for, note
        self._uploads = asyncio.Semaphore(_UPLOADS)
        self._joining: set[asyncio.Task[None]] = set()
        self._sound: dict[str, Entrant] = {}  # by digest: those that have started somewhere
        self._has_begun = False
        self._told: set[object] = set()

    async def follow(self) -> None:
        """Keep up with the workers for ever. Raises `OSError` if the scheduler is lost."""
        while self._client.status == "running":
            async with asyncio.timeout(_SCHEDULER_SECONDS):
                threads = await self._client.nthreads()  # type: ignore[no-untyped-call]
            for address in self.sites.keys() - threads.keys():
                self.sites[address].give_up(_LEFT)
                self._report(self.sites.pop(address))
            for address in threads.keys() - self.sites.keys():
                jobs = self._jobs_for(threads[address])
                site = Site(self._client, address, self._hosting, jobs, self._uploads)
                self.sites[address] = site
                self._joining.add(joining := asyncio.create_task(self._admit(site)))
                joining.add_done_callback(self._joining.remove)
            await asyncio.sleep(_LOOK_SECONDS)
        raise ConnectionError("the connection was closed")

    async def assemble(self, seconds: float) -> str:
        """Give the workers so long to join and to answer, and say what they come to."""
        give_up_at = time.monotonic() + seconds
        while (self._joining or not self.sites) and time.monotonic() < give_up_at:
            await asyncio.sleep(_LOOK_SECONDS / 10)
        if not self.sites:
            raise InputError(
                "cluster: the scheduler has no workers. Run `dask worker ADDRESS` on each machine, "
                "then this command again."
            )
        workers = counted(len(await self._able_sites(())), "worker")
        return f"{workers}, for {counted(self.capacity, 'match', 'matches')} at once"

    async def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        room = asyncio.Semaphore(max(1, 2 * self.capacity))

        async def in_turn(entrant: Entrant) -> Readiness:
            async with room:
                return await self._try_out(entrant)

        by_digest = {entrant.digest: entrant for entrant in entrants}
        found = await asyncio.gather(*map(in_turn, by_digest.values()))
        readiness = dict(zip(by_digest, found, strict=True))
        return [msgspec.structs.replace(readiness[one.digest], entrant=one.id) for one in entrants]

    async def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        """On a worker that has shown it can start these bots, so that their faults are theirs."""
        self._has_begun = True
        seated = {
            (entrant.id, job.lane): entrant
            for job in batch
            for seat, entrant in enumerate(job.seats)
            if seat not in job.forfeits
        }
        entrants = {entrant.digest: entrant for entrant in seated.values()}
        sound = entrants.keys() & self._sound.keys()
        losses = 0
        while losses < _MOST_LOSSES:
            with self._using(site := await self._choose(sound, seated.keys())):
                for entrant in entrants.values():
                    await site.try_out(entrant)
                if site.may_run(sound):
                    return await site.play(batch)
                self._report_failures(site, sound)
            losses += bool(site.problem)
        raise MachineError(
            f"{losses} workers in a row were lost while they had the same matches. See their "
            "logs; if a bot is using up their memory, add --sandbox."
        )

    async def _try_out(self, entrant: Entrant) -> Readiness:
        """On one worker, or if that fails on all: only then is the failure the bot's own."""
        digest = entrant.digest
        trials: dict[Site, Readiness] = {}

        async def try_on(site: Site) -> None:
            with self._using(site):
                trials[site] = await site.try_out(entrant)

        while not trials:
            await try_on(await self._choose([digest]))
        if all(trial.problem for trial in trials.values()):
            await asyncio.gather(*(try_on(one) for one in self.sites.values() if one.may_run(())))
        site = min(trials, key=lambda one: _gravity(trials[one]))
        if not (best := trials[site]).problem:
            self._sound[digest] = entrant
            for tried in trials:
                self._report_failures(tried, [digest])
            return best
        problem = f"On {site.address}: {best.problem}"
        if best.missing_tool and shutil.which(best.missing_tool):
            raise MachineError(f"No worker can run {entrant.label}. {problem}")
        return msgspec.structs.replace(best, problem=problem)

    async def _choose(self, digests: Collection[str], needs: Set[ProcessKey] = frozenset()) -> Site:
        """The least busy worker, and of those one that has the bots running."""
        site = min(
            await self._able_sites(digests),
            key=lambda site: (site.load // site.jobs, len(needs - site.last_needed), site.load),
        )
        site.last_needed = set(needs)
        return site

    @contextlib.contextmanager
    def _using(self, site: Site) -> Iterator[None]:
        """If it is lost, the block ends early."""
        site.load += 1
        try:
            yield
        except SiteLost:
            self._report(site)
        finally:
            site.load -= 1

    async def _able_sites(self, digests: Collection[str]) -> list[Site]:
        give_up_at = time.monotonic() + WAIT_SECONDS
        while not (able := [site for site in self.sites.values() if site.may_run(digests)]):
            if time.monotonic() > give_up_at:
                raise MachineError(f"For {WAIT_SECONDS} s no worker could play. {_MEND}")
            if not self._joining and self._client.status == "running":
                if not self._has_begun:
                    raise InputError(f"cluster: none of its workers can be used. {_MEND}")
                self._tell("waiting", f"Waiting up to {WAIT_SECONDS} s for a worker that can play.")
            await asyncio.sleep(_LOOK_SECONDS / 10)
        return able

    async def _admit(self, site: Site) -> None:
        with self._using(site):
            if caveat := await site.check():
                self._note(f"Worker {site.address}: {caveat}")
            self._told.discard("waiting")
            self._count()

    def _report(self, site: Site) -> None:
        self._count()
        if site.problem == _LEFT:
            self._tell(site, f"Worker {site.address} has left. Its matches will be played again.")
        elif self._client.status == "running":
            self._tell(site, f"Worker {site.address} is set aside. {site.problem}")

    def _report_failures(self, site: Site, digests: Collection[str]) -> None:
        for digest in digests:
            if (readiness := site.tried[digest]).problem:
                self._tell(
                    (site, readiness.missing_tool or digest),
                    f"Worker {site.address} cannot run {self._sound[digest].label}, which will "
                    f"play on the others. {readiness.problem}",
                )

    def _tell(self, subject: object, text: str) -> None:
        if subject not in self._told:
            self._told.add(subject)
            self._note(text)

    def _count(self) -> None:
        self.capacity = sum(site.jobs for site in self.sites.values() if site.may_run(()))


def _gravity(trial: Readiness) -> tuple[bool, bool]:
    """Least for a success; a failure with the tools at hand says more than one without."""
    return bool(trial.problem), bool(trial.missing_tool)
