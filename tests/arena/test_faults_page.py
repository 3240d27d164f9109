"""The manual's table of faults, against the faults that real bots get."""

import re

import pytest

from referee.arena import bot_process, session
from referee.arena.arena import Arena
from referee.arena.job import LaunchOptions
from tests.arena.hosting import PATIENT_MS, against_guest, bot, only_fault, program
from tests.manual import Page

PAGE = Page("debugging.md", "| it says |")


def on_turn(code, **more):
    return {"script": f"def on_turn(turn): {code}", **more}


def sends(message):
    return on_turn(f"link.send_bytes({message} + b'\\n')")


def plays(card):
    return on_turn(f"link.send(id=1, action=dict(play=dict(card={card}, on=111)))")


# For each phrase in the page's table, a bot that makes the mistake which the page describes.
MISTAKES = {
    "before it said hello": {"script": "exit(1)"},
    "no hello in": {"script": "hang()", "start_ms": 200},
    "wrong token": {"script": "os.environ['REFEREE_TOKEN'] = 'guess'", "transport": "grpc"},
    "no answer in": on_turn("hang()", move_ms=200),
    "has no newline": on_turn("link.send_bytes(b'{}')", move_ms=200),
    "An answer is in its log": on_turn("log(json.dumps(dict(id=1, action={})))", move_ms=200),
    "it ended": on_turn("exit()"),
    "it closed its": on_turn("os.close(1); hang()"),
    "twice": on_turn("answer(turn); answer(turn)"),
    "a stale id": on_turn("answer({**turn, 'id': turn['id'] % 3 or 1})"),
    "no turn was open": sends(b'{"id":1,"action":{"wait":{}}}\n{"id":9,"action":{"wait":{}}}'),
    "is not JSON": on_turn("print(turn, flush=True)"),
    "not UTF-8": sends(b'{"id": 1, "action": "\xff"}'),
    "nested too deeply": sends(b'{"id": 1, "action": ' + b"[" * 30_000),
    "whole number": plays(35.4),
    "32 bits": plays(2**40),
    "actions in one": on_turn("link.send(id=1, action=dict(wait={}, draw={}))"),
    "over the limit of 64 KiB": sends("b'{' * 70_000"),
    "messages unread": {
        "script": "def hello(say=hello): say(); hang()",
        "params": {"padding": "x" * 900_000},
    },
    "flooded its connection": {
        "script": """
        import contextlib, socket
        with socket.socket(socket.AF_UNIX) as raw, contextlib.suppress(OSError):
            raw.connect(os.environ["REFEREE_ADDRESS"].removeprefix("unix:"))
            ping = bytes.fromhex("000008 06 00 00000000") + bytes(8)
            raw.sendall(b"PRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n" + 80_000 * ping)
        exit()
        """
    },
}


def test_a_faults_first_line_says_what_happened_and_the_end_of_the_log_follows():
    code = (
        "from referee.kit import run\nrun(lambda t: t.legal[0] if t.id == 1 else exit('no idea'))"
    )
    assert only_fault(program(code)).detail.splitlines() == [
        "it ended (exit status 1) during turn 2. The command was `python bot.py`.",
        "Its log ended:",
        "  no idea",
    ]


def test_every_phrase_in_the_table_has_its_mistake():
    phrases = re.findall(r"`(.*?)`", "".join(re.findall(r"^\|.*?\|", PAGE.text, re.MULTILINE)))
    assert phrases == list(MISTAKES)


@pytest.mark.parametrize("phrase", MISTAKES)
def test_a_mistake_gets_the_phrase_that_a_reader_would_look_up(phrase, monkeypatch):
    if phrase == "it closed its":
        monkeypatch.setattr(bot_process, "EXIT_SECONDS", 0)
    monkeypatch.setattr(session, "BACKLOG_LIMIT", 100_000)
    mistake = dict(MISTAKES[phrase])
    start_ms, move_ms = (mistake.pop(limit, PATIENT_MS) for limit in ("start_ms", "move_ms"))
    with Arena(LaunchOptions(start_ms)) as arena:
        (fault,) = against_guest(arena, bot(**mistake), move_ms=move_ms).faults
    assert phrase in fault.detail.splitlines()[0]
