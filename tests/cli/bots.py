"""Small bots for tests of whole commands. They speak JSON lines, so they start at once."""

import psutil

TEMPLATE = """\
import json, os, sys, time
print('{{"hello": {{}}}}', flush=True)
for line in sys.stdin:
    message = json.loads(line)
    start = message.get("start") or start
    if turn := message.get("turn"):
        moves = turn["legal"][:-1] if "wait" in turn["legal"][-1] else turn["legal"]
        action = (moves or turn["legal"])[{choice}]
        {then}
        print(json.dumps({{"id": turn["id"], "action": action}}), flush=True)
"""


def write_bot(folder, name, choice="0", then="pass", manifest=""):
    """A folder with a bot that plays the move at index `choice`, after doing `then`."""
    bot = folder / name
    bot.mkdir(parents=True, exist_ok=True)
    (bot / "bot.py").write_text(TEMPLATE.format(choice=choice, then=then))
    (bot / "bot.toml").write_text(f'run = "{{python}} -S bot.py"\n{manifest}', encoding="utf-8")
    return bot


def write_field(folder, names="abc"):
    """Bots that play differently from each other, and the flags that enter them."""
    for index, name in enumerate(names):
        write_bot(folder, name, f"{index} % len(moves or [0])")
    return [word for name in names for word in ("--bot", f"./{name}")]


def without_ids(matches):
    return [{**match, "id": None, "tournament": None} for match in matches]


def table_of(result):
    return [{**row, "submitted_at": None} for row in result["standings"]]


def alive(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE and process.is_running()
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_alive(process)]
