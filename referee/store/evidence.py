"""Stored matches as the ratings see them: grouped by deal, each piece of evidence once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from referee.match.record import competition_ranks
from referee.match.setting import Setting
from referee.ratings import Results
from referee.store.database import Store
from referee.store.matches import Played, read_played
from referee.store.tournaments import PRACTICE, Tournament

Deal = list[Played]


def tournament_deals(store: Store, tournament: Tournament) -> Iterator[Deal]:
    """With entrant numbers in the seats."""
    rows = store.rows(
        """SELECT id, series, deal, reason, entrant, rank, score, fault
        FROM matches JOIN seats ON match_id = id
        WHERE tournament_id = ? ORDER BY deal, series, number, seat""",
        tournament.id,
    )
    return _by_deal(read_played(rows))


def setting_deals(store: Store, setting_id: int, setting: Setting) -> Iterator[Deal]:
    """Of every rated tournament in a setting, with player ids in the seats."""
    rows = store.rows(
        """SELECT matches.id, series, deal, reason, player_id, rank, score, fault
        FROM tournaments
        JOIN matches ON matches.tournament_id = tournaments.id
        JOIN seats ON match_id = matches.id
        JOIN entrants ON entrants.tournament_id = tournaments.id AND entrants.number = entrant
        WHERE setting_id = ? AND format != ?
        ORDER BY deal, tournaments.id, series, matches.number, seat""",
        *(setting_id, PRACTICE),
    )
    deals = _by_deal(read_played(rows))
    return map(_without_repeats, deals) if setting.clock == "lockstep" else deals


def _by_deal(matches: Iterable[Played]) -> Iterator[Deal]:
    return (list(deal) for _, deal in groupby(matches, attrgetter("deal")))


def _without_repeats(deal: Deal) -> Deal:
    """The same players in the same seats on the same cards play the same match again."""
    first: dict[tuple[int, ...], Played] = {}
    for match in deal:
        first.setdefault(match.entrants, match)
    return list(first.values())


def contests(deal: Sequence[Played]) -> Sequence[Played]:
    """A deal's matches; or, of a solo deal, one result with everyone who tried it as the seats."""
    if len(deal[0].entrants) > 1:
        return deal
    return [
        deal[0]._replace(
            entrants=tuple(match.entrants[0] for match in deal),
            ranks=competition_ranks([match.solo_key for match in deal]),
            scores=tuple(match.scores[0] for match in deal),
            faults=tuple(match.faults[0] for match in deal),
        )
    ]


def add_evidence(results: Results, deal: Sequence[Played]) -> list[Played]:
    """Count a deal, and return those of its contests that are rated."""
    rated = [match for match in contests(deal) if match.is_rated]
    results.add_deal([(match.entrants, match.ranks) for match in rated])
    return rated
