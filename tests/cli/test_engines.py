"""Engines and chess through the commands. Most of these need Stockfish or GNU Go."""

import html
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import chess.pgn
import pytest

from benchmarks.dask_cluster import DaskCluster
from tests.bots.process.running import working_sandbox
from tests.cli.authoring.authoring import json_bot
from tests.contest.server.serving import Server
from tests.manual import Page
from tests.support import PATIENT, ROOT, eventually, referee, referee_json, require

slow = pytest.mark.slow
SCRIPTED = ROOT / "tests" / "arena" / "scripted_engine.py"
CHESS = ["--game", "chess", "--seed", 1, *PATIENT]
LAST_MOVES = ["--option", "fen=7k/8/8/8/8/8/8/R3K3 w - - 96 80", "--opening-moves", 0]
BOOK = "rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq -\n1. d4 d5 2. c4\n"


def program(name):
    require(path := shutil.which(name) or shutil.which(name, path="/usr/games"), name)
    return path


@pytest.fixture
def stockfish():
    program("stockfish")


@pytest.fixture
def gnugo():
    require(find_spec("pyspiel"), "OpenSpiel")
    return program("gnugo")


def exported(folder):
    """The games of the PGN file, which pgn-extract must read without a word."""
    referee("export", "out", "--pgn", cwd=folder)
    path = folder / "out" / "matches.pgn"
    with path.open(encoding="utf-8") as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    done = subprocess.run(
        [program("pgn-extract"), "-s", "--nobadresults", path], capture_output=True, text=True
    )
    assert (done.stderr, done.stdout.count("[Event ")) == ("", len(games))
    return games


def faults(folder):
    return [fault for match in referee_json("matches", cwd=folder) for fault in match["faults"]]


@slow
def test_stockfish_at_skill_10_is_stronger_than_at_skill_0(stockfish, tmp_path):
    new, old = (f"uci:stockfish,name=at{n},Skill Level={n},depth=6" for n in (10, 0))
    result = referee_json("compare", new, old, *CHESS, "--elo1", 100, cwd=tmp_path)
    assert result["verdict"] == "stronger" and not faults(tmp_path)
    assert len(exported(tmp_path)) == result["matches"]


def test_a_match_from_a_book_has_its_opening_scores_and_ending_everywhere(stockfish, tmp_path):
    (tmp_path / "book.epd").write_bytes(BOOK.replace("\n", "\r\n").encode("utf-8-sig"))
    bots = ['uci:stockfish,name=Zoë "\\",nodes=2000', "uci:stockfish,name=b,depth=1,tc=500+1"]
    flags = ["--openings", "book.epd", "--resign-at", "500/2", "--tc", "1000+1", "--deals", 2]
    referee("series", *bots, "--game", "chess", *flags, *PATIENT[2:], cwd=tmp_path)
    games = exported(tmp_path)
    starts = [game.headers.get("FEN") or game.next().san() for game in games]
    assert sorted(starts) == 2 * ["d4"] + 2 * [BOOK.split("\n")[0] + " 0 1"]
    for number, game in enumerate(games, 1):
        strong = "White" if game.headers["White"] == 'Zoë "\\"' else "Black"
        assert game.headers[f"{strong}TimeControl"] == "1000+1"
        assert game.headers["Result"] == ("1-0" if strong == "White" else "0-1")
        last = game.end()
        score = re.match(r"[-+]M?[0-9.]+/[0-9]+", last.comments[0])[0]
        assert re.search(
            rf"{re.escape(last.san())} +{re.escape(score)}\n",
            referee("replay", number, cwd=tmp_path).stdout,
        )
        assert "verified" in referee("replay", number, "--verify", cwd=tmp_path).stdout
    assert "adjudication" in {game.headers["Termination"] for game in games}


def test_chess960(stockfish, tmp_path):
    bots = ["uci:stockfish,nodes=300", "uci:stockfish,nodes=200"]
    referee("series", *bots, *CHESS, "--option", "chess960=true", "--deals", 3, cwd=tmp_path)
    games = exported(tmp_path)
    assert len({game.headers["FEN"] for game in games}) == 3 and not faults(tmp_path)
    assert any(move.san().startswith("O-O") for game in games for move in game.mainline())


def test_a_fault_and_a_resignation_are_losses_in_the_pgn_file(tmp_path):
    json_bot(tmp_path / "quitter", "answer['action'] = {'resign': {}}")
    for bot in (f"uci:{SCRIPTED},Mode=illegal", "./quitter"):
        referee("series", bot, "random", *CHESS, "--deals", 1, cwd=tmp_path)
    games = [game.headers for game in exported(tmp_path)]
    assert [game["Termination"] for game in games] == 2 * ["rules infraction"] + 2 * ["normal"]
    assert all(game["White" if game["Result"] == "1-0" else "Black"] == "random" for game in games)
    assert len(faults(tmp_path)) == 2


