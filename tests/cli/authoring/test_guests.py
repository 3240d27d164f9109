import contextlib
import json
import os
import re
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games.tic.actions import DRAW, Call, Challenge, Play, read_action
from referee.games.tic.cards import Card
from referee.games.tic.grid_solver import solve_grid
from referee.match.actions import WAIT, MalformedAction
from referee.results.store import Store
from referee.results.store.matches import replay_text
from tests.cli.authoring.authoring import PATIENT, TURNS, json_bot
from tests.support import REFEREE, referee, referee_json

LEGAL = [Play(Card(354), Card(352)), DRAW, WAIT]


@contextlib.contextmanager
def running(command, cwd, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=cwd, encoding="utf-8", **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(stream, pattern):
    text = ""
    while not (found := re.search(pattern, text)):
        more = stream.read(1)
        assert more, text
        text += more
    return found


def headers(folder, count):
    with Store(folder / "referee.db") as store:
        texts = [replay_text(store, match) for match in range(1, count + 1)]
    return [json.loads(text.splitlines()[0])["header"] for text in texts]


def test_a_person_plays_new_deals_in_lockstep_which_are_stored_and_never_rated(tmp_path):
    flags = ("--option=deck_size=45", "--deals=1", *PATIENT)
    typed = "0\nplay 111 on 555\n" + "1\n" * 100
    done = referee("series", "human", "greedy", *flags, "--seed=1", cwd=tmp_path, stdin=typed)
    for part in ("  1) play ", "Try again: type a number", "Try again: seat", "It is not rated."):
        assert part in done.stdout
    first, second = headers(tmp_path, 2)
    assert first["deck"] != second["deck"]
    assert (first["clock"], first["bots"]) == ("lockstep", second["bots"][::-1])
    assert [match["faults"] for match in referee_json("matches", cwd=tmp_path)] == [[], []]
    referee("series", "random", "greedy", *flags, "--clock=lockstep", cwd=tmp_path)  # same setting
    rated = {row["bot"]: row["matches"] for row in referee_json("leaderboard", cwd=tmp_path)}
    assert rated == {"greedy": 2, "random": 2}
    assert [bot["name"] for bot in referee_json("bot", "list", cwd=tmp_path)] == [
        "greedy",
        "random",
    ]
    refusal = referee("tournament", "--resume=practice-1", cwd=tmp_path, status=2).stderr
    assert "cannot be resumed" in refusal


def test_a_person_calls_a_grid_and_may_quit_with_the_finished_matches_kept(tmp_path):
    with running(
        [*REFEREE, "series", "human", "--game=gridsy", "--seed=3", "--json"], tmp_path
    ) as table:
        shown = read_until(table.stderr, r"(?s)The cards to type:(.*)Your action")[1]
        grid = solve_grid([Card(int(card)) for card in re.findall(r"\d{3}", shown)], 4)
        output, _ = table.communicate(f"call {' '.join(str(int(card)) for card in grid)}\nq\n")
    result = json.loads(output)
    assert (table.returncode, result["matches"]) == (0, 1)
    assert result["standings"][0]["solo"]["finished"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "status"), [("Q\n", 0), ("", 1)])
def test_a_series_that_is_left_at_once_is_forgotten(tmp_path, typed, status):
    referee("series", "human", "--game=gridsy", cwd=tmp_path, stdin=typed, status=status)
    assert referee_json("tournaments", cwd=tmp_path) == []


@pytest.mark.parametrize(
    ("typed", "action"),
    [
        ("2", DRAW),
        ("wait", WAIT),
        ("play 354 on 352", LEGAL[0]),
        ("play 3-star-orange 111", Play(Card(354), Card(111))),
        ("challenge 354", Challenge(Card(354))),
        ("call 111, 112", Call((Card(111), Card(112)))),
    ],
)
def test_an_action_is_typed_as_its_number_or_in_words(typed, action):
    assert read_action(typed, LEGAL) == action


WORDS = st.sampled_from(["play", "ask", "give", "call", "draw", "on", "354", "999", "4", "²", ""])


@given(st.lists(WORDS, max_size=4))
def test_whatever_is_typed_is_an_action_or_is_asked_for_again(words):
    with contextlib.suppress(MalformedAction):
        assert str(read_action(" ".join(words), LEGAL)).startswith(words[0])


PAUSING_BOT = """from referee.kit import run
def play(turn):
    if turn.id == 1:
        print("paused with move_ms", turn.start.move_ms)
        input()
    return turn.legal[0]
run(play)
"""


def test_an_attached_bot_has_no_deadline_and_can_come_back_after_a_crash(tmp_path):
    json_bot(tmp_path / "other")
    series = [*REFEREE, "series", "attach:mine", "other", "--deals=1", "--json", *TURNS]
    with running(series, tmp_path) as table:
        told = r"REFEREE_ADDRESS=(127\.0\.0\.1:\d+) REFEREE_TOKEN=(\w+)\n"
        for stays in (False, True):
            address, token = read_until(table.stderr, told).groups()
            env = {**os.environ, "REFEREE_ADDRESS": address, "REFEREE_TOKEN": token}
            with running([sys.executable, "-c", PAUSING_BOT], tmp_path, env=env) as bot:
                assert bot.stdout.readline() == "paused with move_ms 0\n"
                if stays:
                    bot.communicate("\n")
                    assert bot.returncode == 0
        result = json.loads(table.communicate()[0])
    assert {row["bot"]: row["faults"] for row in result["standings"]} == {"mine": 1, "other": 0}
    assert referee_json("leaderboard", cwd=tmp_path) == []


@pytest.mark.slow
def test_waiting_for_an_attached_bot_can_be_interrupted(tmp_path):
    with running([*REFEREE, "series", "attach:mine", "--game=gridsy"], tmp_path) as table:
        read_until(table.stdout, r"REFEREE_TOKEN=\w+\n")
        table.send_signal(signal.SIGINT)
        assert table.wait() == 130


@pytest.mark.parametrize(
    ("seats", "advice"),
    [(["attach:", "greedy"], "needs a name"), (["human", "gredy"], "Did you mean")],
)
def test_a_bad_seat_is_refused_before_anything_is_stored(tmp_path, seats, advice):
    assert advice in referee("series", *seats, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "referee.db").exists()
