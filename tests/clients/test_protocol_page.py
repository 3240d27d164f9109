"""The bots and messages in docs/protocol.md, as a reader would copy them."""

import json
import re
import shutil

import pytest
from google.protobuf.json_format import ParseDict

from referee.games.registry import GAMES as BUILT_IN
from referee.games.tic.actions import TIC_MESSAGES
from referee.games.tic.cards import Card
from referee.match.live import Match
from referee.match.record import Header
from referee.match.wire.json_lines import decode_request, encode_response
from referee.seeds import Seed
from referee.v1 import table_pb2
from tests.clients.toolchains import GAMES, faultless_matches
from tests.manual import Page, run_as_shown
from tests.support import ROOT

PAGE = Page("protocol.md")


@pytest.mark.parametrize("game", GAMES)
def test_the_dozen_line_bot_plays(game, tmp_path):
    source = PAGE.blocks("python")[0]
    (tmp_path / "first.py").write_text(source)

    run_as_shown(f"referee series first.py greedy --game {game} --deals 1", tmp_path)

    assert len(source.splitlines()) <= 12
    assert [match["game"] for match in faultless_matches(tmp_path)] == [game, game]


def test_the_pages_commands_play_and_so_does_a_client_generated_from_the_proto_alone(tmp_path):
    shutil.copytree(ROOT / "protos", tmp_path / "protos")

    PAGE.follow(tmp_path)

    assert len(faultless_matches(tmp_path, "--bot", "generated")) >= 3


def test_the_page_names_every_field_but_the_options_that_the_games_pages_have():
    messages = table_pb2.DESCRIPTOR.message_types_by_name.values()
    names = {field.name for message in messages for field in message.fields} - {"token"}
    text = PAGE.text + "".join(Page(f"games/{game}.md").text for game in GAMES)

    assert {name for name in names if not re.search(f'[`"]{name}[`"]', text)} == set()


def test_the_sample_match_is_what_the_referee_says():
    said = re.findall(r"^(?:bot|referee) +(.*(?:\n +.*)*)", PAGE.blocks("text")[0], re.MULTILINE)
    _, start, turn, answer, end = said
    setting = BUILT_IN.conditions("times-a-ticking", options={"deck_size": 9}, clock="lockstep")
    deck = tuple(map(Card, [354, 111, 513, 234, 352, 225, 433, 541, 145]))
    match = Match(Header(setting, ("a", "b"), deck, seeds=(90210, 0)), Seed(b""))

    sent = [match.table.start(0), match.next_turns()[0]]
    match.answer(0, decode_request(answer.encode(), TIC_MESSAGES).action)
    assert match.next_turns() == {}
    sent.append(match.table.end(0))

    assert [json.loads(encode_response(each)) for each in sent] == [
        json.loads(text) for text in (start, turn, end)
    ]


def test_the_sample_actions_are_those_of_the_proto():
    actions = re.findall(r"^\| `(\{.*\})` \|", PAGE.text, re.MULTILINE)

    shown = [ParseDict(json.loads(text), table_pb2.Action()).WhichOneof("kind") for text in actions]

    # JSON lines need no second key for a move that is not text.
    assert [*shown, "move_json"] == [field.name for field in table_pb2.Action.DESCRIPTOR.fields]
