"""The start of every test bot: both transports with no kit, and hooks for a script to replace.

`hosting.py` appends a script and a call of `main`.
"""

import json
import os
import queue
import subprocess  # noqa: F401 (for scripts)
import sys
import threading  # noqa: F401 (for scripts)
import time


class JsonLines:
    def send(self, **message):
        self.send_bytes(json.dumps(message).encode() + b"\n")

    def send_bytes(self, data):
        sys.stdout.flush()
        os.write(1, data)

    def __iter__(self):
        return map(json.loads, sys.stdin)


class Grpc:
    options = ()
    compression = None

    def __init__(self, address=None):
        import grpc
        from google.protobuf.json_format import MessageToDict

        from referee.v1 import table_pb2

        self.messages, self.to_dict = table_pb2, MessageToDict
        self.outbox = queue.SimpleQueue()
        self.channel = grpc.insecure_channel(
            address or os.environ["REFEREE_ADDRESS"],
            [("grpc.enable_http_proxy", 0), *self.options],
            self.compression,
        )
        play = self.channel.stream_stream("/referee.v1.TableService/Play")
        self.stream = play(iter(self.outbox.get, None))

    def send(self, **message):
        self.send_bytes(self.messages.PlayRequest(**message).SerializeToString())

    def send_bytes(self, data):
        self.outbox.put(data)

    def __iter__(self):
        for message in map(self.messages.PlayResponse.FromString, self.stream):
            yield self.to_dict(message, preserving_proto_field_name=True)


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


def hang():
    time.sleep(600)


def log(*words):
    print(*words, file=sys.stderr, flush=True)


def hello():
    link.send(hello={"token": os.environ["REFEREE_TOKEN"]})


def answer(turn):
    link.send(id=turn["id"], action=turn["legal"][0])


def on_start(start):
    pass


def on_turn(turn):
    answer(turn)


def on_end(end):
    pass


def main(transport):
    global link
    link = {"json": JsonLines, "grpc": Grpc}[transport]()
    hello()
    for message in link:
        for kind, content in message.items():
            globals()[f"on_{kind}"](content)
