"""Playing bots and reading their results from Python. The manual's page is docs/python.md.

The command line calls the functions of `play` and `results` as they are. Here they are wrapped for
Python callers, whose arguments no parser has checked, and who have no use for advice on flags.
"""

from referee.api import play, results
from referee.api.arguments import for_python
from referee.contest.server import Server
from referee.errors import InputError, RefereeError

__all__ = [
    "InputError",
    "RefereeError",
    "Server",
    "compare",
    "leaderboard",
    "matches",
    "report",
    "series",
    "standings",
    "tournament",
    "tune",
]

tournament = for_python(play.tournament)
series = for_python(play.series, without=play.NOT_IN_A_SERIES)
compare = for_python(play.compare, without=play.NOT_IN_A_COMPARISON)
tune = for_python(play.tune, without=play.NOT_IN_A_COMPARISON)
standings = for_python(results.standings)
leaderboard = for_python(results.leaderboard)
matches = for_python(results.matches)
report = for_python(results.report)
