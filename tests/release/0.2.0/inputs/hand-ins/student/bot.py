"""Plays by its seed alone, and better with a higher `skill`. Quick to start: it uses no kit."""

import json
import os
import sys
import time

print('{"hello": {}}', flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if start := message.get("start"):
        seed, skill = start["seed"], int(start["params"].get("skill", 5))
        print("seat", start["seat"], file=sys.stderr, flush=True)
        time.sleep(float(os.environ.get("PAUSE_SECONDS", 0)))  # time to interrupt a tournament
    elif turn := message.get("turn"):
        seed = seed * 48271 % 2147483647
        action = turn["legal"][0 if seed % 10 < skill else -1]
        print(json.dumps({"id": turn["id"], "action": action}), flush=True)
