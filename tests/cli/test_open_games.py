"""Whole commands on a user's game: any scores, any seats, and a game that fails."""

import csv
import shlex

import pytest

from tests.cli.bots import table_of, without_ids, write_bot
from tests.support import PATIENT, referee, referee_json

pytestmark = pytest.mark.slow

GAME = """\
from referee.rules import Game


class Pick(Game):
    name = "pick"
    seats = range(1, 9)
    lower_wins = {lower_wins}

    def setup(self):
        self.picks, self.is_trapped = [], self.random.random() < {traps}

    def movers(self):
        return [len(self.picks)] if len(self.picks) < self.players else []

    def legal(self, seat):
        return ["1", "2", "3", "4"]

    def apply(self, seat, move):
        if move == "4" and self.is_trapped:
            raise ValueError("a trap \\x1b[2J")
        self.picks.append(int(move) + self.random.random() / 2)

    def view(self, seat):
        return None

    def scores(self):
        return self.picks + [0] * (self.players - len(self.picks))
"""


def field(folder, bots="abc", *, lower_wins=False, traps=0):
    """The flags for a game in which bot a picks 1, b picks 2, and so on."""
    (folder / "pick.py").write_text(GAME.format(lower_wins=lower_wins, traps=traps))
    for name in bots:
        write_bot(folder, name, "abcd".index(name))
    return ["--game", "./pick.py", "--seed", 1, *PATIENT]


def entering(bots):
    return [word for name in bots for word in ("--bot", f"./{name}")]


def order(result):
    return "".join(row["bot"] for row in result["standings"])


@pytest.mark.parametrize("form", ["round-robin", "swiss", "knockout", "gauntlet", "ladder"])
def test_every_format_finds_the_best(tmp_path, form):
    flags = [*field(tmp_path), *entering("bac"), "--format", form, "--deals", 1]
    result = referee_json("tournament", *flags, cwd=tmp_path)
    assert (result["game"], order(result)[0]) == ("pick", "c")


def test_eight_seats_and_their_scores_outlast_the_games_file(tmp_path):
    flags = [*field(tmp_path, "ac"), *entering("aaaaaaac"), "--players", 8, "--deals", 1]
    assert order(referee_json("tournament", *flags, cwd=tmp_path)).startswith("ca")
    (tmp_path / "pick.py").unlink()
    assert referee_json("matches", "--game", "war", cwd=tmp_path) == []
    matches = referee_json("matches", "--game", "pick@1", cwd=tmp_path)
    assert len(matches) == 8
    assert all(3 < max(match["scores"]) < 3.5 for match in matches)
    board = referee_json("leaderboard", "--game", "pick@1", "--elo-against", "a", cwd=tmp_path)
    assert (board[0]["bot"], board[0]["elo"] > 0) == ("c", True)


@pytest.mark.parametrize(("lower_wins", "best_first"), [(False, "ca"), (True, "ac")])
def test_solo_play_goes_the_way_that_the_game_says(tmp_path, lower_wins, best_first):
    flags = [*field(tmp_path, "ac", lower_wins=lower_wins), "--players", 1]
    text = referee("tournament", *flags, *entering("ac"), "--name", "t", cwd=tmp_path).stdout
    assert "mean" in text
    assert " par" not in text
    result = referee_json("standings", "t", cwd=tmp_path)
    first, second = result["standings"]
    assert (order(result), first["wins"], first["mu"] > second["mu"]) == (best_first, 20, True)
    compared = referee_json("compare", *(f"./{bot}" for bot in best_first), *flags, cwd=tmp_path)
    assert compared["verdict"] == "stronger"
    assert 1 < compared["solo"]["old" if best_first == "ca" else "new"]["mean_score"] < 1.5


def test_a_game_that_fails_stops_the_run_with_a_command_that_reproduces_it(tmp_path):
    flags = [*field(tmp_path, "a", traps=1), "--name", "t", "--no-sandbox"]
    # It picks 4 only once, so playing the bots again would show nothing.
    once = f"if not os.path.exists({str(tmp_path / 'seen')!r}): action = turn['legal'][3]"
    write_bot(tmp_path, "odd", then=once)
    stopped = referee("series", "./a", "./odd", *flags, cwd=tmp_path, status=1).stderr
    (tmp_path / "seen").touch()
    (tmp_path / "pick.py").unlink()
    assert "\x1b" not in stopped
    command = shlex.split(stopped.partition("To see it again: ")[2].splitlines()[0])
    again = referee(*command[1:], cwd=tmp_path, status=1).stderr
    assert "ValueError: a trap" in again
    assert again.splitlines()[0] in stopped
    result = referee_json("tournament", "--resume", "t", "--no-sandbox", cwd=tmp_path)
    assert (result["set_aside"], [row["faults"] for row in result["standings"]]) == (0, [0, 0])


def test_deals_are_set_aside_alike_at_any_jobs_and_after_a_stop(tmp_path):
    flags = [*field(tmp_path, "abd", traps=0.3), *entering("abd"), "--deals", 4]
    whole = referee_json("tournament", *flags, "--keep-going", "-j2", "--name", "w", cwd=tmp_path)
    referee("tournament", *flags, "-j1", "--name", "r", cwd=tmp_path, status=1)
    resumed = referee_json("tournament", "--resume", "r", "--keep-going", cwd=tmp_path)
    assert table_of(resumed) == table_of(whole)
    played = [without_ids(referee_json("matches", "--tournament", n, cwd=tmp_path)) for n in "wr"]
    assert played[0] == played[1]

    listed = referee_json("matches", "--tournament", "w", "--set-aside", cwd=tmp_path)
    assert len(listed) == whole["set_aside"] > 0
    assert all(one["moves"][one["bots"].index("d")] == "4" for one in listed)
    assert "\x1b" not in referee("matches", "--set-aside", cwd=tmp_path).stdout
    rows = csv.DictReader(referee("standings", "w", "--csv", cwd=tmp_path).stdout.splitlines())
    counts = {row["bot"]: (int(row["set_aside"]), int(row["faults"])) for row in rows}
    assert counts == {"a": (0, 0), "b": (0, 0), "d": (len(listed), 0)}
    assert "aside" in referee("standings", "w", cwd=tmp_path).stdout


def test_a_comparison_on_a_game_that_always_fails_ends_undecided(tmp_path):
    flags = [*field(tmp_path, "ad", traps=1), "--keep-going"]
    result = referee_json("compare", "./d", "./a", *flags, cwd=tmp_path)
    assert (result["verdict"], result["matches"]) == ("undecided", 0)
    assert result["set_aside"] == {"all": 3, "new": 3, "old": 0}
