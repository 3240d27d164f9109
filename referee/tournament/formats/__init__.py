"""Who plays whom, and when the tournament is over."""

from referee.tournament.formats.base import Format, FormatSetup, Pairing, SeriesResult
from referee.tournament.formats.knockout import Knockout
from referee.tournament.formats.ladder import Ladder
from referee.tournament.formats.round_robin import Gauntlet, RoundRobin
from referee.tournament.formats.swiss import Swiss

__all__ = ["FORMATS", "Format", "FormatSetup", "Pairing", "SeriesResult"]

FORMATS: dict[str, type[Format]] = {
    kind.name: kind for kind in (RoundRobin, Swiss, Knockout, Gauntlet, Ladder)
}
