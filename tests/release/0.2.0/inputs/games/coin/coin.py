"""A game as a program. It fails on a quarter of its deals, so that some are set aside."""

import json
import sys

for line in sys.stdin:
    message = json.loads(line)
    if start := message.get("start"):
        toss = int(start["seed"], 16) % 4
        answer = {"turns": [{"seat": 0, "state": {}, "legal": ["heads", "tails"]}]}
    elif toss == 3:
        sys.exit("the coin rolled away")
    else:
        won = (message["moves"][0]["move"] == "heads") == (toss > 0)
        answer = {"end": {"scores": [int(won), 0.5], "reason": "tossed"}}
    print(json.dumps(answer), flush=True)
