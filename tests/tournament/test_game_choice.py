"""Naming a game, storing its versions, and entering its house bots."""

import shutil
import sys
from pathlib import Path

import msgspec
import pytest

from referee.arena import game_host as asking
from referee.arena.arena import Arena
from referee.arena.job import Entrant, LaunchOptions
from referee.bots.errors import GameBuildError
from referee.bots.house.snapshots import house_bot_snapshot, house_field
from referee.bots.snapshot import archive_path, read_from_snapshot
from referee.errors import InputError
from referee.games.loader import plugins
from referee.results.store import Store, games
from referee.results.store.tournaments import get_tournament
from referee.tournament.entrants import read_lineup
from referee.tournament.game_choice import known_games, runnable_setting
from referee.tournament.plan import make_plan, series_config, store_plan
from referee.tournament.read_config import read_config
from tests.bots.process.running import working_sandbox
from tests.support import PATIENT, ROOT, referee, referee_json

NIM = (ROOT / "tests/match/games/nim.py").read_text()
PERFECT = '    bots = {"greedy": lambda turn: str(turn.state["stones"] % 4 or 1)}\n'
PROGRAM = 'name = "tron"\nrun = "{python} -S -c pass"\n'
DB = Path("referee.db")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def read(game, **flags):
    return read_config(None, {"game": game, **flags}, DB)


def stored(game, **flags):
    write("a.py", "")
    config = read(game, bots=["a.py", "a.py"], **flags)
    with Store(DB, create=True) as store:
        return store_plan(store, make_plan(store, config, print))


def test_each_content_is_a_version_with_a_setting_of_its_own(capsys):
    write("g/game.toml", PROGRAM)
    first = stored("./g", bank_ms=50)
    write("g/notes", "edited")
    second = stored("g")
    assert capsys.readouterr().out.count("tron has changed") == 1
    assert first.setting.label() == "game=tron@1 players=2 clock=lockstep move_ms=1000 bank_ms=50"
    assert (second.setting.game, second.setting.rules.source.version) == ("tron", 2)
    assert read("tron").setting == second.setting
    assert stored("tron@1", bank_ms=50).setting_id == first.setting_id != second.setting_id
    assert read("./g").setting == second.setting
    with pytest.raises(InputError, match=r"no version '3'\. It has 1, 2"):
        read("tron@3")
    with Store(DB) as store:
        assert games.game_filter(store, "tron") == ("tron", None)
        assert games.game_filter(store, "tron@2") == ("tron", 2)


def test_our_clock_is_no_part_of_an_outside_referees_setting():
    write("g/game.toml", 'name = "spring"\nmatch = "./play {bots}"\nrace = true\n')
    first, second = stored("./g"), stored("./g", move_ms=50, bank_ms=50, tick_ms=5)
    assert first.setting.label() == "game=spring@1 players=2"
    assert second.setting_id == first.setting_id
    assert second.config.setting == second.setting


@pytest.mark.usefixtures("own_cache")
def test_a_stored_game_outlives_its_files_and_the_cache():
    write("g/game.toml", PROGRAM)
    name = stored("./g").name
    shutil.rmtree("g")
    with Store(DB) as store:
        tournament = get_tournament(store, name)
        archive = archive_path(tournament.setting.rules.source.digest)
        for restore in (
            lambda: read_lineup(store, tournament, sandbox=False),
            lambda: runnable_setting(store, tournament.setting),
            lambda: read("tron"),
        ):
            archive.unlink()
            restore()
            assert archive.exists()
    assert tournament.config.setting == tournament.setting


def test_a_replay_chooses_no_code_outside_the_database():
    write("g/game.toml", PROGRAM)
    setting = read("./g").setting  # which leaves it in the cache
    with Store(DB) as store:
        with pytest.raises(InputError, match="Name its rules with --game"):
            runnable_setting(store, setting)
        assert runnable_setting(store, setting, "./g") == setting
        with pytest.raises(InputError, match="a match of tron, not of gridsy"):
            runnable_setting(store, setting, "gridsy")


def test_a_file_names_its_game_from_its_own_folder_with_options_of_every_kind():
    options = '[options]\nseed = 1\nkomi = 0.5\nwrap = false\nopening = ""\n'
    write("class/g/Game.toml.txt", PROGRAM + "seats = [3, 5]\n" + options)
    write("class/t.toml", "game = '.\\g'\n[options]\nseed = 7\nwrap = true\n")
    config = read_config(Path("class/t.toml"), {"options": {"komi": "2", "opening": "e4 e5"}})
    assert config.players == 3
    assert config.options == {"seed": 7, "komi": 2.0, "wrap": True, "opening": "e4 e5"}


