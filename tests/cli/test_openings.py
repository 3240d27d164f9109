"""Openings as a user asks for them, and the random matches that come before play."""

import importlib.util
import json
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from benchmarks.dask_cluster import DaskCluster
from referee.errors import InputError
from referee.results.config import OPEN_KEYS
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure
from referee.results.store.tournaments import add_tournament, stored_keys, update_tournament
from referee.rules.game import GameError
from referee.tournament.read_config import read_config
from tests.cli.bots import write_bot
from tests.contest.server.serving import Server, player
from tests.match.open_games import NIM_FILE, nim_with, with_setup
from tests.support import PATIENT, referee, referee_json, require

PROGRAM = """
import json, sys
for line in sys.stdin:
    start = json.loads(line).get("start")
    left, seed = (30, start["seed"]) if start else (left - 1, seed)
    turn = {{"seat": left % 2, "state": {state}, "legal": list("abcdefgh")}}
    print(json.dumps({{"turns": [turn]}} if left else {{"end": {{"scores": [0, 1]}}}}), flush=True)
"""


def setting_of(game, database=None, **flags):
    return read_config(None, {"game": str(game), **flags}, *filter(None, [database])).setting


def program(folder, state, more=""):
    (folder / "game.py").write_text(PROGRAM.format(state=state))
    (folder / "game.toml").write_text(f'name = "steps"\nrun = "{{python}} -S game.py"\n{more}')
    return folder


def book(folder, text):
    (folder / "book.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    return str(folder / "book.txt")


@pytest.mark.parametrize(
    ("stones", "moves"),
    [(200, 6), (21, 2), (11, 1), (3, 0)],  # 3⁶ is 729; a random match takes two stones a move
)
def test_the_default_is_whole_rounds_for_a_thousand_openings_within_a_quarter(stones, moves):
    setting = setting_of(NIM_FILE, options={"stones": stones})
    assert setting.opening_moves == moves
    assert (f"opening_moves={moves}" in setting.label()) == bool(moves)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "moves"),
    [
        (with_setup("self.stones += self.random.randrange(9)"), 0),
        ("free_moves = True", 0),
        ("race = True", 0),
        ("def apply(self, seat, move): raise ValueError", 0),  # for a match to find, and store
        ("opening_moves = 0", 0),
        (with_setup("self.stones += self.random.randrange(9)", "opening_moves = 3"), 3),
    ],
)
def test_other_games_have_none_unless_they_declare_them(tmp_path, changes, moves):
    assert setting_of(nim_with(tmp_path, changes)).opening_moves == moves


@pytest.mark.slow
@pytest.mark.parametrize(
    ("state", "more", "moves"), [("left", "", 4), ("seed[0]", "", 0), ("0", "opening_moves = 1", 1)]
)
def test_a_program_shows_by_its_answers_whether_it_draws_chance(tmp_path, state, more, moves):
    assert setting_of(program(tmp_path, state, more)).opening_moves == moves


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("self.stones += random.randrange(999)", "Use self.random"),
        ("self.stones += sum(os.urandom(4))", "Use self.random"),
        ("self.stones += int(time.time()) % 500", "reads the clock"),
        ("self.seen.append(1); self.stones += len(self.seen) // 9", "changes Changed.seen"),
        ("self.tell(0, list(set('abcdefghijklmnop')))", "Sort a set"),
    ],
)
def test_a_game_that_does_not_repeat_is_refused_before_play(tmp_path, line, advice):
    game = nim_with(tmp_path, with_setup(line, "seen = []"))
    with pytest.raises(GameError, match=f"does not repeat from its seed.*{advice}"):
        setting_of(game, opening_moves=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["series random random", "tournament", "compare random random", "bot check random"]
)
def test_every_command_that_plays_refuses_it(tmp_path, command):
    game = program(tmp_path, "__import__('random').random()")
    told = referee(*command.split(), "--game", game, cwd=tmp_path.parent, status=1).stderr
    assert "does not repeat from its seed" in told


def test_an_opening_that_leaves_no_match_is_refused():
    with pytest.raises(InputError, match=r"--opening-moves: .* more than 2 moves"):
        setting_of(NIM_FILE, options={"stones": 3}, opening_moves=3)


