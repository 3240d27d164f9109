"""Real bots, made from a few lines each, and matches for them to play."""

import itertools
import tempfile
import textwrap
from pathlib import Path

import psutil
import pytest

from referee.arena.arena import Arena
from referee.arena.job import Entrant, LaunchOptions, MatchJob
from referee.arena.session import TimedAction
from referee.arena.think_time import describe_clock
from referee.bots.snapshot import take_snapshot
from referee.games.registry import GAMES
from referee.match.live import Match, deal_header
from referee.seeds import Seed
from tests.support import require

PATIENT_MS = 120_000
LAUNCHING = LaunchOptions(start_ms=PATIENT_MS)
GUEST = Entrant(0, "guest", 1, digest="")

both_transports = pytest.mark.parametrize("transport", ["json", "grpc"])
# Starting a gRPC bot takes a fifth of a second, which adds up.
grpc_in_the_slow_tests = pytest.mark.parametrize(
    "transport", ["json", pytest.param("grpc", marks=pytest.mark.slow)]
)

_PRELUDE = Path(__file__).with_name("scripted_bot.py").read_text()
_ids = itertools.count(1)


class FirstLegal:
    """A guest, which saves starting a process for a seat that the test is not about."""

    def __init__(self):
        self.heard = []

    def start(self, start):
        self.heard.append(start)

    def ask(self, turn):
        self.heard.append(turn)

    def answer(self):
        return TimedAction(self.heard[-1].legal[0])

    def end(self, end):
        self.heard.append(end)


def entrant_at(path, **fields):
    number = next(_ids)
    return Entrant(number, f"bot{number}", 1, take_snapshot(path).digest, **fields)


def entrant_of(files, **fields):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(textwrap.dedent(text))
            Path(folder, name).chmod(0o755 if text.startswith("#!") else 0o644)
        return entrant_at(Path(folder), **fields)


def program(code, **fields):
    return entrant_of({"bot.toml": 'run = "{python} bot.py"', "bot.py": code}, **fields)


def source(script="", transport="json"):
    """`script` replaces hooks of scripted_bot.py."""
    return f"{_PRELUDE}\n{textwrap.dedent(script)}\nmain({transport!r})\n"


def bot(script="", transport="json", **fields):
    return program(source(script, transport), **fields)


def job(*seats, game="times-a-ticking", options=None, move_ms=PATIENT_MS, number=0, **fields):
    """Unless told otherwise, a lockstep match of about ten turns a seat."""
    if options is None and game == "times-a-ticking":
        options = {"deck_size": 5 + 20 * len(seats)}
    clock = fields.pop("clock", "lockstep")
    setting = GAMES.conditions(game, len(seats), options, clock, move_ms=move_ms)
    return MatchJob(0, number, setting, Seed(b"deal %d" % number), seats, **fields)


def play(*seats, **conditions):
    with Arena(LAUNCHING) as arena:
        return arena.play(job(*seats, **conditions), guests={GUEST.id: FirstLegal()})


def against_guest(arena, entrant, **conditions):
    return arena.play(job(entrant, GUEST, **conditions), {GUEST.id: FirstLegal()})


def only_fault(entrant, **conditions):
    """Of a match against a guest, which must win it."""
    result = play(entrant, GUEST, **conditions)
    (fault,) = result.faults
    assert (fault.seat, result.result.ranks) == (0, (2, 1))
    return fault


def log_of(result, seat=0):
    return "".join(chunk.text for chunk in result.seats[seat].log)


def opening(move_ms=PATIENT_MS):
    """Seat 0's start and first turn."""
    deal = job(GUEST, GUEST, move_ms=move_ms)
    match = Match(deal_header(deal.setting, deal.deal, ["a", "b"]), deal.deal)
    return match.table.start(0), match.next_turns()[0]


def require_fair_clock():
    require(describe_clock() is None, "the kernel's count of run-queue time")


def descendants():
    return set(psutil.Process().children(recursive=True))