def test_a_series_seats_the_bots_that_it_names():
    write("g/game.toml", PROGRAM + "seats = [3, 5]")
    write("solo/game.toml", PROGRAM + "seats = 1")
    assert series_config(DB, ["a"] * 4, {"game": "g"}).players == 4
    assert series_config(DB, ["a"] * 2, {"game": "solo"}).players == 1
    with pytest.raises(InputError, match="seats 3 to 5, and you named 2 bots"):
        series_config(DB, ["a"] * 2, {"game": "g"})


@pytest.mark.parametrize(
    ("file", "text", "game", "message"),
    [
        ("g/game.toml", PROGRAM.replace('"tron"', '"Gridsy"'), "g", "Gridsy is a built-in game"),
        ("g/rules.py", NIM, "g", "has no game.toml"),
        ("g.js", "", "g.js", "this is not a game"),
        ("nim.py", NIM, "nim", "Did you mean './nim.py'"),
        ("nim.py", NIM, "./nin.py", "no such file"),
        ("d/g.py", "\n1 / 0", "d/g.py", "d/g.py, line 2: ZeroDivisionError"),
        ("g.py", "import os; print('bye', flush=True); os._exit(3)", "g.py", "status 3(.|\n)*bye"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_game_is_refused(file, text, game, message):
    write(file, text)
    with pytest.raises(InputError, match=f"^--game: .*{message}"):
        read(game)


def test_a_file_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(asking, "LOAD_SECONDS", 0.3)
    write("g.py", "import time; time.sleep(60)")
    with pytest.raises(InputError, match=r"no answer in 0\.3 s"):
        read("g.py")


def test_the_class_checks_its_options_and_may_import_its_neighbours():
    check = (
        "    @classmethod\n    def check_options(cls, players, options):\n        odd(options)\n"
    )
    write("g/game.toml", "")
    write("g/game.py", "from parity import odd\n" + NIM + check)
    write("g/parity.py", "def odd(o):\n    if o['stones'] % 2 == 0: raise ValueError('Be odd.')")
    with pytest.raises(InputError, match=r"^--option: Be odd\.$"):
        read("g", options={"stones": "4"})


DESCRIBING = """
import json, sys
game = {"name": "tron", "title": "Tron", "min_seats": 2, "max_seats": 4, "bots": ["x"]}
for line in sys.stdin:
    answer = {"game": game, "checks_options": True}
    if json.loads(line)["describe"].get("players") == 3:
        answer = {"error": {"message": "Play in pairs."}}
    print(json.dumps(answer), flush=True)
"""


def test_a_program_that_game_toml_does_not_declare_describes_itself():
    write("g/game.toml", 'run = "{python} -S tron.py"')
    write("g/tron.py", DESCRIBING)
    game = read_config(None, {"game": "g"}, DB, plays=False).setting.rules
    assert (game.name, game.seats, game.source.kind, game.bots) == (
        "tron",
        range(2, 5),
        "program",
        (),
    )
    with pytest.raises(InputError, match=r"^Play in pairs\.$"):
        read("g", players=3)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("input(); 1 / 0", "exit status 1"),
        ("input(); print('{}')", "it has no game"),
        (DESCRIBING.replace("4", "40"), "between 1 and 8"),
        (DESCRIBING.replace('"Tron"', '"T" * 2**20'), "limit of 1 MiB"),
    ],
    ids=["crash", "nothing", "seats", "size"],
)
def test_a_program_that_cannot_describe_itself_is_told_to_use_game_toml(code, message):
    write("g/game.toml", 'run = "{python} -S tron.py"')
    write("g/tron.py", code)
    with pytest.raises(InputError, match=f'(?s){message}.*such as name = "nim"'):
        read("g")


def test_a_check_of_options_that_raises_is_shown_with_its_line():
    write("d/nim.py", NIM + "    check_options = classmethod(lambda *_: 1 / 0)\n")
    with pytest.raises(InputError, match=r"^d/nim\.py, line \d+, in <lambda>: ZeroDivisionError"):
        read("d/nim.py")


def test_game_toml_may_repeat_a_class_but_not_contradict_it():
    write("g/game.py", NIM)
    write("g/game.toml", 'name = "nim"\nseats = [2, 3]')
    with pytest.raises(InputError, match="differ on seats"):
        read("g")


def test_the_sandbox_confines_the_reading_of_a_declaration(tmp_path):
    working_sandbox()
    write("secret", "")
    seen = f"    title = str(__import__('os').path.exists({str(tmp_path / 'secret')!r}))\n"
    write("nim.py", NIM + seen)
    assert read("nim.py").setting.rules.title == "False"
    assert read("nim.py", sandbox=False).setting.rules.title == "True"


def test_a_plugin_is_versioned_and_its_results_outlive_it(tmp_path, monkeypatch, request):
    write("site/nim_plugin.py", NIM)
    write("site/nims-1.dist-info/METADATA", "Name: nims\nVersion: 1\n")
    offered = "[referee.games]\nnim = nim_plugin:Nim\nbroken = nowhere:Game\n"
    write("site/nims-1.dist-info/entry_points.txt", offered)
    monkeypatch.syspath_prepend(tmp_path / "site")
    request.addfinalizer(plugins.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("nim_plugin"))
    plugins.cache_clear()
    first, notes = stored("nim"), []
    write("site/nim_plugin.py", NIM + "# edited")
    assert stored("nim").setting.rules.source.version == 2
    with pytest.raises(InputError, match="nim@1 needs another release"):
        read("nim@1")
    with Store(DB) as store:
        assert known_games(store, notes.append)[-1].source.kind == "plugin"
        assert "broken (nowhere:Game) cannot be loaded" in notes[0]
        shutil.rmtree("site")
        plugins.cache_clear()
        assert get_tournament(store, first.name).setting == first.setting
        with pytest.raises(InputError, match="not installed here"):
            runnable_setting(store, first.setting)


def test_a_game_has_random_and_its_own_house_bots():
    write("nim.py", NIM + PERFECT)
    config = read("nim.py", bots=["expert"])
    assert house_field(config.setting.rules, 3) == ("random", "greedy", "random")
    with Store(DB) as store:
        with pytest.raises(InputError, match=r"no house bot expert\. It has random, greedy"):
            make_plan(store, config, print)
        write("tic/bot.toml", 'run = "true"\ngames = ["gridsy"]')
        with pytest.raises(InputError, match="Add nim to games"):
            make_plan(store, msgspec.structs.replace(config, bots=("tic",)), print)


def test_a_games_own_bot_is_stored_as_every_release_stored_it_and_still_runs():
    write("nim.py", NIM + PERFECT)
    snapshot = house_bot_snapshot("greedy", read("nim.py").setting.rules)
    assert read_from_snapshot(snapshot.digest, "bot.toml") == (
        b'games = ["nim"]\nrun = ["{python}", "-P", "-m", "referee.loaders.own_bot", "greedy", '
        b'"nim", "nim.py"]\nbuild = []\n'
    )
    with Arena(LaunchOptions(start_ms=60_000)) as arena:
        assert arena.prepare(Entrant(1, "greedy", 1, snapshot.digest)).problem is None


def test_a_game_that_cannot_be_built_is_not_stored():
    write("g/game.toml", PROGRAM + 'build = "false"')
    with pytest.raises(GameBuildError, match="tron cannot be built"):
        read("g", bots=["random", "random"])
    with pytest.raises(GameBuildError, match="give --opening-moves"):
        read("g", cluster="head")
    assert read("g", cluster="head", opening_moves=2).setting.opening_moves == 2
    assert not DB.exists()


@pytest.mark.slow
def test_a_users_game_from_its_file_to_the_listing(tmp_path):
    write("nim.py", NIM + PERFECT)
    write("mine/bot.toml", 'run = "{python} bot.py"\ngames = ["nim"]')
    write("mine/bot.py", "from referee.kit import run\nrun(lambda turn: turn.legal[0])")
    assert "--game" in referee("bot", "check", "mine", cwd=tmp_path, status=2).stderr
    referee("series", "greedy", "mine", "--game", "nim.py", "--deals", "1", *PATIENT, cwd=tmp_path)
    Path("nim.py").unlink()
    with Store(DB) as store:
        assert store.value("SELECT sum(score) FROM results WHERE bot = 'greedy'") == 2
    check = referee_json("bot", "check", "mine", *PATIENT, cwd=tmp_path)
    assert (check["passed"], [trial["game"] for trial in check["games"]]) == (True, ["nim"])
    nim = referee_json("games", cwd=tmp_path)[-1]
    assert (nim["name"], nim["version"], nim["bots"]) == ("nim", 1, ["random", "greedy"])
    assert (nim["options"][0]["max"], nim["options"][0]["choices"]) == (999, None)
    assert "Whoever takes the last one wins" in referee("games", "nim", cwd=tmp_path).stdout
