"""`replay`, `report` and `human` with games that are not built in."""

import re
import shutil

import pytest

from referee.cli.authoring.human import read_move
from referee.match import table
from referee.match.actions import MalformedAction, Move
from referee.results.store import Store
from referee.results.store.matches import list_matches, replay_text
from referee.results.viewer.report import write_report
from tests.match.open_games import NIM_FILE, Nim
from tests.results.viewer.arranged import GAMES, play, random_replay, words_of
from tests.support import referee, referee_json


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Two tournaments of a game whose file is gone."""
    folder = tmp_path_factory.mktemp("darts")
    game = shutil.copy(GAMES / "darts.py", folder)
    play(folder / "referee.db", 3, game=game, name="pairs", deals=1)
    play(folder / "referee.db", 3, game=game, name="solo", deals=4, players=1)
    (folder / "darts.py").unlink()
    with Store(folder / "referee.db") as store:
        (folder / "one.jsonl").write_text(replay_text(store, 1))
        write_report(store, folder / "site")
    return folder


def text_of(played, name):
    (page,) = played.glob(f"site/tournaments/*-{name}/index.html")
    return words_of(page.read_text())


def test_the_report_has_the_rules_and_names_the_games_version(played):
    index = text_of(played, "pairs")
    assert "The rules of Darts Throw three darts each." in index and 'game = "darts@1"' in index
    assert len(list(played.glob("site/tournaments/*-pairs/replays/*.html"))) == 6


def test_solo_play_with_no_par_is_set_against_the_highest_score_of_each_deal(played):
    with Store(played / "referee.db") as store:
        solo = [match for match in list_matches(store) if len(match.bots) == 1]
    best = [max(match.scores[0] for match in solo if match.number == n) for n in range(1, 5)]
    mean = sum(match.scores[0] for match in solo if match.bots == solo[0].bots) / 4
    index = text_of(played, "solo")
    assert f"Best {' '.join(f'{score:.6g}' for score in best)} " in index
    assert re.search(rf" {mean:.2f} \S+ 4/4 ", index) and "Higher is better" in index
    assert not re.search(r"\bpar\b", index, re.I)


def test_a_replay_is_verified_by_the_stored_rules(played):
    assert referee_json("replay", "one.jsonl", "--verify", cwd=played)["steps"] == 6


def test_a_file_is_shown_without_rules_but_verified_only_with_them(played, tmp_path):
    forged = (played / "one.jsonl").read_text().replace("#00f", "#f00")
    (tmp_path / "forged.jsonl").write_text(forged)
    assert "my points: " in referee("replay", "forged.jsonl", cwd=tmp_path).stdout
    command = ("replay", "forged.jsonl", "--verify")
    assert "with --game" in referee(*command, cwd=tmp_path, status=2).stderr
    wrong = referee(*command, "--game", GAMES / "darts.py", cwd=tmp_path, status=1).stderr
    assert "line 2: the position's picture should be" in wrong


def test_a_replay_of_moves_alone_is_shown_by_its_rules(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "REPLAY_LIMIT", 1)
    (tmp_path / "long.jsonl").write_text(random_replay(Nim))
    shown = referee("replay", "long.jsonl", "--game", NIM_FILE, cwd=tmp_path).stdout
    assert "stones: 0" in shown


def test_a_person_plays_by_move_or_by_number_and_can_ask_for_help(played):
    typed = "help\nwild\nbold\n1\nsafe\n"
    flags = ("--game=darts", "--players=1", "--deals=1")
    shown = referee("series", "human", *flags, "--db=referee.db", cwd=played, stdin=typed).stdout
    for part in ("my points: 0", "2) Bold", "Throw three darts", "Try again: type one of the"):
        assert part in shown
    assert re.findall(r"you: (\w+)", shown) == ["Bold", "safe", "safe"]


@pytest.mark.parametrize(
    ("legal", "free", "typed", "move"),
    [
        ("0 1 2", False, "1", "1"),
        ("0 1 2", False, "#1", "0"),
        ("0 1 2", False, "3", None),
        ("354 111", False, "2", "111"),
        ("aa AA", False, "AA", "AA"),
        ("aa AA", False, "Aa", None),
        ("example", True, "1", "1"),
        ("example", True, "#1", "example"),
        ("example", True, "Any Words", "Any Words"),
        ("example", True, "", None),
    ],
)
def test_a_number_in_the_list_is_never_taken_for_another_move(legal, free, typed, move):
    moves = list(map(Move, legal.split()))
    if move is None:
        with pytest.raises(MalformedAction):
            read_move(typed, moves, free)
    else:
        assert read_move(typed, moves, free) == Move(move)
