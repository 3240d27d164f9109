"""Does `compare` tell the truth about bots whose true difference is known exactly?

    python -m benchmarks.calibration [RUNS]    # 1,000 runs a row take about 10 minutes of two cores

Each row first has two bots play a fixed set of deals at the real table. That set is then the whole
game, so the true difference is a sum over it. Each run is a real comparison with default settings,
whose matches are looked up in the set rather than played again. All is seeded, and it exits 1 if a
row misses its target.
"""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from msgspec.structs import replace

from benchmarks.calibration_bots import (
    alpha_beta,
    always_bet,
    equilibrium,
    honest_equilibrium,
    kuhn_coin,
    sloppy,
)
from benchmarks.insurance import ODDS, Insurance
from referee.arena.arena import Arena
from referee.arena.job import Entrant, MatchJob, MatchResult
from referee.arena.session import TimedAction
from referee.bots.house import greedy
from referee.files import shipped
from referee.games.loader import find_game
from referee.kit import Move
from referee.kit.seat import SeatMemory
from referee.kit.simulation import Bot
from referee.match.actions import Action
from referee.match.conditions import MatchConditions
from referee.match.live import deal_header
from referee.match.messages import End, Start, TurnMessage
from referee.match.record import Header
from referee.results.config import TournamentConfig
from referee.results.ratings.inference import PayoffTest, expected_score
from referee.seeds import Seed
from referee.tournament.comparison import DEFAULT_DEALS
from referee.tournament.comparison_series import CompareScore, Sides, matches_a_deal
from referee.tournament.read_config import read_config
from referee.tournament.series import Lineup, Series

MOST_WRONG, LEAST_HELD = 0.06, 0.935

NEW, OLD, OPPONENT = range(3)
_DEFAULTS = TournamentConfig()
_BOUNDS = (_DEFAULTS.elo0, _DEFAULTS.elo1)

Deal = dict[tuple[int, ...], MatchResult]  # by who sat in each seat: NEW, OLD or an OPPONENT


class Game(NamedTuple):
    name: str
    keys: dict[str, Any]  # of a tournament file
    bots: tuple[Bot, ...]  # the better, the worse, and any opponent
    # The true gains in Elo that NEW is given, by playing as the better bot in just enough deals.
    # The test's two bounds are where it errs most. None leaves NEW as the first bot.
    gains: Sequence[float | None] = _BOUNDS
    luck: Callable[[Header], Hashable] | None = None  # if so, the set has each kind of deal once
    deals: int = 500


def _kuhn_luck(header: Header) -> Hashable:
    game: Any = find_game(header.setting.game)(2, header.setting.options, header.game_seed)
    return *game.state.history(), *map(kuhn_coin, header.seeds)


def _claim(header: Header) -> Hashable:
    return Insurance(2, {}, header.game_seed).claim_on


_KUHN = {"game": "openspiel:kuhn_poker"}
_INSURANCE = {"game": str(Path(__file__).with_name("insurance.py"))}
_SELLS, _PASSES = (lambda _: Move("sell")), (lambda _: Move("pass"))
GAMES = (
    Game("Tic-a-Long", {"game": "tic-a-long"}, (greedy.play, sloppy)),
    Game(
        "Connect Four, two fixed searches",
        {"game": str(shipped("clients") / "games" / "python")},
        (partial(alpha_beta, depth=4), partial(alpha_beta, depth=2)),
    ),
    Game("Kuhn poker, always betting", _KUHN, (always_bet, equilibrium), [None], _kuhn_luck, 54),
    Game(
        "Kuhn poker, two equilibria",
        _KUHN,
        (equilibrium, honest_equilibrium),
        [None],
        _kuhn_luck,
        54,
    ),
    Game("rare large losses for NEW", _INSURANCE, (_SELLS, _PASSES), [None], _claim, ODDS),
    Game("rare large losses for OLD", _INSURANCE, (_PASSES, _SELLS), [None], _claim, ODDS),
    Game(
        "Tic-a-Long, three seats",
        {"game": "tic-a-long", "players": 3},
        (greedy.play, sloppy, sloppy),
    ),
    Game(
        "solo Gridsy",
        {"game": "gridsy", "players": 1, "options": {"size": 3}},
        (greedy.play, sloppy),
    ),
)


class Row(NamedTuple):
    setting: MatchConditions
    deals: list[Deal]
    swapped: float  # the share of deals in which NEW and OLD trade places
    truth: float  # NEW's gain: in Elo, or with payoffs a match


class Outcome(NamedTuple):
    is_wrong: bool
    is_held: bool
    is_undecided: bool
    matches: int


