"""Games that are not built in, made from a few lines each, and matches of them."""

import tempfile
import textwrap
from pathlib import Path

import msgspec

from referee.bots.game_files import game_manifest, snapshot_game
from referee.rules.spec import GameSource
from tests.arena.hosting import entrant_of, job
from tests.match.open_games import NIM_FILE, Nim

NIM_PROGRAM = """
import json, os, sys, time

def on_moves(moves): pass

def say(answer):
    print(json.dumps(answer), flush=True)

def main():
    for line in sys.stdin:
        message = json.loads(line)
        if "start" in message:
            stones, seat = 4, 0
        else:
            on_moves(message["moves"])
            stones, seat = stones - 1, 1 - seat
        turn = {"seat": seat, "state": os.getpid(), "legal": ["1"]}
        say({"turns": [turn]} if stones else {"end": {"scores": [0, 1]}})
"""


def game_of(files, declaration=None):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(textwrap.dedent(text))
        digest = snapshot_game(Path(folder))
    manifest = game_manifest(digest)
    source = GameSource(manifest.kind, digest)
    return msgspec.structs.replace(manifest.declaration or declaration, source=source)


def python_nim(changes="", **files):
    """`changes` is the body of a subclass of Nim."""
    body = textwrap.indent(textwrap.dedent(changes) + "\npass\n", "    ")
    code = f"import os, sys, time\n{NIM_FILE.read_text()}\nclass Changed(Nim):\n{body}"
    files = {"game.toml": 'python = "nim.py"', "nim.py": code, **files}
    return game_of(files, Nim.declaration())


def program_nim(changes="", more=""):
    """`changes` replaces hooks of `NIM_PROGRAM`."""
    manifest = f'name = "nim"\nrun = "{{python}} -S nim.py"\n{more}'
    code = f"{NIM_PROGRAM}\n{textwrap.dedent(changes)}\nmain()\n"
    return game_of({"game.toml": manifest, "nim.py": code})


def nim_job(game, *seats, stones=4, **fields):
    return job(*seats, game=game, options={"stones": stones} if game.options else {}, **fields)


HIGHEST = """
for bot; do echo "question" | "$bot"; done
echo "seed=$SEED"
"""
BOT = {
    "bot.toml": 'run = "sh bot.sh"\n[env]\nWORD = "it\'s $x"',
    "bot.sh": 'read line; echo "$WORD" >&2; echo "${REFEREE_PARAM_bid:-$(cat bid)}"',
    "bid": "5",
}


def outside(script=HIGHEST, more=""):
    manifest = f'name = "bids"\nseats = [2, 3]\nmatch = "sh referee.sh {{bots}}"\n{more}'
    return game_of({"game.toml": manifest, "referee.sh": script})


def bidder(bid=None, **fields):
    params = {} if bid is None else {"bid": str(bid)}
    return entrant_of(BOT, params=params, speaks_protocol=False, **fields)
