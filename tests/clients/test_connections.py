"""Each kit against a scripted table that sets every field, and adds kinds and keys of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from referee.arena.arena import Arena
from referee.bots.manifest import parse_manifest
from referee.bots.starters import find_kit
from referee.v1 import table_pb2
from tests.arena.hosting import LAUNCHING, against_guest, descendants, entrant_at
from tests.clients import open_match
from tests.clients.toolchains import PROBES, dead_proxy, words
from tests.support import ROOT, eventually

pytestmark = pytest.mark.slow

ACTIONS = [
    {"play": {"card": 354, "on": 352}},
    {"challenge": {"card": 352}},
    {"swap": {"give": 354, "take": 111}},
    {"call": {"grid": [354, 352]}},
    {"draw": {}},
    {"give": {"card": 354, "to": 2}},
    {"ask": {"seat": 2, "wanted": "red"}},
    {"wait": {}},
]
START = {
    "game": "gridsy",
    "seat": 1,
    "players": 3,
    "seed": 2**31 - 1,
    "move_ms": 900,
    "clock": "race",
    "tick_ms": 5,
    "params": {"depth": "deep"},
    "options": {
        "deck_size": 99,
        "catch": "players",
        "size": 4,
        "hand_size": 12,
        "gift_on": "yellow",
        "skip_on": "circle",
        "ending": "deck-out",
    },
}
VIEW = {
    "hand": [354, 555],
    "centre": [352, 111],
    "hand_sizes": [7, 2, 9],
    "stock": 31,
    "frozen": [0, 5, 0],
    "pairs": [3, 0, 1],
    "open_hands": [{"cards": []}, {"cards": [354, 555]}],
}
EVENTS = [{"tick": 11, "seat": 2, "action": ACTIONS[0], "outcome": "too_slow"}]
TIMES = {"tick": 12, "last_think_us": 250, "bank_ms": 70, **open_match.CLOCKS}
TURN = {**TIMES, "view": VIEW, "events": EVENTS, "legal": ACTIONS}
END = {"ranks": [1, 1, 3], "scores": [0, 0, 6], "reason": "deck_out", "events": EVENTS}
IDS = range(1, len(ACTIONS) + 2)
MATCH = [{"start": START}, *({"turn": {"id": id, **TURN}} for id in IDS), {"end": END}]
ANSWERS = [{"id": id, "action": [*ACTIONS, open_match.RESIGN][id - 1]} for id in IDS]

STEPS = "11 2 354 too_slow"
MATCH_LOG = (
    "start gridsy 1 3 2147483647 900 race 5 deep 99 players 4 12 yellow circle deck-out "
    + "".join(
        f"70 9000 970 80 100 0 20 turn gridsy {id} 12 250 {STEPS} "
        "354 555 352 111 7 2 9 31 0 5 0 3 0 1 354 555 "
        for id in IDS
    )
    + f"end 1 1 3 0 0 6 deck_out {STEPS} "
)
LOG = words("setup " + 2 * MATCH_LOG)
# Field 99, holding an empty message: a kind or a key that no kit knows.
UNKNOWN_FIELD = b"\x9a\x06\x00"


def check_answers(answers):
    assert [open_match.readable(answer) for answer in answers] == [
        *open_match.answers(first_match=True),
        *ANSWERS,
        *open_match.answers(first_match=False),
        *ANSWERS,
    ]


def build_echo_bot(starter, folder):
    """The command that runs a bot which prints all that it hears, and tries every action."""
    shutil.copytree(starter, folder, dirs_exist_ok=True)
    source = folder / find_kit(starter.name).starter
    shutil.copy(PROBES / f"echo{source.suffix}", source)
    manifest = parse_manifest((folder / "bot.toml").read_bytes(), starter.name)
    for command in filter(None, (manifest.prebuild, manifest.build)):
        subprocess.run(command, cwd=folder, env=os.environ | manifest.env, check=True)
    return manifest.run


def play_over_grpc(command, folder, address, token):
    """The bot's exit status and log, and the requests that a table which wants "right" heard."""
    heard = []
    log = folder / "log.txt"

    def play(requests, context):
        if next(requests).hello.token != "right":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "no such token")
        assert "setup" in log.read_text()
        for message in 2 * [*map(open_match.for_grpc, open_match.MATCH), *MATCH]:
            yield UNKNOWN_FIELD
            yield ParseDict(message, table_pb2.PlayResponse()).SerializeToString() + UNKNOWN_FIELD
            if "turn" in message:
                heard.append(next(requests))
        # What the bot printed arrives while it is still running.
        eventually(lambda: words(log.read_text()).count("end") == 2)

    handler = grpc.stream_stream_rpc_method_handler(play, table_pb2.PlayRequest.FromString)
    service = grpc.method_handlers_generic_handler("referee.v1.TableService", {"Play": handler})
    server = grpc.server(ThreadPoolExecutor(1), [service], options=[("grpc.so_reuseport", 0)])
    port = server.add_insecure_port(address)
    server.start()
    try:
        with dead_proxy() as env, log.open("w") as output:
            env |= {"REFEREE_ADDRESS": address.replace(":0", f":{port}"), "REFEREE_TOKEN": token}
            done = subprocess.run(
                command, cwd=folder, env=env, stdout=output, stderr=subprocess.PIPE, timeout=300
            )
    finally:
        server.stop(None).wait()
    return done, words(log.read_text()), heard


