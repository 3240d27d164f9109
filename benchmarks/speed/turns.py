"""Turns a second with one job, against the bare transports and against another arena."""

import itertools
import random
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.speed.bench import Bench, on_one_core
from benchmarks.speed.echo import Echo
from benchmarks.speed.kaggle import VERSION, kaggle
from benchmarks.speed.rows import Row
from referee.games.registry import GAMES
from referee.match.live import Match, deal_header
from referee.match.messages import Answer, TurnMessage
from referee.match.wire import json_lines, protobuf
from referee.seeds import Seed

_UNIT = "turns/s"
_GRPC, _JSON = "two kit bots, `--jobs 1`, gRPC", "two kit bots, `--jobs 1`, JSON lines"
_TRIAL_SECONDS = 0.4

Measure = Callable[[], float]


def over_grpc(bench: Bench) -> Iterator[Row]:
    turns, answer = _messages_of_a_match()
    sent = (
        [protobuf.encode_response(turn, GAMES) for turn in turns],
        protobuf.encode_request(answer),
    )
    addresses = {"unix socket": f"unix:{bench.folder}/echo", "TCP": "127.0.0.1:0"}
    set_ups = {
        f"{style}, {socket}, {answerers} answering": Echo(
            *sent, bench.seconds, answerers, style, addresses[socket]
        )
        for style, socket, answerers in itertools.product(("threads", "asyncio"), addresses, (1, 2))
    }
    name, echo = _fastest(set_ups)
    ours, bare = bench.medians(_grpc_rate(bench), echo)
    yield Row(_GRPC, ours, _UNIT, baseline=(f"grpcio echo ({name})", bare))


def over_json_lines(bench: Bench) -> Iterator[Row]:
    turns, answer = _messages_of_a_match()
    sent = [json_lines.encode_response(turn) for turn in turns], json_lines.encode_request(answer)
    name, echo = _fastest({f"{n} answering": Echo(*sent, bench.seconds, n, "pipe") for n in (1, 2)})
    ours, bare = bench.medians(_json_rate(bench), echo)
    yield Row(_JSON, ours, _UNIT, (f"pipe echo ({name})", bare))


def grpc_against_json_lines(bench: Bench) -> Iterator[Row]:
    costs = (partial(bench.turn_cost, bot, "--jobs", 1) for bot in (bench.grpc_bot, bench.json_bot))
    grpc, json = bench.medians(*costs, rounds=3 * bench.rounds)
    yield Row("CPU time of a match between kit bots, gRPC", grpc, "µs/turn", ("JSON lines", json))


def against_kaggle(bench: Bench) -> Iterator[Row]:
    with kaggle(bench.folder / "kaggle", bench.seconds) as (over_http, in_process):
        grpc, json, remote, local = bench.medians(
            _grpc_rate(bench), _json_rate(bench), over_http, in_process
        )
    name = f"kaggle-environments {VERSION}"
    yield Row(_GRPC, grpc, _UNIT, (f"{name}, over HTTP", remote))
    yield Row(_JSON, json, _UNIT, (f"{name}, over HTTP", remote))
    yield Row(_JSON, json, _UNIT, (f"{name}, agents in its own process", local))


def _grpc_rate(bench: Bench) -> Measure:
    return partial(bench.turn_rate, bench.grpc_bot, "--jobs", 1)


def _json_rate(bench: Bench) -> Measure:
    return partial(bench.turn_rate, bench.json_bot, "--jobs", 1)


def _fastest(set_ups: dict[str, Echo]) -> tuple[str, Measure]:
    """Each is also tried on one core, where no message has to wake another."""
    ways: dict[str, tuple[Measure, Measure]] = {}
    for name, echo in set_ups.items():
        trial = echo._replace(seconds=_TRIAL_SECONDS)
        ways[name] = trial.rate, echo.rate
        ways[f"{name}, one core"] = (
            partial(on_one_core, trial.rate),
            partial(on_one_core, echo.rate),
        )
    best = max(ways, key=lambda name: ways[name][0]())
    return best, ways[best][1]


def _messages_of_a_match() -> tuple[list[TurnMessage], Answer]:
    deal, chance, sent = Seed(b"speed"), random.Random(0), []
    match = Match(deal_header(GAMES.conditions("times-a-ticking"), deal, ["a", "b"]), deal)
    while turns := match.next_turns():
        for seat, turn in turns.items():
            sent.append(turn)
            match.answer(seat, chance.choice(turn.legal[:-1]), think_us=200)
    return sent, Answer(len(sent) // 4, sent[0].legal[0])
