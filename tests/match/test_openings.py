"""The opening on the table, in a replay, and in a series."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from referee.arena.job import Entrant
from referee.bots.house import expert, greedy
from referee.errors import InputError
from referee.games.registry import GAMES, TIC_GAMES
from referee.kit import Simulation
from referee.match.conditions import Book
from referee.match.engine import PythonEngine
from referee.match.live import Failure, Match, deal_header
from referee.match.replay_file import BadReplay, write_replay
from referee.match.verify import verify
from referee.results.viewer.frames import play_back
from referee.results.viewer.words import as_json, move_list
from referee.seeds import Seed
from referee.tournament.formats import Pairing
from referee.tournament.schedule import new_series
from referee.tournament.series import Length, Lineup
from tests.games.rigging import CLASSICS
from tests.match.open_games import (
    OPEN_GAMES,
    Auction,
    Grab,
    Nim,
    Whispers,
    as_program,
    erratic,
    first_move,
    play_out,
)
from tests.tournament import tables

CRASH = Failure("crash", "gone")


def opened(rules, moves=0, line=(), *, seed=0, absent=None, engine=PythonEngine, **conditions):
    setting = GAMES.conditions(rules, **conditions)
    setting = setting.with_openings(moves, "ab" * 32 if line else None, len(line), line)
    deal = Seed(str(seed).encode())
    return Match(deal_header(setting, deal, ["bot"] * setting.players), deal, absent, engine(rules))


def opening_of(match):
    return match.table.header.setting.opening


def replay_of(match, answer=first_move):
    play_out(match, answer)
    return write_replay(match.record()).decode()


def test_bots_hear_the_opening_with_their_own_seats_moves_and_are_not_asked_for_it():
    sent = play_out(match := opened(Nim, line=("3", "1", "2")), first_move)
    first_turns = [messages[1] for messages in sent]
    assert [turn.id for turn in first_turns] == [1, 1]
    assert json.loads(bytes(first_turns[1].state_json)) == {"stones": 15}
    for turn in first_turns:
        assert [(e.seat, e.action.text) for e in turn.events[:3]] == [(0, "3"), (1, "1"), (0, "2")]
    assert [step.auto for step in match.record().steps[:4]] == [True, True, True, False]


def test_hidden_moves_stay_hidden_in_the_opening():
    match = opened(Whispers, line=("left", "right"))
    assert [event.seat for event in match.next_turns()[0].events] == [0]


def test_the_deal_alone_decides_the_opening_for_a_class_and_for_a_program():
    by_class = [opening_of(opened(Nim, 3, seed=seed)) for seed in range(400)]
    assert len(set(by_class)) == 27
    assert by_class[:9] == [opening_of(opened(Nim, 3, seed=n, engine=as_program)) for n in range(9)]


@given(stones=st.integers(0, 12), moves=st.integers(1, 6), seed=st.integers(0, 999))
def test_an_opening_never_ends_the_match(stones, moves, seed):
    match = opened(Nim, moves, seed=seed, options={"stones": stones + 1})
    assert match.next_turns()
    assert len(opening_of(match)) <= moves
    if stones >= 2 * moves:
        assert len(opening_of(match)) == moves


def test_nor_does_it_reach_the_step_limit():
    class Short(Nim):
        step_limit = 2

    match = opened(Short, 6)
    assert match.next_turns()
    assert len(opening_of(match)) == 2


def test_a_seat_that_is_absent_changes_nothing_in_the_opening():
    whole, short = (opened(Auction, 5, players=3, absent=away) for away in ({}, {1: CRASH}))
    assert len(opening_of(whole)) == 6  # sealed moves go together
    assert whole.next_turns()[0] == short.next_turns()[0]


@pytest.mark.parametrize("game", [Grab, *TIC_GAMES.values()])
def test_races_and_tic_games_refuse_an_opening(game):
    with pytest.raises(InputError, match="no openings"):
        GAMES.conditions(game).with_openings(2)


@pytest.mark.parametrize("name", CLASSICS)
def test_house_bots_go_on_from_an_opening(name):
    for seed in range(5):
        match = Simulation.deal(name, seed=seed, opening_moves=5)
        assert sum(e.action is not None for e in next(iter(match.turns.values())).history) > 1
        assert match.finish([expert.play, greedy.play]).reason != "fault"


@pytest.mark.parametrize("scoring", ["places", "payoff"])
@pytest.mark.parametrize("rules", OPEN_GAMES)
def test_any_match_verifies_and_is_shown_with_its_opening_and_its_scoring(rules, scoring):
    for seed in range(12):
        players = rules.declaration().seats[:3][seed % 3 % len(rules.declaration().seats)]
        moves, absent = 0 if rules.race else seed % 4, {0: CRASH} if seed % 5 == 0 else {}
        match = opened(rules, moves, seed=seed, absent=absent, players=players, scoring=scoring)
        text = replay_of(match, erratic(seed))
        record = verify(text, "", GAMES, PythonEngine(rules))
        assert record.result == match.record().result
        assert record.header.setting.label() == match.table.header.setting.label()
        playback = play_back(text, "", rules=PythonEngine(rules))
        marked = [
            step["action"]["move"] for step in as_json(playback)["steps"] if "opening" in step
        ]
        assert sorted(marked) == sorted(opening_of(match) if record.steps else ())
        assert sum(" opening  " in line for line in move_list(playback)) == len(marked)


def test_only_a_replay_with_an_opening_has_format_3():
    formats = [json.loads(replay_of(opened(Nim, n)).split("\n")[0])["header"] for n in (0, 2)]
    assert [(one["format"], len(one.get("opening", ""))) for one in formats] == [(2, 0), (3, 2)]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"openings":"abababababab"', '"opening_moves":3', "the opening of this deal is"),
        ('"openings":"abababababab",', "", "either opening_moves or openings"),
        ('["3","3","3"]', '["3","3","2"]', "the opening has 2 here"),
        ('["3","3","3"]', '["3","3"]', "marked auto"),
        ('["3","3","3"]', '["3","3","7"]', "move 3, '7', is not legal"),
        ('["3","3","3"]', json.dumps(["3"] * 7), "move 7, '3', ends the match"),
    ],
)
def test_verify_finds_an_opening_that_was_not_the_referees(old, new, problem):
    text = replay_of(opened(Nim, line=("3", "3", "3")))
    assert old in text
    with pytest.raises(BadReplay, match=problem):
        verify(text.replace(old, new), "", GAMES, PythonEngine(Nim))


def book_series(size, deals, players=2, number=1):
    book = Book.of((str(n),) for n in range(size))
    setting = GAMES.conditions(Auction, players).with_openings(0, book.digest, book.size)
    entrants = {n: Entrant(n, f"bot{n}", 1, "") for n in range(players)}
    lineup = Lineup(setting, Seed(b"seed"), entrants, book=book.openings)
    series = new_series(lineup, number, 1, Pairing(tuple(entrants)), Length(deals=deals))
    jobs = sorted(tables.play_out(series, tables.result_of)[0], key=lambda job: job.number)
    return [job.setting.opening for job in jobs]


@given(size=st.integers(1, 40), players=st.integers(1, 3))
def test_each_seating_has_its_deals_opening_and_none_repeats_until_all_are_used(size, players):
    openings = book_series(size, 2 * size, players)
    by_deal = openings[::players]
    assert openings == [one for one in by_deal for _ in range(players)]
    assert len(set(by_deal[:size])) == len(set(by_deal[size:])) == size


def test_series_share_the_order_of_a_book_only_if_they_share_their_deals():
    assert book_series(30, 9, number=1) != book_series(30, 9, number=2)
    assert book_series(30, 9, 1, number=1) == book_series(30, 9, 1, number=2)


@pytest.mark.parametrize(("scoring", "fresh"), [("places", set()), ("payoff", {0, 1})])
def test_a_deal_that_is_played_out_again_after_a_forfeit_gets_new_processes(scoring, fresh):
    series = tables.new_series(deals=9)
    series.lineup = replace(series.lineup, setting=GAMES.conditions("war", scoring=scoring))
    jobs, _ = tables.play_out(
        series, lambda job: tables.result_of(job, timeouts=[0] if job.number > 3 else [])
    )
    numbers = [job.number for job in jobs]
    again = [job for place, job in enumerate(jobs) if job.number in numbers[:place]]
    assert again
    assert all(job.fresh == fresh for job in again)