class _Guest:
    """A Python function in a seat."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def start(self, start: Start) -> None:
        self._memory = SeatMemory(start)

    def ask(self, turn: TurnMessage) -> None:
        self._turn = self._memory.take(turn)

    def answer(self) -> TimedAction:
        action = self._bot(self._turn)
        assert isinstance(action, Action)
        return TimedAction(action)

    def end(self, end: End) -> None:
        """It keeps nothing."""


def _comparison(setting: MatchConditions, seed: str) -> tuple[Series, CompareScore]:
    opponents = tuple(range(OPPONENT, setting.players + 1)) if setting.players > 2 else ()
    entrants = {n: Entrant(n, f"bot{n}", 1, "") for n in (NEW, OLD, *opponents)}
    limit = DEFAULT_DEALS * matches_a_deal(setting.players, bool(opponents))
    score = CompareScore(Sides(NEW, OLD, opponents), setting, *_BOUNDS, limit)
    return score.series(Lineup(setting, Seed(seed.encode()), entrants)), score


def _roles(job: MatchJob, is_swapped: bool = False) -> tuple[int, ...]:
    return tuple(OPPONENT if one.id >= OPPONENT else one.id ^ is_swapped for one in job.seats)


def rows(game: Game) -> Iterator[Row]:
    config = read_config(None, {**game.keys, "clock": "lockstep", "sandbox": False})
    setting, deals = config.setting, dict[Hashable, Deal]()
    with Arena(config.launch_options(Path("unused.db"))) as arena:
        series, score = _comparison(setting, "the set")
        indices = count()
        while len(deals) < game.deals:
            jobs = [series.job(n) for n in islice(indices, score.deal_length)]
            header = deal_header(setting, jobs[0].deal, [""] * setting.players)
            if (luck := game.luck(header) if game.luck else header.seeds) not in deals:
                deals[luck] = {_roles(job): _play(arena, job, game.bots) for job in jobs}
    played = list(deals.values())
    lead = fmean(_lead(deal, setting) for deal in played)
    for gain in game.gains:
        if gain is None:
            yield Row(setting, played, 0, lead)
            continue
        # Against others, a score is ½ plus half a difference, and so shows half the Elo.
        wanted = 2 * expected_score(gain / (2 if setting.players > 2 else 1)) - 1
        assert wanted <= lead, f"the better bot of {game.name} is not good enough"
        yield Row(setting, played, (1 - wanted / lead) / 2, gain)


def _play(arena: Arena, job: MatchJob, bots: Sequence[Bot]) -> MatchResult:
    guests = {one.id: _Guest(bots[min(one.id, OPPONENT)]) for one in job.seats}
    result = arena.play(replace(job, wants_par=False), guests)
    assert not result.problem and not result.faults, result.problem or result.faults
    return replace(result, replay=b"")


def _lead(deal: Deal, setting: MatchConditions) -> float:
    """NEW's in one deal, worked out apart from the code under test. By places, from -1 to 1."""

    def showing(bot: int) -> float:
        seats = [(one.result, roles.index(bot)) for roles, one in deal.items() if bot in roles]
        if setting.by_payoff:
            return fmean(result.scores[seat] for result, seat in seats)
        if setting.players == 1:  # Gridsy: the fewer draws the better, if there is a grid
            ((result, _),) = seats
            return -result.scores[0] if result.reason == "gridsy" else -1000
        return fmean(
            (result.ranks[seat] < rank) + (result.ranks[seat] == rank) / 2
            for result, seat in seats
            for rank in result.ranks[:seat] + result.ranks[seat + 1 :]
        )

    lead = showing(NEW) - showing(OLD)
    return (lead > 0) - (lead < 0) if setting.players == 1 else lead


def run(row: Row, seed: str) -> Outcome:
    series, score = _comparison(row.setting, seed)
    while not series.finished:
        for job in series.take_jobs(16):
            deal, luck = divmod(job.deal.number(len(row.deals) << 32, "calibration"), 1 << 32)
            result = row.deals[deal][_roles(job, luck < row.swapped * 2**32)]
            series.accept(replace(result, number=job.number))
    test = score.test
    interval = test.gain if isinstance(test, PayoffTest) else test.estimate
    assert interval
    wrong = "stronger" if row.truth < 1e-9 else "not stronger"
    is_held = interval.low <= row.truth <= interval.high
    return Outcome(test.verdict == wrong, is_held, test.verdict == "undecided", series.played)


def figures(outcomes: Sequence[Outcome]) -> tuple[float, ...]:
    """The mean of each field."""
    return tuple(map(fmean, zip(*outcomes, strict=True)))


def main(runs: int = 1000) -> int:
    print("| game | true gain | wrong verdicts | interval holds | undecided | mean matches |")
    print("|---|--:|--:|--:|--:|--:|")
    missed = False
    for game in GAMES:
        for row in rows(game):
            seeds = [f"{game.name} {row.truth:.3f} {number}" for number in range(runs)]
            with ProcessPoolExecutor() as pool:
                outcomes = list(pool.map(partial(run, row), seeds, chunksize=50))
            wrong, held, undecided, matches = figures(outcomes)
            truth = f"{row.truth:z.3g} {'a match' if row.setting.by_payoff else 'Elo'}"
            shares = " | ".join(f"{share:.1%}" for share in (wrong, held, undecided))
            print(f"| {game.name} | {truth} | {shares} | {matches:,.0f} |", flush=True)
            missed |= wrong > MOST_WRONG or held < LEAST_HELD
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
