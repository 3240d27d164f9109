import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games.registry import GAMES
from referee.games.tic.actions import DRAW, KINDS, Ask, Call, Challenge, Give, Swap
from referee.games.tic.cards import Card
from referee.match.actions import WAIT, MalformedAction, action_from_json, action_to_json
from tests.games.rigging import cards, play

EXAMPLES = {
    "play 3-star-orange on 3-star-cyan": play(354, 352),
    "challenge 1-circle-violet": Challenge(Card(111)),
    "swap 1-circle-violet for 5-star-red": Swap(*cards(111, 555)),
    "call 1-circle-violet 1-circle-cyan": Call(tuple(cards(111, 112))),
    "draw": DRAW,
    "give a hidden card to seat 2": Give(Card(0), 2),
    "ask seat 1 for red": Ask(1, "red"),
    "wait": WAIT,
}


@pytest.mark.parametrize(("words", "action"), EXAMPLES.items())
def test_an_action_reads_as_words_and_survives_json(words, action):
    assert str(action) == words
    assert action_from_json(action_to_json(action), GAMES.typed_messages.actions) == action


def test_a_missing_number_is_zero_and_a_whole_float_is_a_number():
    assert action_from_json({"give": {"card": 354.0}}, GAMES.typed_messages.actions) == Give(
        Card(354), 0
    )


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("wait", "not an action"),
        ({"wait": {}, "draw": {}}, "2 actions"),
        ({"pass": {}}, "unknown action"),
        ({"play": 354}, "must hold an object"),
        ({"play": {"card": 35.4}}, "play.card must be a whole number"),
        ({"play": {"card": True}}, "play.card must be a whole number"),
        ({"play": {"on": 2**31}}, "32 bits"),
        ({"ask": {"wanted": 3}}, "must be a string"),
        ({"call": {"grid": 111}}, "list of cards"),
    ],
)
def test_json_that_is_no_action_is_refused_with_the_reason(value, complaint):
    with pytest.raises(MalformedAction, match=complaint):
        action_from_json(value, GAMES.typed_messages.actions)


FIELDS = st.sampled_from(["card", "on", "give", "take", "grid", "to", "seat", "wanted"])
VALUES = st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=4)


@given(st.sampled_from(list(KINDS)), st.dictionaries(FIELDS, VALUES))
def test_any_json_is_an_action_of_its_kind_or_a_malformed_one(kind, fields):
    try:
        action = action_from_json({kind: fields}, GAMES.typed_messages.actions)
    except MalformedAction as error:
        assert kind in str(error)
    else:
        assert type(action) is KINDS[kind]
        assert "\x1b" not in str(action)
