"""A game that runs as a program: kept warm, held to its limits, and confined."""

import msgspec
import pytest

from referee.arena import game_host
from referee.arena.arena import Arena
from referee.arena.game_host import open_engine
from referee.arena.workers import LocalExecutor
from referee.bots.cache import remove_folder
from referee.bots.errors import GameBuildError
from referee.bots.game_files import prepare_game
from referee.errors import MachineError
from referee.games import loader
from referee.games.registry import GAMES
from referee.match import replay_file
from referee.match.verify import verify
from tests.arena.hosting import GUEST, LAUNCHING, FirstLegal, bot, descendants
from tests.arena.user_games import game_of, nim_job, program_nim, python_nim
from tests.bots.process.running import working_sandbox
from tests.match.open_games import NIM_FILE

OTHER = msgspec.structs.replace(GUEST, id=-1)


def play(arena, game, first=None):
    guests = {GUEST.id: first or FirstLegal(), OTHER.id: FirstLegal()}
    return arena.play(nim_job(game, GUEST, OTHER), guests)


def test_one_process_serves_many_matches_and_ends_with_the_arena():
    before, game, guest = descendants(), program_nim(), FirstLegal()
    with Arena(LAUNCHING) as arena:
        results = [play(arena, game, guest) for _ in range(3)]
    assert [each.result.ranks for each in results] == [(2, 1)] * 3
    assert len({bytes(turn.state_json) for turn in guest.heard if hasattr(turn, "legal")}) == 1
    assert descendants() <= before


def test_a_blank_line_after_an_answer_is_not_the_next_answer():
    game = program_nim('def say(answer): os.write(1, json.dumps(answer).encode() + b"\\n\\n")')
    with Arena(LAUNCHING) as arena:
        assert play(arena, game).problem is None


def test_a_program_that_exits_after_each_match_is_started_again():
    game = program_nim("""
        def say(answer):
            print("\\ufeff\\r\\n" + json.dumps(answer), end="\\r\\n", flush=True)
            if "end" in answer: sys.exit()
    """)
    with Arena(LAUNCHING) as arena:
        assert [play(arena, game).problem for _ in range(2)] == [None, None]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sys.exit(3)", "it ended (exit status 3). The command was `python -S nim.py`."),
        ("time.sleep(600)", "no answer in 1 s"),
        ("print('debugging')", "It wrote: debugging"),
        ("os.write(1, b'x' * 34_000_000); time.sleep(600)", "over the limit of 32 MiB"),
    ],
)
def test_a_broken_program_is_quoted_and_ended(monkeypatch, code, message):
    if "no answer" in message:
        monkeypatch.setattr(game_host, "ANSWER_SECONDS", 1)
    game = program_nim(f"def on_moves(moves): print('last words', file=sys.stderr); {code}")
    before = descendants()
    with Arena(LAUNCHING) as arena:
        problem = play(arena, game).problem
        assert descendants() <= before
    assert message in problem.message
    assert "last words" in problem.trace
    assert (problem.seats, problem.moves) == ((0,), ("1",))


def test_a_game_that_cannot_be_built_stops_the_run():
    with Arena(LAUNCHING) as arena:
        with pytest.raises(GameBuildError, match="The game nim cannot be built"):
            play(arena, program_nim(more='build = "false"'))
        with pytest.raises(MachineError, match="cannot run nim"):
            play(arena, game_of({"game.toml": 'name = "nim"\nrun = "no-such-tool nim"'}))


def test_a_python_game_runs_as_a_program_and_verifies_its_replays():
    game = python_nim("def reason(self): print('noise'); return os.environ['PYTHONHASHSEED']")
    with Arena(LAUNCHING) as arena:
        result = play(arena, game)
    assert result.result.reason == "0"
    printed = []
    with open_engine(game, LAUNCHING, echo=printed.append) as engine:
        verify(replay_file.decompress(result.replay), "the replay", GAMES, engine)
    assert "".join(printed) == "noise\n"


def test_a_sandboxed_python_game_is_confined(tmp_path):
    working_sandbox()
    (secret := tmp_path / "secret").touch()
    game = python_nim(f"def reason(self): return str(os.path.exists({str(secret)!r}))")
    hosting = msgspec.structs.replace(LAUNCHING, sandbox_game=True)
    with LocalExecutor(hosting, jobs=1) as executor:
        (result,) = executor.play([nim_job(game, bot(), bot())])
    assert (result.problem, result.result.reason) == (None, "False")


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_plug_in_runs_as_a_program(tmp_path, monkeypatch, sandboxed):
    if sandboxed:
        working_sandbox()
    module = f"offered_nim_{sandboxed}"
    (tmp_path / f"{module}.py").write_text(NIM_FILE.read_text())
    (info := tmp_path / "offered-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: offered\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[referee.games]\nnim = {module}:Nim\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(loader, "plugins", loader.plugins.__wrapped__)
    with Arena(msgspec.structs.replace(LAUNCHING, sandbox_game=sandboxed)) as arena:
        result = play(arena, loader.installed_spec(loader.find_game("nim")))
    assert (result.problem, result.steps) == (None, 4)


def test_a_program_whose_files_are_lost_is_built_again():
    game = program_nim("def on_moves(moves): open('nim.py').close()")
    with Arena(LAUNCHING) as arena:
        play(arena, game)
        remove_folder(prepare_game(game.source.digest, sandbox=None).folder)
        assert play(arena, game).problem is None
