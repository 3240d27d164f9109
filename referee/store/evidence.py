"""Stored matches as the ratings see them: grouped by deal, each piece of evidence once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter

from referee.match.record import competition_ranks
from referee.match.setting import Setting
from referee.ratings import CLASSIC, Tally
from referee.store.database import Store
from referee.store.matches import PlayedMatch, read_played
from referee.store.tournaments import UNRATED, Tournament

Deal = list[PlayedMatch]


# By tournament, series and match, but with each deal's matches together.
_AS_SCHEDULED = """matches.tournament_id,
    min((series << 32) + matches.number) OVER (PARTITION BY matches.tournament_id, deal)"""


def tournament_deals(
    store: Store, tournament: Tournament, *, as_scheduled: bool = False
) -> Iterator[Deal]:
    """With entrant numbers in the seats."""
    rows = store.rows(
        f"""SELECT id, series, deal, reason, entrant, rank, score, fault, fingerprint
        FROM counted_matches AS matches JOIN seats ON match_id = id WHERE tournament_id = ?
        ORDER BY {_AS_SCHEDULED if as_scheduled else "deal"}, series, number, seat""",
        tournament.id,
    )
    return _by_deal(read_played(rows))


def setting_deals(store: Store, setting_id: int, setting: Setting, system: str) -> Iterator[Deal]:
    """Of every rated tournament in a setting, with player ids in the seats."""
    order = _AS_SCHEDULED if system == CLASSIC else "deal, tournaments.id"
    rows = store.rows(
        f"""SELECT matches.id, series, deal, reason, player_id, rank, score, fault, fingerprint
        FROM tournaments
        JOIN counted_matches AS matches ON matches.tournament_id = tournaments.id
        JOIN seats ON match_id = matches.id
        JOIN entrants ON entrants.tournament_id = tournaments.id AND entrants.number = entrant
        WHERE setting_id = ? AND format NOT IN ({", ".join("?" * len(UNRATED))})
        ORDER BY {order}, series, matches.number, seat""",
        *(setting_id, *UNRATED),
    )
    deals = _by_deal(read_played(rows))
    repeats_exactly = setting.clock == "lockstep" and system != CLASSIC
    return map(_without_repeats, deals) if repeats_exactly else deals


def _by_deal(matches: Iterable[PlayedMatch]) -> Iterator[Deal]:
    return (list(deal) for _, deal in groupby(matches, attrgetter("deal")))


def _without_repeats(deal: Deal) -> Deal:
    """The same players in the same seats on the same cards play the same match again."""
    first: dict[tuple[int, ...], PlayedMatch] = {}
    for match in deal:
        first.setdefault(match.entrants, match)
    return list(first.values())


class Repeats:
    """Holds deals back for as long as their bots do nothing but play the same games again.

    Without chance, bots that always answer alike have one game for each opening and seating, and
    to count it again would feign evidence. Once they play one more than that, equal deals are
    honest samples, as in a small game of cards, and those held back count after all.
    """

    def __init__(self, setting: Setting) -> None:
        self._openings = max(1, setting.book_size)
        self._games = defaultdict[tuple[int, ...], set[int]](set)  # fingerprints, by seating
        self._held = defaultdict[frozenset[int], list[Deal]](list)  # by who played
        self._varied: set[frozenset[int]] = set()

    @property
    def held(self) -> int:
        return sum(map(len, self._held.values()))

    def sift(self, deal: Deal) -> list[Deal]:
        """Those that count now that this one has come."""
        if not (known := [(m.entrants, m.fingerprint) for m in deal if m.fingerprint is not None]):
            return [deal]
        if (table := frozenset(one for match in deal for one in match.entrants)) in self._varied:
            return [deal]
        if len(known) == len(deal) and all(game in self._games[seating] for seating, game in known):
            self._held[table].append(deal)
            return []
        for seating, game in known:
            self._games[seating].add(game)
        if all(len(self._games[seating]) <= self._openings for seating, _ in known):
            return [deal]
        self._varied.add(table)
        return [*self._held.pop(table, ()), deal]


def informative_deals(deals: Iterable[Deal], setting: Setting) -> Iterator[Deal]:
    """Without those that `Repeats` holds back to the end."""
    return chain.from_iterable(map(Repeats(setting).sift, deals))


def contests(deal: Sequence[PlayedMatch], setting: Setting) -> Sequence[PlayedMatch]:
    """A deal's matches; or, of a solo deal, one result with everyone who tried it as the seats."""
    if len(deal[0].entrants) > 1:
        return deal
    lower_is_better = setting.rules.lower_is_better(1)
    return [
        deal[0]._replace(
            entrants=tuple(match.entrants[0] for match in deal),
            ranks=competition_ranks([match.solo_key(lower_is_better) for match in deal]),
            scores=tuple(match.scores[0] for match in deal),
            faults=tuple(match.faults[0] for match in deal),
        )
    ]


def add_evidence(
    results: Tally, deal: Sequence[PlayedMatch], setting: Setting
) -> list[PlayedMatch]:
    """Count a deal, and return those of its contests that are rated."""
    for match in deal:
        faulted = [one for one, fault in zip(match.entrants, match.faults, strict=True) if fault]
        results.faults.update(faulted)
        results.faultless.update(() if faulted else match.entrants)
    rated = [match for match in contests(deal, setting) if match.is_rated]
    results.add_deal([(match.entrants, match.ranks) for match in rated])
    return rated
