"""The bots and messages in docs/protocol.md, as a reader would copy them."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from google.protobuf.json_format import ParseDict

from referee.v1 import table_pb2
from tests.clients.toolchains import GAMES, dead_proxy, faultless_matches
from tests.support import ROOT, referee

PAGE = (ROOT / "docs" / "protocol.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE)


def run_as_shown(commands, folder):
    with dead_proxy() as env:
        for program, *arguments in map(shlex.split, commands.splitlines()):
            if program == "python":
                subprocess.run([sys.executable, *arguments], cwd=folder, check=True)
            else:
                referee(*arguments, cwd=folder, env=env)


@pytest.mark.parametrize("game", GAMES)
def test_the_dozen_line_bot_plays(game, tmp_path):
    source = blocks("python")[0]
    (tmp_path / "first.py").write_text(source)

    run_as_shown(blocks("sh")[0].replace("tic-a-long", f"{game} --deals 1"), tmp_path)

    assert len(source.splitlines()) <= 12
    assert [match["game"] for match in faultless_matches(tmp_path)] == [game, game]


def test_a_client_generated_from_the_proto_alone_plays(tmp_path):
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    (tmp_path / "generated").mkdir()
    (tmp_path / "generated" / "bot.py").write_text(blocks("python")[1])

    run_as_shown(blocks("sh")[1], tmp_path)

    assert len(faultless_matches(tmp_path)) >= 3


def test_the_page_names_every_field():
    messages = table_pb2.DESCRIPTOR.message_types_by_name.values()
    names = {field.name for message in messages for field in message.fields} - {"token"}

    assert {name for name in names if not re.search(f'[`"]{name}[`"]', PAGE)} == set()


def test_the_sample_messages_are_those_of_the_proto():
    kinds = {"bot": table_pb2.PlayRequest, "referee": table_pb2.PlayResponse}
    said = re.findall(r"^(bot|referee) +(.*(?:\n +.*)*)", blocks("text")[0], re.MULTILINE)
    actions = re.findall(r"^\| `(\{.*\})` \|", PAGE, re.MULTILINE)

    messages = [ParseDict(json.loads(text), kinds[speaker]()) for speaker, text in said]
    shown = [ParseDict(json.loads(text), table_pb2.Action()).WhichOneof("kind") for text in actions]

    assert len(messages) == 5
    assert shown == [field.name for field in table_pb2.Action.DESCRIPTOR.fields]