def test_a_book_is_its_openings_however_it_was_saved(tmp_path):
    def read(text):
        return setting_of("memory", openings=book(tmp_path, text))

    plain = read("1 2\n3\n")
    assert (plain.book_size, plain.opening_moves) == (2, 0)
    assert f"openings={plain.book[:12]}" in plain.label()
    assert read('\ufeff# mine\r\n\r\n 3 \r\n["1", 2]\r\n1\t2') == plain
    assert read("3\r\n1 2".encode("utf-16")) == plain
    assert read("2 1\n3\n").label() != plain.label()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1 2\n\n1 4\n", r"book.txt, line 3: move 2, '4', is not legal"),
        ("1\n" + "3 " * 7, r"book.txt, line 2: move 7, '3', ends the match"),
        ('["1", ', r"book.txt, line 1: .* JSON list"),
        ("[null]", r"book.txt, line 1: .* JSON list"),
        ("1 " * 1001, r"book.txt, line 1: more than the limit of 1,000 moves"),
        ("\n# none\n", r"book.txt: it has no openings"),
        ("\n".join(map(str, range(50_001))), r"book.txt: more than the limit of 50,000"),
        ("1\n" * 2**23 + "1", r"book.txt: larger than the limit of 16 MiB"),
    ],
    ids=range(8),
)
def test_a_bad_book_is_refused_with_its_line(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        setting_of(NIM_FILE, openings=book(tmp_path, text))


def test_a_flag_replaces_either_key_of_a_file_and_both_together_are_refused(tmp_path):
    book(tmp_path, "1\n2\n")
    (file := tmp_path / "t.toml").write_text('game = "memory"\nopenings = "book.txt"')
    assert read_config(file, {}).setting.book_size == 2
    assert "opening_moves=3 clock" in read_config(file, {"opening_moves": 3}).setting.label()
    with pytest.raises(InputError, match="Keep one"):
        setting_of("memory", openings=str(tmp_path / "book.txt"), opening_moves=3)
    with pytest.raises(InputError, match=r"t.toml, line 2: gridsy is a race"):
        read_config(file, {"game": "gridsy"})


def stored(database, config, name, **changes):
    with Store(database, create=True) as store:
        return add_tournament(store, name, replace(config, **changes), f"0x{len(name)}")


@pytest.mark.parametrize(("kind", "name"), [("contest", None), ("grade", "old")])
def test_what_began_before_there_were_openings_goes_on_without(tmp_path, kind, name):
    database, flags = tmp_path / "referee.db", {"game": str(NIM_FILE), "name": name}
    was = read_config(None, {**flags, "opening_moves": 0}, database)
    old = stored(database, was, "old", kind=kind, left_open=OPEN_KEYS)
    assert old.config.setting == old.setting

    def now(**more):
        with pytest.MonkeyPatch.context() as patch:  # where there is no sandbox
            patch.setattr("referee.bots.process.start._choice", lambda _: False)
            return read_config(None, flags | more, database, is_contest=True)

    assert now().setting == old.setting
    assert "opening_moves" not in stored_keys(now())  # or its next start would fork it
    assert now(move_ms=50).setting.opening_moves == now(name="new").setting.opening_moves == 2


def test_no_tournament_shows_the_openings_of_a_secret_grading(tmp_path):
    database = tmp_path / "referee.db"
    config = read_config(None, {"game": "memory", "openings": book(tmp_path, "1\n2\n")})
    grading = stored(database, config, "marks", kind="grade")
    trial = stored(database, config, "t")
    assert str(tmp_path / "book.txt") in config.launch_options(database).sandbox.hidden
    with Store(database) as store:
        assert not Disclosure(store).permit(trial).deals
        update_tournament(store, grading, released_at="2031-01-01", finished_at="2031-01-01")
        assert Disclosure(store).permit(trial).deals


def openings_played(folder, name):
    matches = referee_json("matches", "--tournament", name, cwd=folder)
    referee("export", name, "--tournament", name, cwd=folder)
    texts = [(folder / name / f"{match['id']}.jsonl").read_text() for match in matches]
    return [" ".join(json.loads(text.split("\n")[0])["header"]["opening"]) for text in texts]


@pytest.mark.slow
def test_a_stored_book_needs_no_file(tmp_path):
    lines = ["1 1", "2 3", "3"]
    write_bot(tmp_path, "a")
    flags = ["--game", NIM_FILE, "--deals", 3, *PATIENT]
    path = book(tmp_path, "\n".join(lines))
    words = ["tournament", "--bot", "./a", "--bot", "random", "--name", "t", "--openings", path]
    digest = referee_json(*words, *flags, cwd=tmp_path)["setting"].split("openings=")[1].split()[0]
    assert referee_json("bot", "check", "./a", *flags[:2], "--openings", path, cwd=tmp_path)[
        "passed"
    ]
    (tmp_path / "book.txt").unlink()
    referee("tournament", "--resume", "t", "--add", "./a,again=1", cwd=tmp_path)
    assert sorted(openings_played(tmp_path, "t")) == sorted(lines * 6)
    again = referee_json("series", "./a", "random", "--openings", digest, *flags, cwd=tmp_path)
    assert f"openings={digest}" in again["setting"]
    assert referee_json("replay", 1, "--verify", cwd=tmp_path)["verified"]


@pytest.mark.slow
def test_a_ladder_plays_its_book_and_a_submitted_bots_check_does_not(tmp_path):
    (tmp_path / "nim.py").write_text(NIM_FILE.read_text())
    book(tmp_path, "3 3 3 3 3\n")
    keys = 'game = "../nim.py"\nopenings = "../book.txt"\nbots = ["sparring", "sparring,n=2"]'
    server = Server(tmp_path / "server", keys=keys, options="")
    spy = 'assert turn["id"] > 1 or turn["state"]["stones"] > 6'
    with server:
        server.plays_on()
        server.submit("ada", player(tmp_path / "spy", each_turn=spy))
        assert server.count("submissions WHERE status = 'accepted'") == 1
    (tmp_path / "book.txt").unlink()
    with server:
        server.plays_on()
        assert server.count("tournaments") == 1
    assert set(openings_played(server.folder, "contest")) == {"3 3 3 3 3"}


@pytest.mark.slow
def test_a_clusters_workers_get_their_openings(tmp_path):
    require(importlib.util.find_spec("distributed"), "dask")
    write_bot(tmp_path, "a")
    flags = ["--game", NIM_FILE, "--openings", book(tmp_path, "1\n2 2"), "--deals", 2, *PATIENT]
    (tmp_path / "cluster").mkdir()
    with DaskCluster(tmp_path / "cluster") as cluster:
        cluster.add_worker("one")
        flags += ["--cluster", cluster.address, "--name", "t", "--no-sandbox"]
        referee("series", "./a", "./a", *flags, cwd=tmp_path)
    assert sorted(openings_played(tmp_path, "t")) == ["1", "1", "2 2", "2 2"]


@pytest.mark.slow
def test_an_authors_commands_keep_the_opening_and_the_scoring(tmp_path):
    write_bot(tmp_path, "a")
    write_bot(tmp_path, "b", then="if turn['id'] == 2: sys.exit()")
    flags = ["--game", NIM_FILE, "--opening-moves", 4, "--scoring", "payoff", "--deals", 1]
    referee("series", "./a", "./b", *flags, *PATIENT, cwd=tmp_path)
    was = referee_json("replay", 1, cwd=tmp_path)
    assert [bool(step.get("opening")) for step in was["steps"][:5]] == [True] * 4 + [False]
    assert was["steps"][-1]["step"] > was["faults"][0]["step"]  # it was played out
    assert referee_json("replay", 1, "--verify", cwd=tmp_path)["verified"]
    referee("bot", "rerun", "./a", 1, cwd=tmp_path)
    referee("bot", "play", "./a", 1, "--out", "again.jsonl", cwd=tmp_path)
    now = referee_json("replay", "again.jsonl", cwd=tmp_path)
    assert [step["action"] for step in now["steps"]] == [step["action"] for step in was["steps"]]
    assert '"scoring":"payoff"' in (tmp_path / "again.jsonl").read_text()
    referee("export", "data", "--turns", cwd=tmp_path)
    with closing(sqlite3.connect(tmp_path / "referee.db")) as db:
        (asked,) = db.execute("SELECT sum(moves) FROM seats").fetchone()
    assert len((tmp_path / "data" / "turns.jsonl").read_text().splitlines()) == asked


@pytest.mark.slow
def test_reproduce_plays_the_line_of_the_book(tmp_path):
    trap = "def legal(self, seat): return ['1', '2', '3'] if self.stones != 11 else 1 / 0"
    write_bot(tmp_path, "a")
    flags = ["--game", nim_with(tmp_path, trap), "--openings", book(tmp_path, "3 3 3"), *PATIENT]
    referee("series", "./a", "./a", *flags, cwd=tmp_path, status=1)
    assert "ZeroDivisionError" in referee("reproduce", 1, cwd=tmp_path, status=1).stderr
