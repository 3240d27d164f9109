"""A recorded match as training data: a line of JSON for each decision."""

from collections.abc import Collection, Iterator

import msgspec

from referee.match.actions import encode_action
from referee.match.record import Step
from referee.match.verify import Landed, Replay
from referee.match.wire.json_lines import encode_response
from referee.results.store.matches import MatchSummary

_read_message = msgspec.json.Decoder(dict[str, dict[str, msgspec.Raw]]).decode
_encode = msgspec.json.Encoder(enc_hook=int).encode  # the hook is for cards


def decision_lines(match: MatchSummary, replay: Replay, seats: Collection[int]) -> Iterator[bytes]:
    """Each has the turn as a JSON bot gets it. Forced steps and faults are not decisions."""
    about = {seat: _about_seat(match, replay, seat) for seat in seats}
    for moment in replay.play():
        if not isinstance(moment, Landed) or not moment.answers:
            continue
        if isinstance(step := moment.entry, Step) and step.seat in seats:
            turn = _read_message(encode_response(moment.answers.turn))["turn"]
            choice = {"action": encode_action(step.action), "outcome": step.outcome}
            yield _encode(about[step.seat] | {"turn": turn.pop("id")} | turn | choice) + b"\n"


def _about_seat(match: MatchSummary, replay: Replay, seat: int) -> dict[str, object]:
    start, rank = replay.table.start(seat), match.ranks[seat]
    has_fault = any(fault.seat == seat for fault in match.faults)
    result = "loss" if has_fault or rank > 1 else "win" if match.ranks.count(1) == 1 else "draw"
    return {
        "match": match.id,
        "game": start.game,
        "players": start.players,
        "options": start.options,
        "seat": seat,
        "bot": match.bots[seat],
        "version": match.versions[seat],
        "params": start.params,
        "result": result,
        "rank": rank,
        "score": match.scores[seat],
        "reason": match.reason,
    }
