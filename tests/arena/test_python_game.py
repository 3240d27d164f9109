"""A Python game in its process beneath a worker, and all the ways in which it can break there."""

import msgspec
import psutil
import pytest

from referee.arena import game_host
from referee.arena.arena import Arena
from referee.arena.workers import LocalExecutor
from referee.bots.cache import remove_folder
from referee.bots.game_files import prepare_game
from tests.arena.hosting import LAUNCHING, bot, log_of
from tests.arena.user_games import nim_job, python_nim
from tests.bots.process.running import alive
from tests.support import eventually


@pytest.fixture(scope="module")
def executor():
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        yield executor


@pytest.fixture(scope="module")
def pair():
    return [bot("def on_start(start): log(os.getpid())") for _ in range(2)]


def breaking_at_two_stones(code):
    return python_nim(f"""
        def apply(self, seat, move):
            if self.stones == 2 and self.options["stones"] == 5:
                {code}
            super().apply(seat, move)
    """)


def test_a_game_may_print_and_read_without_harm(executor, pair):
    game = python_nim("""
        def reason(self):
            print("text"); os.write(1, b"bytes"); sys.stdin.read()
            return str(hash("fixed") % 1000)
    """)
    (result,) = executor.play([nim_job(game, *pair)])
    assert (result.problem, result.result.ranks, result.steps) == (None, (2, 1), 4)


def test_an_exception_is_a_result_that_charges_nobody_and_restarts_the_bots(executor, pair):
    game = breaking_at_two_stones("1 / 0")
    jobs = [nim_job(game, *pair, stones=stones, number=stones) for stones in (5, 4)]
    broken, good = executor.play(jobs)
    assert (broken.problem.seats, broken.problem.moves) == ((1,), ("1",))
    assert "ZeroDivisionError" in broken.problem.message
    assert (broken.faults, broken.seats[0].moves, good.problem) == ((), 0, None)
    assert log_of(broken) != log_of(good)


@pytest.mark.parametrize(
    ("code", "message", "has_place"),
    [
        ("os._exit(3)", "it ended (exit status 3)", False),
        ("import ctypes; ctypes.string_at(0)", "killed by SIGSEGV", True),
        pytest.param("os.kill(os.getpid(), 9)", "killed by SIGKILL", False, marks=pytest.mark.slow),
        pytest.param("time.sleep(600)", "no answer in 10 s", True, marks=pytest.mark.slow),
    ],
)
def test_a_game_that_ends_or_hangs_its_process_loses_only_that_match(
    executor, pair, code, message, has_place
):
    game = breaking_at_two_stones(code)
    jobs = [nim_job(game, *pair, stones=stones, number=stones) for stones in (4, 5, 6)]
    before, broken, after = executor.play(jobs)
    assert [(each.number, each.problem) for each in (before, after)] == [(4, None), (6, None)]
    assert message in broken.problem.message
    assert (broken.number, broken.problem.seats, broken.problem.moves) == (5, (1,), ("1",))
    assert broken.problem.place.endswith("in apply") == has_place
    assert len(msgspec.json.decode(broken.answers)) == 4


@pytest.mark.parametrize("code", ["os._exit(3)", "sum(range(10**11))"])
def test_a_game_that_ends_or_hangs_its_process_once_loses_no_match(
    pair, monkeypatch, tmp_path, code
):
    monkeypatch.setattr(game_host, "ANSWER_SECONDS", 2)
    mark = repr(str(tmp_path / "failed"))
    game = breaking_at_two_stones(f"if not os.path.exists({mark}): os.mkdir({mark}); {code}")
    with Arena(LAUNCHING) as arena:
        results = arena.play_batch([nim_job(game, *pair, stones=n, number=n) for n in (4, 5, 6)])
    assert [(each.steps, each.problem) for each in results] == [(4, None), (5, None), (6, None)]
    assert (tmp_path / "failed").exists()


def test_a_script_repeats_the_error_without_the_bots(executor, pair):
    job = nim_job(breaking_at_two_stones("1 / 0"), *pair, stones=5)
    (broken,) = executor.play([job])
    gone = tuple(msgspec.structs.replace(each, digest="") for each in pair)
    again = msgspec.structs.replace(job, seats=gone, answers=broken.answers)
    mended = msgspec.structs.replace(again, setting=nim_job(python_nim(), *pair, stones=5).setting)
    assert [each.problem for each in executor.play([again, mended])] == [broken.problem, None]


def with_modules(word):
    return python_nim(
        """
        def reason(self):
            import parts.names
            return parts.names.WORD + self.copy().held.word + open("word.txt").read()

        def setup(self):
            super().setup()
            from board import Held
            self.held = Held()
        """,
        **{
            "board.py": f"class Held:\n    word = {word!r}",
            "parts/names.py": "from board import Held\nWORD = Held.word",
            "word.txt": word,
        },
    )


def test_two_versions_of_a_game_share_no_module_and_no_data(executor, pair):
    jobs = [nim_job(with_modules(word), *pair) for word in "aba"]
    assert [each.result.reason for each in executor.play(jobs)] == ["aaa", "bbb", "aaa"]


def test_a_lost_cache_is_not_the_games_error(executor, pair):
    job = nim_job(game := with_modules("c"), *pair)
    executor.play([job])
    remove_folder(prepare_game(game.source.digest, sandbox=None).folder)
    assert executor.play([job])[0].result.reason == "ccc"


def test_a_process_that_the_game_started_ends_with_the_worker(pair):
    game = python_nim("""
        def reason(self):
            import subprocess
            return str(subprocess.Popen(["sleep", "600"]).pid)
    """)
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        sleeper = psutil.Process(int(executor.play([nim_job(game, *pair)])[0].result.reason))
    eventually(lambda: not alive([sleeper]))
