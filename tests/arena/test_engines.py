"""What a UCI or GTP engine is told, and the faults of one that misbehaves."""

import itertools
from importlib.util import find_spec
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.arena.arena import Arena
from referee.arena.job import Entrant, LaunchOptions
from referee.bots.engines import engine_snapshot
from referee.games.registry import GAMES
from referee.match.adjudication import Evaluation
from referee.match.replay_file import decompress, read_record
from referee.tournament.read_config import read_config
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    FirstLegal,
    job,
    log_of,
    only_fault,
    play,
    require_fair_clock,
)
from tests.support import require

HERE = Path(__file__).parent
NEARLY_DRAWN = {"fen": "7k/8/8/8/8/8/8/R3K3 w - - 96 80"}  # four more moves, and it is over
_ids = itertools.count(10_000)


def engine(command="uci:scripted_engine.py", folder=HERE, **params):
    snapshot, params = engine_snapshot(command, params, folder)
    return Entrant(next(_ids), "engine", 1, snapshot.digest, params=params)


def commands(result):
    return [line[2:] for line in log_of(result).splitlines() if line.startswith("> ")]


def steps(result):
    return read_record(decompress(result.replay), "replay", GAMES).steps


def chess(entrant, **conditions):
    return play(entrant, GUEST, game="chess", options=NEARLY_DRAWN, **conditions)


def test_an_engine_gets_its_options_the_start_and_all_moves_since():
    result = chess(engine(**{"own book": "TRUE", "Threads": "2", "nodes": "50", "depth": "3"}))
    position = f"position fen {NEARLY_DRAWN['fen']}"
    assert commands(result) == [
        *("uci", "setoption name Threads value 2", "setoption name Own Book value true", "isready"),
        *("ucinewgame", "isready", position, "go nodes 50 depth 3"),
        *(f"{position} moves a1a2 h8g8", "go nodes 50 depth 3"),
    ]
    assert result.result.reason == "fifty_moves"


def test_without_a_limit_it_is_told_to_stop_before_the_deadline():
    assert commands(chess(engine(), move_ms=100_000))[-1] == "go movetime 90000"


def test_with_a_clock_it_is_told_both_times():
    go = next(one for one in commands(chess(engine(tc="100+2"))) if one.startswith("go"))
    assert go == "go wtime 100000 btime 120000 winc 2000 binc 0"


def test_its_score_is_that_of_the_last_whole_search_of_its_best_line():
    own, guests, *_ = steps(chess(engine(**{"Own Score": "-31"})))
    assert (own.evaluation, guests.evaluation) == (Evaluation(cp=-31, depth=7), None)


def test_one_process_plays_match_after_match_and_hears_only_of_options_that_changed():
    entrant, conditions = engine(Mode="well"), {"game": "chess", "options": NEARLY_DRAWN}
    tuned = replace(entrant, params={**entrant.params, "Own Score": "5"})
    with Arena(LAUNCHING) as arena:
        _, second = (
            arena.play(job(one, GUEST, **conditions), {GUEST.id: FirstLegal()})
            for one in (entrant, tuned)
        )
    assert commands(second)[:3] == ["setoption name Own Score value 5", "ucinewgame", "isready"]


@pytest.mark.parametrize(
    ("mode", "kind", "summary", "quoted"),
    [
        ("crash", "crash", "(exit status 1) during turn 1", "assertion failed in search.c"),
        ("illegal", "illegal", "a1a1", "bestmove a1a1"),
        ("flood", "crash", "flooded its output", "info nodes 1"),
        ("endless", "crash", "a line of over 64 KiB", "xxxx"),
        ("hang", "timeout", "no answer in 300 ms", "\\x1b[2J thinking"),
    ],
)
def test_a_fault_quotes_the_engines_last_lines(mode, kind, summary, quoted):
    deadline = {"move_ms": 300} if mode == "hang" else {}
    fault = only_fault(engine(Mode=mode), game="chess", **deadline)
    first, rest = fault.detail.split("\n", 1)
    assert (fault.kind, summary in first, quoted in rest) == (kind, True, True), fault.detail
    assert len(fault.detail) < 3000


@pytest.mark.slow
def test_one_that_does_not_get_ready_has_start_ms_for_it():
    with Arena(LaunchOptions(start_ms=4000)) as arena:
        result = arena.play(
            job(engine(Mode="unready"), GUEST, game="chess"), {GUEST.id: FirstLegal()}
        )
    assert "did not get ready" in result.faults[0].detail


@pytest.mark.parametrize(
    ("params", "problem"),
    [
        ({"Own Scor": "1"}, "no option 'Own Scor'. Did you mean 'Own Score'?"),
        ({"Own Score": "1001"}, "takes a whole number from -1000 to 1000"),
        ({"Own Book": "1"}, "takes true or false"),
        ({"Mode": "x"}, "takes well or hang"),
        ({"nodes": "1e6"}, "nodes must be a whole number"),
        ({"File": "a\nquit"}, "must be one line"),
    ],
)
def test_an_option_that_it_would_ignore_is_refused(params, problem):
    assert problem in only_fault(engine(**params), game="chess").detail


def test_the_threads_that_the_user_gives_it_share_its_cpu_time(monkeypatch):
    """Were the work shared among four threads on four cores, it would take a quarter as long."""
    require_fair_clock()
    monkeypatch.setattr("referee.arena.think_time._paused_since", lambda _: 10**12)
    one, four = (steps(chess(engine(Mode="threads", Threads=n)))[0].think_us for n in "14")
    assert four < 150_000 < one


GTP = """
import sys
for line in sys.stdin:
    sys.stderr.write(f"> {line}")
    known = "level\\ntime_left\\ntime_settings"
    replies = {"list_commands": "= " + known, "genmove": next(MOVES) if "gen" in line else ""}
    print(replies.get(line.split()[0], "= "), end="\\r\\n\\r\\n", flush=True)
"""


def go_match(folder, *replies, **params):
    require(find_spec("pyspiel"), "OpenSpiel")
    (folder / "go.py").write_text(f"MOVES = iter({replies!r})\n{GTP}")
    config = read_config(None, {"game": "openspiel:go"}, database=folder / "referee.db")
    entrant = engine("gtp:go.py", folder, **params)
    return play(entrant, GUEST, game=config.declaration, options={"board_size": 5})


def test_a_gtp_engine_hears_the_others_moves_and_may_pass_and_resign(tmp_path):
    result = go_match(tmp_path, "= C3", "= Pass", "= RESIGN", level="3", tc="100.5")
    assert commands(result) == [
        *("list_commands", "level 3", "boardsize 5", "clear_board", "komi 7.5"),
        *("time_settings 100 0 0", "time_left B 100 0", "genmove B"),
        *("play W a1", "time_left B 100 0", "genmove B"),
        *("play W b1", "time_left B 100 0", "genmove B"),
    ]
    assert (result.result.reason, result.result.ranks, result.faults) == ("resigned", (2, 1), ())


@pytest.mark.parametrize(
    ("reply", "params", "kind", "problem"),
    [
        ("= Z9", {}, "illegal", "B z9"),
        ("? out of memory", {}, "crash", "it refused `genmove B`, saying 'out of memory'"),
        ("", {"levle": "1"}, "crash", "no command 'levle' to set that with. Did you mean 'level'?"),
    ],
)
def test_the_faults_of_a_gtp_engine(reply, params, kind, problem, tmp_path):
    (fault,) = go_match(tmp_path, reply, **params).faults
    assert fault.kind == kind and problem in fault.detail
