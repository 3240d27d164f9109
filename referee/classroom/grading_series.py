"""The series of a grading, in which every bot gets the same deals in the same seats."""

from collections.abc import Iterable, Sequence

from referee.classroom.grading_entrants import Baseline
from referee.tournament.formats import Pairing
from referee.tournament.series.dealers import Dealer, SeatedDeal, mirrored, solo
from referee.tournament.series.series import Lineup, Series
from referee.tournament.series.stopping import Length

GradingTable = tuple[int, ...]  # a bot and then a baseline's copies; in a solo game, either alone


def tables_of(
    bots: Iterable[int], baselines: Sequence[Baseline], players: int
) -> list[GradingTable]:
    if players == 1:
        return [*(baseline.copies for baseline in baselines), *((bot,) for bot in bots)]
    return [(bot, *baseline.copies) for bot in bots for baseline in baselines]


def grading_series(lineup: Lineup, number: int, table: GradingTable, deals: int) -> Series:
    if lineup.setting.players == 1:
        dealer = solo(table, lineup.seed, "graded deal", wants_par=number == 1)
    else:
        dealer = _against_baseline(lineup, table)
    length = Length(deals=deals, has_winner=len(table) > 1)
    return Series(lineup, number, 1, Pairing(table), dealer, length)


def _against_baseline(lineup: Lineup, table: GradingTable) -> Dealer:
    """Each baseline has its own deals, so a bot's processes can go on from one to the next.

    Each bot has its own lanes, since a baseline's process has seen these deals with the last bot.
    """
    bot, baseline, *_ = table
    dealer = mirrored(table, lineup.seed.derive("grade", lineup.entrants[baseline].label), 0)

    def seating(index: int) -> SeatedDeal:
        shared = dealer.seating(index)
        return shared._replace(lane=bot * len(table) + shared.lane)

    return dealer._replace(seating=seating)
