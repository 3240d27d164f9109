"""A sound game whose process is killed, or runs out of something, loses no match."""

import pytest

from referee.arena.workers import LocalExecutor
from tests.arena.hosting import LAUNCHING, bot, log_of
from tests.arena.user_games import HIGHEST, bidder, nim_job, outside, program_nim, python_nim

KILL = "os.kill(os.getpid(), 9)"


@pytest.fixture
def executor():
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        yield executor


@pytest.fixture(scope="module")
def pair():
    return [bot("def on_start(start): log(os.getpid())") for _ in range(2)]


def doing(kind, code):
    """Nim, which runs `code` at each move."""
    if kind == "program":
        return program_nim(f"def on_moves(moves):\n    {code}")
    return python_nim(f"def resolve(self):\n    {code}")


def at_moves(tmp_path, numbers, code):
    """Counted over all the game's processes."""
    file = repr(str(tmp_path / "moves"))
    return f"os.write(os.open({file}, os.O_CREAT | os.O_APPEND | os.O_WRONLY), b'.')\n" + (
        f"    if os.path.getsize({file}) in {numbers}: {code}"
    )


@pytest.mark.parametrize("kind", ["python", "program"])
def test_a_killed_game_plays_the_match_again_with_new_bots(executor, pair, tmp_path, kind):
    game = doing(kind, at_moves(tmp_path, [6, 18, 30], KILL))
    results = [executor.play([nim_job(game, *pair, number=n)])[0] for n in range(6)]
    assert [(each.problem, each.steps) for each in results] == [(None, 4)] * 6
    assert log_of(results[0]) != log_of(results[1])
    assert (tmp_path / "moves").stat().st_size > 30


@pytest.mark.parametrize("kind", ["python", "program"])
def test_a_game_that_leaks_loses_no_match(executor, pair, kind):
    leak = "sys.leaked = getattr(sys, 'leaked', 0) + 1\n    if sys.leaked > 5: raise MemoryError"
    results = executor.play([nim_job(doing(kind, leak), *pair, number=n) for n in range(3)])
    assert [(each.number, each.problem) for each in results] == [(n, None) for n in range(3)]


def test_a_second_accident_stands_but_is_no_bots_doing(executor, pair, tmp_path):
    (result,) = executor.play([nim_job(doing("program", at_moves(tmp_path, [1, 3], KILL)), *pair)])
    assert "SIGKILL" in result.problem.message
    assert (result.problem.seats, result.problem.moves) == ((), ())


def test_a_bot_that_breaks_the_game_gets_no_second_chance(executor, pair, tmp_path):
    once = bot(f"def on_start(start): open({str(tmp_path / 'starts')!r}, 'a').write('.')")
    (result,) = executor.play([nim_job(doing("program", "1 / 0"), once, pair[0])])
    assert (result.problem.seats, (tmp_path / "starts").read_text()) == ((0,), ".")


def test_a_killed_outside_referee_is_run_again(executor, tmp_path):
    game = outside(f"mkdir {tmp_path}/once && kill -9 $$\n{HIGHEST}")
    (result,) = executor.play([nim_job(game, bidder(), bidder(7))])
    assert (result.problem, result.result.scores) == (None, (5, 7))