@pytest.mark.parametrize("language", ["javascript", "go", "java"])
def test_a_grpc_kit_carries_every_field_at_both_kinds_of_address(language, starter, tmp_path):
    command = build_echo_bot(starter(language), tmp_path)

    with tempfile.TemporaryDirectory(prefix="a b") as short:
        for address in (f"unix:{short}/table", "127.0.0.1:0"):
            done, log, heard = play_over_grpc(command, tmp_path, address, "right")
            assert done.returncode == 0, done.stderr
            assert b"WARNING" not in done.stderr
            assert log == LOG
            check_answers(map(MessageToDict, heard))

    refused, _, _ = play_over_grpc(command, tmp_path, "127.0.0.1:0", "wrong")
    assert refused.returncode == 1
    assert b"no such token" in refused.stderr

    by_hand = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300)
    assert by_hand.returncode == 1
    assert b"referee bot check" in by_hand.stderr


def play_over_json(command, folder, script):
    """The bot's log, and its answers."""
    lines = [
        json.dumps(line, ensure_ascii=False) + "\n"
        for message in script
        for line in ({"news": {}}, {kind: {**body, "news": 1} for kind, body in message.items()})
    ]
    done = subprocess.run(
        command, cwd=folder, input="".join(lines).encode(), capture_output=True, check=True
    )
    hello, *answers = map(json.loads, done.stdout.splitlines())
    assert hello == {"hello": {}}
    return done.stderr.decode(), answers


@pytest.mark.parametrize("language", ["rust", "cpp"])
def test_a_json_kit_carries_every_field(language, starter, tmp_path):
    command = build_echo_bot(starter(language), tmp_path)

    log, answers = play_over_json(command, tmp_path, 2 * [*open_match.MATCH, *MATCH])

    assert words(log) == LOG
    check_answers(answers)
    for only, other_kind, legal in [
        ("tic", open_match.MATCH, open_match.LEGAL),
        ("open", MATCH, ACTIONS),
    ]:
        log, answers = play_over_json([*command, only], tmp_path, other_kind)
        assert "takes the first legal action" in log
        assert [answer["action"] for answer in answers] == [legal[0]] * (len(other_kind) - 2)


# Edits to each kit: keepalive pings, gzip and, where the library has one, a graceful shutdown.
UNUSUAL_CLIENTS = {
    "javascript": {
        '"grpc.enable_retries": 0,': '"grpc.keepalive_time_ms": 50, '
        '"grpc.default_compression_algorithm": 2,',
    },
    # Apart, since Node fails its own pings once a session is closing, and then hangs up.
    "javascript closing": {"if (start) {": "if (start) { client.close();"},
    "go": {
        '"google.golang.org/grpc"\n': '"google.golang.org/grpc"\n'
        '"google.golang.org/grpc/keepalive"\n',
        "grpc.WithContextDialer(": "grpc.WithCompressor(grpc.NewGZIPCompressor()),\n"
        "grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 1}), grpc.WithContextDialer(",
    },
    "java": {
        "package referee.kit;": "import referee.kit.*;",
        ".disableRetry()": ".keepAliveTime(1, java.util.concurrent.TimeUnit.SECONDS)",
        "play(player, TableServiceGrpc.newBlockingV2Stub(channel).play());": "play(player, "
        'channel, TableServiceGrpc.newBlockingV2Stub(channel).withCompression("gzip").play());',
        "play(Player player, ": "play(Player player, ManagedChannel channel, ",
        "match = message.getStart();": "match = message.getStart(); channel.shutdown();",
    },
}


def unusual_client(starter, edits, folder):
    shutil.copytree(starter, folder, dirs_exist_ok=True)
    path = folder / ("kit/run.go" if starter.name == "go" else "kit/connection.js")
    if starter.name == "java":  # its kit is compiled already, so the bot gets a copy of the class
        path, main = folder / "src/Connection.java", folder / "src/Bot.java"
        shutil.copy(ROOT / "clients/java/kit/src/main/java/referee/kit/Connection.java", path)
        main.write_text(main.read_text().replace("import referee.kit.Connection;", ""))
    text = path.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)
    return entrant_at(folder)


@pytest.mark.parametrize("client", UNUSUAL_CLIENTS)
def test_a_client_may_ping_compress_and_shut_down_gracefully(client, starter, tmp_path):
    entrant = unusual_client(starter(client.split()[0]), UNUSUAL_CLIENTS[client], tmp_path)
    with Arena(LAUNCHING) as arena:
        assert not against_guest(arena, entrant).faults
        processes = descendants()
        arena.park()
        time.sleep(0.3)
        assert not against_guest(arena, entrant).faults
        assert descendants() == processes
