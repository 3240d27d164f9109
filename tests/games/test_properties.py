"""What holds of every game, at every table, whatever the seats do."""

import random
from collections import Counter
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from referee.games.registry import GAMES, TIC_GAMES
from referee.games.tic.actions import Ask, Give, Play
from referee.games.tic.cards import DECK, Card
from referee.match.actions import WAIT
from referee.match.live import Match, deal_header
from referee.match.record import Header, Record, Step
from referee.match.replay_file import BadReplay, write_replay
from referee.match.verify import Asked, Replay, verify
from referee.match.wire import json_lines, protobuf
from referee.rules import IllegalAction
from referee.rules.game import Shuffler
from referee.seeds import Seed
from tests.games.rigging import any_action, settings_of
from tests.match.playing import encoded

CLOCKS = ("lockstep", "race")
every_game = pytest.mark.parametrize("name", TIC_GAMES)
seeds = st.integers(0, 2**32)


def dealt(setting, seed):
    deal = Seed(str(seed).encode())
    return Match(deal_header(setting, deal, ["bot"] * setting.players), deal)


def rounds(match, seed):
    """Play the match, and pause at each set of open turns, with the answers that they will get."""
    chance = random.Random(seed)
    options = match.table.header.setting.options
    while turns := match.next_turns():
        answers = {
            seat: (any_action(turn, options, chance), chance.randrange(12_000))
            for seat, turn in turns.items()
        }
        yield turns, answers
        for seat, answer in answers.items():
            match.answer(seat, *answer)


def cards_in_play(table):
    game = table.game
    found = [card for hand in game.hands for card in hand] + game.stock
    found += getattr(game, "pile", []) + getattr(game, "row", [])
    for layer in getattr(game, "piles", []):
        while layer:
            found.append(layer.card)
            layer = layer.beneath
    if hasattr(game, "pairs"):
        actions = [getattr(entry, "action", None) for entry in table.entries]
        found += [card for a in actions if isinstance(a, Play) for card in (a.card, a.on)]
    return Counter(found)


@every_game
@settings(max_examples=15)
@given(st.data(), seeds)
def test_cards_are_conserved(name, data, seed):
    match = dealt(data.draw(settings_of(name, CLOCKS)), seed)
    at_first = cards_in_play(match.table)
    assert set(at_first.values()) == {1}
    for _ in rounds(match, seed):
        assert cards_in_play(match.table) == at_first
    assert cards_in_play(match.table) == at_first


@every_game
@settings(max_examples=8)
@given(st.data(), seeds)
def test_every_listed_action_is_accepted_and_a_copy_leaves_the_game_alone(name, data, seed):
    match = dealt(data.draw(settings_of(name)), seed)
    game = match.table.game
    for turns, _ in rounds(match, seed):
        before = repr(vars(game))
        for seat, turn in turns.items():
            assert len(set(turn.legal)) == len(turn.legal)
            for action in turn.legal:
                twin = game.copy()
                twin.random = Shuffler(list)
                assert twin.apply(seat, action) == "ok"
        assert repr(vars(game)) == before


@pytest.mark.parametrize(
    "name", [name for name, game in TIC_GAMES.items() if not game.simultaneous]
)
@settings(max_examples=8)
@given(st.data(), seeds)
def test_in_a_game_of_turns_what_is_not_listed_is_illegal(name, data, seed):
    match = dealt(data.draw(settings_of(name)), seed)
    recent = []
    for turns, _ in rounds(match, seed):
        ((seat, turn),) = turns.items()
        for action in set(recent) - set(turn.legal):
            with pytest.raises(IllegalAction):
                match.table.game.apply(seat, action)
        recent = [*recent[-8:], turn.legal[0], turn.legal[-1]]


@every_game
@settings(max_examples=30)
@given(st.data(), seeds)
def test_every_match_ends_and_its_record_verifies(name, data, seed):
    setting = data.draw(settings_of(name, CLOCKS))
    match = dealt(setting, seed)
    for count, _ in enumerate(rounds(match, seed)):
        assert count <= setting.rules.step_limit * setting.players
    record = match.record()
    assert not record.faults
    written = write_replay(record)
    assert write_replay(verify(written.decode(), "match", GAMES)) == written


