"""Small bots, and the flags of a game of turns to play them in."""

from referee.bots.snapshot import take_snapshot
from referee.results.store import Store, bots
from tests.bots.making import folder_of
from tests.support import PATIENT

TURNS = ("--game=tic-a-long", *PATIENT)

_JSON_BOT = """import json, os, sys
{first}
print('{{"hello": {{}}}}', flush=True)
for line in sys.stdin:
    message = json.loads(line)
    start = message["start"] if "start" in message else start
    if turn := message.get("turn"):
        answer = {{"id": turn["id"], "action": turn["legal"][0]}}
        {each_turn}
        print(json.dumps(answer), flush={flush})
"""


def json_bot(folder, each_turn="pass", first="", flush=True, more=""):
    """It takes the first legal action, unless `each_turn` changes `answer`."""
    code = _JSON_BOT.format(each_turn=each_turn, first=first, flush=flush)
    return folder_of(folder, {"bot.toml": f'run = "{{python}} -E bot.py"\n{more}', "bot.py": code})


def submit(bot, folder):
    """Store it as a contestant's."""
    snapshot = take_snapshot(bot)
    with Store(folder / "referee.db", create=True) as store:
        bots.add_bot(store, snapshot.name, snapshot.digest, owner="contestant")
