"""What holds for War, Memory and Old Maid alike."""

import json
import re
from math import sqrt
from statistics import mean, stdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.games.drawing import scene_class
from referee.games.registry import GAMES
from referee.games.tic.cards import DECK
from referee.match.live import Failure, Match, deal_header
from referee.match.messages import read_json
from referee.match.replay_file import write_replay
from referee.match.wire.json_lines import encode_response
from referee.rules.game import snapshot
from referee.seeds import Seed
from tests.games.classics import begun, play_at_random

# From 2,000 matches of a separate implementation: mean steps and their standard deviation, the
# share of matches with first place shared, and the share with seat 0 alone in it.
RANDOM_PLAY = {
    ("war", 2): (76, 0, 0.11, 0.44),
    ("war", 4): (84, 0, 0.16, 0.22),
    ("memory", 2): (177, 46, 0.15, 0.42),
    ("memory", 4): (263, 70, 0.23, 0.20),
    ("old-maid", 2): (22.4, 4.3, 0, 0.41),
    ("old-maid", 4): (60.4, 11.4, 0.30, 0.15),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "players"), RANDOM_PLAY)
def test_random_play_gives_the_known_figures(name, players):
    count = 500
    games = [begun(name, players, seed) for seed in range(count)]
    steps = [play_at_random(game, seed) for seed, game in enumerate(games)]
    best = min if GAMES[name].lower_wins else max
    firsts = [[score == best(game.scores()) for score in game.scores()] for game in games]
    shared = mean(sum(first) > 1 for first in firsts)
    alone = mean(first[0] and sum(first) == 1 for first in firsts)
    known_steps, deviation, *shares = RANDOM_PLAY[name, players]
    error = 3.5 * sqrt(1 / count + 1 / 2000)
    assert mean(steps) == pytest.approx(known_steps, abs=error * deviation)
    assert stdev(steps) == pytest.approx(deviation, rel=error)
    for share, known in zip((shared, alone), shares, strict=True):
        assert share == pytest.approx(known, abs=error * sqrt(known * (1 - known)) + 0.005)


def dealt_match(name, players, seed):
    deal = Seed(str(seed).encode())
    return Match(deal_header(GAMES.conditions(name, players), deal, [""] * players), deal)


def cards_in(text):
    return set(map(int, re.findall(r"\d+", text))).intersection(DECK)


def public_cards(game, moves):
    """What the rules let every seat see once these moves are made."""
    if game.name == "war":
        return {*game.prizes, *map(int, moves)}
    if game.name == "memory":
        return {game.dealt[int(move)] for move in moves}
    return {card for pairs in game.laid for pair in pairs for card in pair}


@pytest.mark.parametrize("name", ["war", "memory", "old-maid"])
@settings(max_examples=12)
@given(data=st.data(), seed=st.integers(0), chance=st.randoms(use_true_random=True))
def test_no_seat_is_sent_or_drawn_a_card_that_it_has_not_seen(name, data, seed, chance):
    players = data.draw(st.sampled_from(GAMES[name].seats))
    match = dealt_match(name, players, seed)
    game, setting = match.table.game, match.table.header.setting
    game.dealt = dict(getattr(game, "table", {}))
    seen, told, moves = [set() for _ in range(players)], [[] for _ in range(players)], []

    def check(seat, message):
        sent = encode_response(message).decode()
        sent = re.sub(r'"(id|tick|stock|taken|scores)": ?(\d+|\[.*?\])', "", sent)  # no cards
        assert cards_in(sent) <= seen[seat]
        told[seat] += [event.tell_json for event in message.events if event.action is None]
        rows = scene_class(setting)(setting, {seat: message.state_json}, told[seat]).rows
        assert {card for row in rows for card in row.cards if card} <= seen[seat]

    while True:
        turns = match.next_turns()
        for seat, hand in enumerate(getattr(game, "hands", [()] * players)):
            seen[seat] |= {*hand, *public_cards(game, moves)}
        if not turns:
            break
        for seat, turn in turns.items():
            check(seat, turn)
        moves = [str(chance.choice(turn.legal)) for turn in turns.values()]
        for (seat, turn), move in zip(turns.items(), moves, strict=True):
            match.answer(seat, next(each for each in turn.legal if str(each) == move))
    for seat in range(players):
        check(seat, match.table.end(seat))


@settings(max_examples=20)
@given(st.integers(2, 4), st.integers(0), st.randoms(use_true_random=True))
def test_a_card_chosen_in_war_changes_no_view_until_all_are_shown(players, seed, chance):
    game = begun("war", players, seed, deck_size=40)
    while game.movers():
        before = repr([game.view(seat) for seat in range(players)])
        for seat in chance.sample(range(players), players):
            game.apply(seat, chance.choice(game.legal(seat)))
            assert repr([game.view(seat) for seat in range(players)]) == before
        game.resolve()


@settings(max_examples=30)
@given(st.integers(0), st.randoms(use_true_random=True))
def test_the_card_that_an_old_maid_keeps_leaves_no_trace_in_the_takers_turn(seed, chance):
    turns_by_hand = {}
    for _ in range(12):
        match = dealt_match("old-maid", 2, seed)
        match.answer(0, chance.choice(match.next_turns()[0].legal))
        turn = match.next_turns()[1]
        hand = tuple(read_json(turn.state_json)["hand"])
        assert turns_by_hand.setdefault(hand, turn) == turn


def rows_of(game, seats, told=()):
    setting = GAMES.conditions(game.name, game.players, game.options)
    views = {seat: snapshot(game.view(seat)) for seat in seats}
    rows = scene_class(setting)(setting, views, [*map(snapshot, told)]).rows
    return {(row.label, row.seat): row for row in rows}


@pytest.mark.parametrize("name", ["war", "old-maid"])
def test_a_hand_is_drawn_face_down_unless_the_spectator_has_its_seat(name):
    game = begun(name)
    rows = rows_of(game, [1])
    assert rows["hand", 0].cards == [0] * len(game.hands[0])
    assert rows["hand", 1].cards == sorted(game.hands[1])


def test_memory_is_drawn_with_the_cards_of_this_turn_face_up():
    game = begun("memory", cards=10)
    del game.table[9]
    told = [{"place": place, "card": game.table[place]} for place in (0, 1, 2)]
    assert rows_of(game, [0], told[:2])["table", None].cards == [
        *(game.table[0], game.table[1], 0, 0, 0, 0, 0, 0, 0, None)
    ]
    game.apply(0, "2")
    assert rows_of(game, [0], told)["table", None].cards[:4] == [0, 0, game.table[2], 0]


@pytest.mark.parametrize("name", ["war", "memory", "old-maid"])
def test_a_replay_declares_the_rules_and_not_the_house_bots(name):
    deal = Seed(b"1")
    match = Match(deal_header(GAMES.conditions(name), deal, "ab"), deal, {0: Failure("crash", "")})
    header = json.loads(write_replay(match.record()).splitlines()[0])["header"]
    assert header["declaration"]["name"] == name
    assert "bots" not in header["declaration"]
