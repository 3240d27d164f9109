"""Bad input to `referee.api` is refused in a Python caller's words, and changes nothing."""

import re
from pathlib import Path

import pytest

from referee.api import InputError, compare, leaderboard, matches, report, series, tournament, tune
from referee.contest.server import Server
from referee.games.classics.war import War
from referee.rules import Game
from tests.cli.bots import write_bot

TWO = ["greedy", "random"]


class Mine(Game):
    pass


CASES = {
    "tournament() has no keyword 'deal'. Did you mean 'deals'?": lambda: tournament(TWO, deal=1),
    "series() has no keyword 'format'": lambda: series(TWO, format="swiss"),
    "leaderboard() has no keyword 'deals'": lambda: leaderboard(deals=1),
    "report(): missing a required argument: 'folder'": report,
    "series(): too many positional arguments": lambda: series(*TWO),
    "bots must be a list of bots": lambda: tournament("greedy"),
    "or a dict from names to bots, not ['greedy', 3]": lambda: tournament(["greedy", 3]),
    "or a dict from names to bots, not {1: 'greedy'}": lambda: tournament({1: "greedy"}),
    "the game class Mine has no name": lambda: series(TWO, game=Mine),
    "give the class itself, as in game=War": lambda: series(TWO, game=object.__new__(War)),
    "not ['http://…', 3]": lambda: series(["http://me:secret@127.0.0.1:1/", 3]),
    "game must be the name or the path of a game, not 3": lambda: series(TWO, game=3),
    "unknown game 'gridsi'. Did you mean 'gridsy'?": lambda: series(TWO, game="gridsi"),
    "deals must be a whole number from 1": lambda: series(TWO, deals="many"),
    "deals must be plain data": lambda: series(TWO, deals=object()),
    "options must be a dict": lambda: series(TWO, options=["catch=players"]),
    "options: ": lambda: series(TWO, options={"katch": "players"}),
    "db must be a path, not b'x.db'": lambda: matches(db=b"x.db"),
    "db must be a path, not 'a\\x00'": lambda: matches(db="a\0"),
    "'\\udc80' is not UTF-8": lambda: series(["\udc80", "random"]),
    "option goes in options={'hand_size': …}": lambda: series(TWO, hand_size=6),
    "Add all_bots=True": lambda: tournament(TWO, as_of="2031-03-01T17:00"),
    "folder must be a path, not None": lambda: report(None),
    "replays must be a whole number from 0 up": lambda: report("site", replays=-1),
    "faults must be bool, not 'yes'": lambda: matches(faults="yes"),
    "progress must be a function, not True": lambda: series(TWO, progress=True),
    "server must be a Server": lambda: matches(server="localhost:7125"),
    "not Server(address=7125": lambda: matches(server=Server(7125)),
    "against must be a list of bots": lambda: compare(*TWO, against="expert"),
    "unknown bot 'gredy'": lambda: series(["gredy", "random"]),
    "unknown bot './greedy'": lambda: series([Path("greedy"), "random"]),
    "bots: entries/* is 2 bots": lambda: tournament({"all": "entries/*"}, sandbox=False),
    "two entrants would be called 'x'": lambda: series({"x": "greedy", " x": "random"}),
    "bots: name must have 1 to 100": lambda: series({"": "greedy", "x": "random"}),
    "the seat human needs a terminal": lambda: series(["human", "random"]),
    'name two bots, as in compare("./new", "./old")': lambda: compare("greedy"),
    "name a bot, as in tune(": tune,
    "as in params=['c=0.1..3.0']": lambda: tune("greedy"),
    "as in against=['greedy']": lambda: compare(*TWO, players=3),
    "add scoring='payoff'": lambda: tournament(TWO, rank_by="payoff"),
    "elo0 (5) must be less than elo1 (1)": lambda: compare(*TWO, elo0=5, elo1=1),
    "deals and max_matches each bound": lambda: compare(*TWO, deals=1, max_matches=2),
    "resume takes its settings from the database": lambda: series(TWO, resume="s"),
    "With keep_going=True such a bot forfeits": lambda: series(["broken", "random"]),
    "there are no bots": lambda: tournament([]),
}


@pytest.mark.parametrize("words", CASES)
def test_it_is_refused(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path / "entries", "a")
    write_bot(tmp_path / "entries", "b")
    write_bot(tmp_path, "broken", manifest='games = ["gridsy"]')
    with pytest.raises(InputError, match=re.escape(words)) as refusal:
        CASES[words]()

    assert "--" not in str(refusal.value)
    assert not re.match(r"(\w+): \1 ", str(refusal.value))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "entries"]