@slow
@pytest.mark.parametrize(
    "options", [["board_size=7"], ["board_size=19", "handicap=5", "max_game_length=12"]]
)
def test_gnu_go_beats_random_and_loads_the_sgf_files(options, gnugo, tmp_path):
    words = [word for option in options for word in ("--option", option)]
    bot, go = "gtp:gnugo --mode gtp,name=a]\\,level=1", ["--game", "openspiel:go", "--seed", 1]
    result = referee_json("series", bot, "random", *go, *words, "--deals=1", *PATIENT, cwd=tmp_path)
    assert not faults(tmp_path)
    assert "handicap=5" in options or result["standings"][1]["wins"] == 0
    referee("export", "out", "--sgf", cwd=tmp_path)
    for match in (1, 2):
        script = f"loadsgf out/{match}.sgf\nlist_stones black\n"
        done = subprocess.run(
            [gnugo, "--mode", "gtp"], input=script, cwd=tmp_path, capture_output=True, text=True
        )
        loaded, stones, _ = done.stdout.split("\n\n")
        assert loaded in ("= black", "= white") and not done.stderr
        board = referee("replay", match, cwd=tmp_path).stdout.split("GoState")[-1]
        assert len(stones.split()) - 1 == "".join(re.findall(r"\d [+XO]+\n", board)).count("X")


@slow
@pytest.mark.parametrize(
    ("engine", "game"),
    [
        ("uci:stockfish,depth=1", ["chess"]),
        ("gtp:gnugo --mode gtp,level=1", ["openspiel:go", "--option", "board_size=7"]),
    ],
)
def test_an_engine_takes_over_a_recorded_seat(engine, game, stockfish, gnugo, tmp_path):
    referee("series", "random", "random", "--game", *game, "--deals", 1, *PATIENT, cwd=tmp_path)
    words = ["bot", "play", engine, 1, "--seat=0", "--step=12", *PATIENT[2:]]
    assert not referee_json(*words, cwd=tmp_path)["faults"]


@slow
def test_an_engines_options_are_tuned(stockfish, tmp_path):
    words = ["tune", "uci:stockfish,depth=2", *CHESS, "--max-matches", 12, "--param"]
    result = referee_json(*words, "Skill Level=0..20", cwd=tmp_path)
    assert re.fullmatch(r"uci:stockfish,Skill Level=\d+,depth=2", result["entrant"])
    assert "from 0 to 20" in referee(*words, "Skill Level=0..25", cwd=tmp_path, status=2).stderr


def test_an_engine_and_its_files_are_stored_by_their_content(tmp_path):
    shutil.copy(SCRIPTED, tmp_path / "mine.py")
    for weights in ("first", "second", "first"):
        (tmp_path / "net.bin").write_text(weights)
        bot = "uci:mine.py,File=net.bin"
        referee("series", bot, "random", *CHESS, *LAST_MOVES, "--deals", 1, cwd=tmp_path)
    (tmp_path / "mine.py").unlink()
    (tmp_path / "net.bin").unlink()
    bots = ["mine@1,File=net.bin", "mine@2,File=net.bin"]
    referee("series", *bots, *CHESS, *LAST_MOVES, "--deals", 1, cwd=tmp_path)
    for version, weights in ((1, "first"), (2, "second")):
        log = referee("bot", "logs", f"mine@{version}", "--last", 500, cwd=tmp_path).stdout
        assert f"read {weights}" in log