def retold(record, deck, seat):
    """The bytes that a seat gets if the record's steps are played on another deck.

    None if that deck would not allow those steps, or would give them other outcomes.
    """
    header = replace(record.header, deck=tuple(deck))
    entries = [
        replace(entry, auto=None) if isinstance(entry, Step) else entry for entry in record.entries
    ]
    replay = Replay(write_replay(Record(header, entries, record.result)).decode(), "twin", GAMES)
    try:
        turns = [m.turn for m in replay.play() if isinstance(m, Asked) and m.seat == seat]
    except BadReplay:
        return None
    messages = [replay.table.start(seat), *turns, replay.table.end(seat)]
    return [encoded(codec, m) for m in messages for codec in (json_lines, protobuf)]


def ever_seen(record, seat):
    """The cards that the rules let a seat see, worked out from the table and not its messages."""
    replay = Replay(write_replay(record).decode(), "match", GAMES)
    game = replay.table.game
    open_seats = range(game.players) if game.name == "gridsy" else [seat]
    seen = set()
    for _ in chain([None], replay.play()):
        seen.update(game.centre(), *(game.hands[each] for each in open_seats))
    return seen | {step.action.card for step in record.steps if isinstance(step.action, Play)}


def count_twins(setting, seed):
    """Exchange unseen cards in a played deal, and check each deal that the steps still fit."""
    match = dealt(setting, seed)
    for _ in rounds(match, seed):
        pass
    record, seat, chance = match.record(), seed % setting.players, random.Random(seed)
    deck, sent = record.header.deck, retold(record, record.header.deck, seat)
    unseen = sorted(set(DECK) - ever_seen(record, seat))
    held = [card for hand in match.table.game.hands for card in hand if card in unseen]
    gifts = [step.action.card for step in record.steps if isinstance(step.action, Give)]
    gifts = [card for card in gifts if card in unseen]
    twins = Counter()
    for pool in (gifts, gifts, held, unseen) if len(unseen) > 1 else ():
        one = chance.choice(pool or unseen)
        others = [card for card in unseen if card != one]
        other = chance.choice([card for card in others if card.is_tic(one)] or others)
        swapped = {one: other, other: one}
        if twin := retold(exchanged(record, swapped), [swapped.get(c, c) for c in deck], seat):
            assert twin == sent
            twins["gift" if one in gifts else "other"] += 1
    return twins


@every_game
def test_deals_that_differ_in_unseen_cards_give_a_seat_the_same_bytes(name):
    twins = Counter()

    @settings(max_examples=20)
    @given(settings_of(name, CLOCKS), seeds)
    def check(setting, seed):
        twins.update(count_twins(setting, seed))

    check()
    assert twins.total() >= 10


@pytest.mark.parametrize(
    ("name", "options"),
    [("tic-a-long", {"gift_on": "yellow"}), ("go-ticking", {"deck_size": 45})],
)
def test_a_third_seat_gets_the_same_bytes_whichever_card_was_given(name, options):
    setting = GAMES.conditions(name, 4, options)
    assert sum(count_twins(setting, seed)["gift"] for seed in range(10)) >= 3


def exchanged(record, swapped):
    """The record with two cards trading names in the gifts, which third seats do not see."""
    entries = [
        replace(e, action=Give(swapped.get(e.action.card, e.action.card), e.action.to))
        if isinstance(e, Step) and isinstance(e.action, Give)
        else e
        for e in record.entries
    ]
    return replace(record, entries=entries)


def test_a_declined_pair_cannot_be_told_from_a_draw_with_no_tic():
    setting = GAMES.conditions("go-ticking")
    sent = []
    for drawn, answers in ((211, [Ask(1, "5"), WAIT]), (444, [Ask(1, "5")])):
        deck = (*DECK[:16], drawn, *(card for card in DECK[16:] if card != drawn))
        match = Match(Header(setting, ("a", "b"), tuple(map(Card, deck))), Seed(b""))
        for action in answers:
            assert list(match.next_turns()) == [0]
            match.answer(0, action)
        sent.append(json_lines.encode_response(match.next_turns()[1]))
    assert sent[0] == sent[1]
