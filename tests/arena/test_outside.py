"""Matches that small outside referees of our own play, with real bots."""

import tempfile
import zlib

import msgspec
import pytest

from referee.arena.arena import Arena
from referee.errors import InputError
from referee.match.live import Failure
from tests.arena.hosting import LAUNCHING, descendants, job, log_of
from tests.arena.user_games import BOT, HIGHEST, bidder, game_of, outside
from tests.bots.process.running import working_sandbox
from tests.support import referee_json

AS_JSON = """
import json, subprocess, sys
seed, log, *bots = sys.argv[1:]
runs = [subprocess.run(bot, shell=True, input=b"go", capture_output=True) for bot in bots]
open(log, "w").write(seed)
ranks = [-int(run.stdout) for run in runs]
print(json.dumps({"ranks": ranks, "player_data": [{"heard": len(run.stderr)} for run in runs]}))
"""


def json_files():
    match = 'match = "{python} -S referee.py {seed} {log} {bots}"'
    return {"game.toml": f'name = "bids"\n{match}\nresult = "json"', "referee.py": AS_JSON}


def play(game, *seats, hosting=LAUNCHING, **fields):
    before = descendants()
    with Arena(hosting) as arena:
        result = arena.play(job(*seats, game=game, **fields))
        assert descendants() <= before
    return result


def test_bots_run_in_their_own_folders_with_their_params_and_keep_their_logs(tmp_path, monkeypatch):
    (spaced := tmp_path / "a b").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spaced))
    result = play(outside(), bidder(), bidder(7), bidder(-1))
    assert (result.result.ranks, result.result.scores) == ((2, 1, 3), (5, 7, -1))
    assert [log_of(result, seat) for seat in range(3)] == ["it's $x\n"] * 3
    (fault,) = result.faults
    assert fault.seat == 2 and "a score of -1" in fault.detail and "it's $x" in fault.detail


def test_the_referee_hears_standard_error_too_and_the_seed_follows_the_deal():
    game, pair = game_of(json_files()), (bidder(), bidder(7))
    first, swapped, next_deal = (
        play(game, *pair),
        play(game, *pair[::-1]),
        play(game, *pair, number=1),
    )
    assert (first.result.ranks, swapped.result.ranks) == ((2, 1), (1, 2))
    assert first.seats[0].numbers == {"heard": len(log_of(first))} != {"heard": 0}
    assert 0 <= int(zlib.decompress(first.replay)) < 2**31
    assert first.replay == swapped.replay != next_deal.replay


@pytest.mark.parametrize(
    ("script", "more", "message"),
    [
        ("echo 1 2; exit 3", "", "it ended (exit status 3)."),
        ("sleep 600 & echo nonsense", "", "it printed 0 whole numbers for 2 seats."),
        ('setsid sleep 600 & sleep 600 | "$1"', "match_seconds = 1", "not finished after 1 s"),
    ],
)
def test_a_broken_referee_is_nobodys_loss_and_leaves_no_process(script, more, message):
    result = play(outside(f"echo trouble >&2; {script}", more), bidder(), bidder())
    assert message in result.problem.message
    assert "trouble" in result.problem.trace
    assert (result.faults, result.problem.seats) == ((), ())


def test_a_forfeit_needs_no_referee():
    result = play(outside("exit 1"), bidder(), bidder(), forfeits={0: Failure("crash", "gone")})
    assert (result.result.ranks, result.result.reason, result.problem) == ((2, 1), "fault", None)


def test_only_a_referee_that_was_given_the_seed_must_play_it():
    def echoing(seed, word):
        manifest = f'name = "bids"\nmatch = "sh referee.sh {word} {{bots}}"'
        game = game_of({"game.toml": manifest, "referee.sh": f"echo 1 2; echo seed={seed}"})
        return play(game, bidder(), bidder()).problem

    assert (echoing("$1", "{seed}"), echoing(-7, "")) == (None, None)
    assert "played the seed -7" in echoing(-7, "{seed}").message


PAYOFF = 'scoring = "payoff"\nscore_range = [2, 9]\n'
JSON_PAYOFF = PAYOFF + 'result = "json"'


@pytest.mark.parametrize(
    ("said", "more", "scores", "ranks"),
    [
        ("5 -1", PAYOFF, (5, 2), (1, 2)),
        ("5 -1", PAYOFF + "lower_wins = true", (5, 9), (1, 2)),
        ("-2 2", PAYOFF.replace("[2", "[-2"), (-2, 2), (2, 1)),
        ('{"ranks": [0, 1], "scores": [3, 8]}', JSON_PAYOFF, (3, 8), (2, 1)),
        ('{"ranks": [1, 0], "scores": [3, 8], "errors": [0, 1]}', JSON_PAYOFF, (8, 2), (1, 2)),
    ],
)
def test_payoffs_decide_the_places_and_a_fault_gets_the_worst(said, more, scores, ranks):
    result = play(outside(f"echo '{said}'", more), bidder(), bidder()).result
    assert (result.scores, result.ranks) == (scores, ranks)


def test_by_payoff_a_forfeit_is_a_walkover_and_ranks_alone_are_an_error():
    game = outside("""echo '{"ranks": [0, 1]}'""", JSON_PAYOFF)
    forfeit = play(game, bidder(), bidder(), forfeits={0: Failure("crash", "gone")})
    assert forfeit.result.scores == (2, 9)
    assert "--scoring places" in play(game, bidder(), bidder()).problem.message


def test_a_submitted_bot_is_refused():
    with pytest.raises(InputError, match="no sandbox can keep one from another"):
        play(outside(), bidder(sandboxed=True), bidder())


def test_the_sandbox_confines_the_whole_match(tmp_path):
    working_sandbox()
    (secret := tmp_path / "secret").write_text("9")
    manifest = 'name = "bids"\nmatch = "sh referee.sh {log} {bot1} {bot2}"'
    script = f"ln -s {secret} $1; cat {secret}; shift; {HIGHEST}"
    game = game_of({"game.toml": manifest, "referee.sh": script})
    hosting = msgspec.structs.replace(LAUNCHING, sandbox_game=True)
    result = play(game, bidder(sandboxed=True), bidder(7, sandboxed=True), hosting=hosting)
    assert (result.result.scores, log_of(result)) == ((5, 7), "it's $x\n")
    assert zlib.decompress(result.replay) == b"5\n7\nseed=\n"


@pytest.mark.slow
def test_a_series_from_the_command_line(tmp_path):
    for folder, files in {"bids": json_files(), "bidder": BOT}.items():
        (tmp_path / folder).mkdir()
        for name, text in files.items():
            (tmp_path / folder / name).write_text(text)
    bots = ("./bidder", "./bidder,bid=7")
    played = referee_json("series", *bots, "--game", "./bids", "--jobs", 1, cwd=tmp_path)
    best = played["standings"][0]
    assert (best["bot"], best["wins"], best["faults"]) == ("bidder,bid=7", played["matches"], 0)