@slow
def test_an_engine_in_a_folder_is_built_and_checked(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    shutil.copy(program("stockfish"), folder)
    (folder / "bot.toml").write_text('build = "cp stockfish e"\nrun = "./e"\nprotocol = "UCI"\n')
    assert "mine passed" in referee("bot", "check", "mine,depth=1", *PATIENT, cwd=tmp_path).stdout


@slow
def test_a_server_takes_an_engine_and_plays_it_on_the_ladder(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    shutil.copy(program("stockfish"), folder)
    (folder / "bot.toml").write_text('run = "./stockfish"\nprotocol = "uci"\n')
    keys = 'game = "chess"\nbots = ["uci:stockfish,depth=1"]\nopening_moves = 0'
    options = 'fen = "7k/8/6K1/8/8/8/8/R7 w - - 99 80"'  # one move, and no long search
    with Server(tmp_path / "contest", keys=keys, options=options) as server:
        assert server.submit("ada", folder).version == 1
        eventually(lambda: server.played("mine") >= 2)
        assert server.count("seats WHERE fault IS NOT NULL") == 0


@slow
def test_a_cluster_plays_the_same_moves(stockfish, tmp_path):
    require(find_spec("distributed"), "dask")
    (tmp_path / "book.epd").write_text(BOOK)
    bots = ["uci:stockfish,nodes=200", "uci:stockfish,nodes=300"]
    words = ["series", *bots, *CHESS, "--openings", "book.epd", "--deals", 2]
    referee(*words, cwd=tmp_path)
    (tmp_path / "cluster").mkdir()
    with DaskCluster(tmp_path / "cluster") as cluster:
        cluster.add_worker("one")
        referee(*words, "--cluster", cluster.address, cwd=tmp_path)
    moves = [list(game.mainline_moves()) for game in exported(tmp_path)]
    assert len(moves) == 8 and moves[:4] == moves[4:]


@slow
def test_the_manuals_first_commands(stockfish, gnugo, tmp_path):
    Page("engines.md").follow(tmp_path)
    assert len(exported(tmp_path)) == 10 and not faults(tmp_path)


def test_a_folder_that_the_sandbox_would_hide_from_an_engine_is_pointed_out(tmp_path):
    working_sandbox()
    (tmp_path / "tables").mkdir()
    words = ["series", f"uci:{SCRIPTED},File=./tables", "random", *CHESS]
    said = referee(*words, cwd=tmp_path, status=2).stderr
    assert f"--sandbox-path {tmp_path / 'tables'}" in said


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["uci:no-such-engine", *CHESS], "there is no program no-such-engine"),
        (["uci:", *CHESS], "name the engine's program"),
        ([f"uci:{SCRIPTED}"], "It speaks UCI, so give --game chess."),
        ([f"uci:{SCRIPTED},Hash=1", *CHESS], "it has no option 'Hash'"),
        ([f"uci:{SCRIPTED}", *CHESS, "--option", "chess960=true"], "cannot play Chess960"),
        (["random,tc=40/60"], "random: tc must be BASE+INCREMENT"),
        (["random", "--tc", "1", "--move-ms", "5"], "tc and move_ms each limit think time"),
        (["random", "--resign-at", "600/3"], "only chess can be adjudicated"),
    ],
)
def test_what_cannot_be_played_is_refused_before_play(words, problem, tmp_path):
    assert problem in referee("series", "random", *words, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "referee.db").exists() or not referee_json("matches", cwd=tmp_path)


def test_a_missing_program_or_extra_gets_the_line_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setattr("referee.bots.engines._DEBIAN_GAMES", os.devnull)
    monkeypatch.setenv("PATH", os.defpath)
    words = ["series", "uci:stockfish", "random", *CHESS]
    assert "sudo apt install stockfish" in referee(*words, cwd=tmp_path, status=2).stderr
    monkeypatch.setitem(sys.modules, "chess", None)
    assert re.search(r"pip install .*\[chess\]", referee(*words, cwd=tmp_path, status=2).stderr)
    assert "Chess" in referee("games", cwd=tmp_path).stdout


def test_a_bot_that_overruns_its_own_clock_loses_on_time(tmp_path):
    json_bot(tmp_path / "dawdler", "__import__('time').sleep(0.3)")
    words = ["./dawdler,tc=0.2+0.01", "random", "--game", "war", "--deals", 1]
    referee("series", *words, "--tc", "1000", *PATIENT[2:], cwd=tmp_path)
    found = faults(tmp_path)
    assert [fault["kind"] for fault in found] == ["timeout"] * 2


def test_the_reports_file_plays_the_same_setting(tmp_path):
    flags = ["--tc", "1000+1", "--draw-at", "10/8/40", "--resign-at", "600/3", *LAST_MOVES]
    words = ["--bot", "random", "--bot", "random", "--game", "chess", "--report", "site"]
    referee("tournament", *words, *flags, *PATIENT[2:], cwd=tmp_path)
    page = html.unescape((tmp_path / "site" / "index.html").read_text("utf-8"))
    (tmp_path / "again.toml").write_text(re.search(r'game = "chess"[^<]*', page)[0])
    referee("tournament", "again.toml", cwd=tmp_path)
    assert len({row["setting"] for row in referee_json("leaderboard", cwd=tmp_path)}) == 1


def test_a_game_of_ones_own_may_still_be_called_chess(tmp_path):
    nim = (ROOT / "tests" / "match" / "games" / "nim.py").read_text()
    (tmp_path / "own.py").write_text(nim.replace('"nim"', '"chess"'))
    for game in ("own.py", "chess@1"):
        referee("series", "random", "random", "--game", game, "--deals", 1, *PATIENT, cwd=tmp_path)
    assert "stones" in referee("replay", 4, cwd=tmp_path).stdout
    assert "verified" in referee("replay", 4, "--verify", cwd=tmp_path).stdout
    words = ["series", f"uci:{SCRIPTED}", "random", "--game", "chess@1", "--deals", 1, *PATIENT]
    referee(*words, cwd=tmp_path)
    assert "only the built-in chess" in faults(tmp_path)[0]["detail"]
    assert "no matches of that" in referee("export", "o", "--pgn", cwd=tmp_path, status=2).stderr


def test_a_person_may_type_san_and_resign(tmp_path):
    words = ["series", "human", "random", *CHESS, "--opening-moves", 0, "--deals", 1]
    referee(*words, cwd=tmp_path, stdin="Nf3\nresign\nNf6\nresign\n")
    matches = [referee_json("replay", match, cwd=tmp_path) for match in (1, 2)]
    assert [match["result"]["reason"] for match in matches] == ["resigned"] * 2
