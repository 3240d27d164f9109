"""Writes its own messages, with no kit, over the transport that $TRANSPORT names."""

import json
import os
import queue
import sys

LAST_TURN = 12  # after which it waits if it may, to keep the match short


def choose(turn_id, choices):
    return choices[-1] if turn_id > LAST_TURN else choices[turn_id // 3 % len(choices)]


def unlisted(start, turn):
    """The actions that `legal` never has."""
    hand, centre = turn["view"].get("hand"), turn["view"].get("centre")
    if turn["id"] == 2 and start["game"] == "gridsy":
        return {"call": {"grid": hand[:9]}}
    if turn["id"] == 2 and start["game"] == "times-a-ticking":
        return {"challenge": {"card": centre[0]}}
    if turn["id"] == 4 and start["game"] == "times-a-ticking":
        return {"play": {"card": hand[0], "on": centre[0]}}
    return None


def over_json():
    print('{"hello": {}}', flush=True)
    start = None
    for line in sys.stdin:
        message = json.loads(line)
        start = message.get("start", start)
        if turn := message.get("turn"):
            action = unlisted(start, turn) or choose(turn["id"], turn["legal"])
            answer = json.dumps({"id": turn["id"], "action": action}, separators=(",", ":"))
            print(answer, flush=True)


def over_grpc():
    import grpc
    from google.protobuf.json_format import MessageToDict

    from referee.v1.table_pb2 import PlayRequest, PlayResponse

    channel = grpc.insecure_channel(os.environ["REFEREE_ADDRESS"], [("grpc.enable_http_proxy", 0)])
    outbox = queue.SimpleQueue()
    outbox.put(PlayRequest(hello={"token": os.environ["REFEREE_TOKEN"]}).SerializeToString())
    start = None
    for data in channel.stream_stream("/referee.v1.TableService/Play")(iter(outbox.get, None)):
        message = PlayResponse.FromString(data)
        plain = MessageToDict(message)
        start = plain.get("start", start)
        if turn := plain.get("turn"):
            action = unlisted(start, turn) or choose(turn["id"], message.turn.legal)
            outbox.put(PlayRequest(id=turn["id"], action=action).SerializeToString())


{"grpc": over_grpc, "json": over_json}[os.environ["TRANSPORT"]]()
