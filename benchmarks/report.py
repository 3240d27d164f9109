"""The report of 100,000 matches: `python -m benchmarks.report`. Takes about three minutes.

The matches are a pool of real ones between random players, stored again and again for other bots.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from referee.arena.job import MatchResult, SeatReport
from referee.games.registry import GAMES
from referee.match.actions import WAIT
from referee.match.conditions import MatchConditions
from referee.match.live import Match, deal_header
from referee.match.replay_file import compress
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, tournaments
from referee.results.store.database import now
from referee.results.store.matches import PlayedMatch, add_matches
from referee.results.store.ratings import refresh_ratings
from referee.results.store.tournaments import StoredSeries, Tournament
from referee.seeds import Seed

MATCHES = 100_000
POOL = 50
# The game, the seats at a table, the bots, and the matches in a series.
CASES = (
    ("times-a-ticking", 2, 16, 200),
    ("times-a-ticking", 2, 1000, 4),
    ("tic-a-long", 8, 1000, 8),
)


def random_match(setting: MatchConditions, seed: int) -> MatchResult:
    deal, chance = Seed(str(seed).encode()), random.Random(seed)
    match = Match(deal_header(setting, deal, ["random"] * setting.players), deal)
    while turns := match.next_turns():
        for seat, turn in turns.items():
            action = chance.choice([action for action in turn.legal if action != WAIT] or [WAIT])
            match.answer(seat, action, chance.randrange(20_000))
    record = match.record()
    seats = (SeatReport(moves=60, think_us=600_000, slowest_us=20_000),) * setting.players
    return MatchResult(0, 0, record.result, (), len(record.steps), seats, compress(record), 0.1)


def add_tournament(store: Store, setting: MatchConditions, size: int) -> Tournament:
    names = [f"bot-{number}" for number in range(size)]
    field = tuple(f"{name}@1" for name in names)
    config = TournamentConfig(game=setting.game, players=setting.players, bots=field)
    tournament = tournaments.add_tournament(store, "large", config, "0x7")
    store.insert("snapshots", {"digest": "0" * 64, "archive": b""})
    for number, name in enumerate(names):
        player = bots.player_id(store, bots.add_bot(store, name, "0" * 64), {})
        tournaments.add_entrant(store, tournament, number, name, player, entry_order=number)
    return tournament


def fill(
    store: Store, setting: MatchConditions, size: int, series_length: int, matches: int
) -> None:
    pool, chance = [random_match(setting, seed) for seed in range(POOL)], random.Random(0)
    seats, series = setting.players, matches // series_length
    with store.transaction():
        tournament = add_tournament(store, setting, size)
        for number in range(1, series + 1):
            table = tuple(chance.sample(range(size), seats))
            finished = []
            for index, match in enumerate(chance.choices(pool, k=series_length)):
                deal, turn = divmod((number - 1) * series_length + index, seats)
                ranks, scores, reason = msgspec.structs.astuple(match.result)
                seated = (*table[turn:], *table[:turn])
                played = PlayedMatch(number, deal, reason, seated, ranks, scores, (None,) * seats)
                finished.append(
                    (played, msgspec.structs.replace(match, series=number, number=index + 1))
                )
            add_matches(store, tournament, finished)
            stored = StoredSeries(number, 1, table, False, True, table[0], (0,) * seats)
            tournaments.save_series(store, tournament, [stored])
        tournaments.update_tournament(store, tournament, planned_series=series, finished_at=now())
    refresh_ratings(store, tournament)


def timed_report(work: Path) -> str:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    command = [sys.executable, "-m", "referee", "report", "site", "--db", "referee.db"]
    subprocess.run(command, cwd=work, check=True, stdout=subprocess.DEVNULL)
    return f"{time.perf_counter() - wall:.1f} s ({sum(os.times()[:4]) - cpu:.1f} s CPU)"


def main() -> None:
    print("| game | seats | bots | first time | again | index | site |\n" + "|---" * 7 + "|")
    for game, seats, size, series_length in CASES:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            with Store(work / "referee.db", create=True) as store:
                fill(store, GAMES.conditions(game, seats), size, series_length, MATCHES)
            first, again = timed_report(work), timed_report(work)
            index = (work / "site" / "index.html").stat().st_size / 1e3
            site = sum(page.stat().st_size for page in work.rglob("*.html")) / 1e6
        cells = (game, seats, f"{size:,}", first, again, f"{index:.0f} KB", f"{site:.0f} MB")
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
