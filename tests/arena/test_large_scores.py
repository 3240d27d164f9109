"""Scores that differ by 1 are never rounded into a draw, wherever they come from."""

from decimal import Decimal
from fractions import Fraction

import pytest

from referee.arena.arena import Arena
from referee.arena.outside.match import BadVerdict, read_ranks, read_scores
from referee.games.registry import GAMES
from referee.match.replay_file import BadReplay, decompress
from referee.match.tick_update import InvalidGameOutput, plain_score
from referee.match.verify import Replay
from referee.match.wire.game_program import ProgramEngine
from referee.rules.game import GameError
from tests.arena.hosting import GUEST, LAUNCHING, FirstLegal
from tests.arena.user_games import nim_job, python_nim
from tests.match.open_games import Nim

EVEN, ODD = 2**53, 2**53 + 1


@pytest.mark.parametrize("kind", [int, Fraction, Decimal])
def test_from_python(kind):
    assert [plain_score(kind(n)) for n in (EVEN - 1, EVEN, 10**18)] == [EVEN - 1, EVEN, 10**18]
    for score in (ODD, -ODD):
        with pytest.raises(InvalidGameOutput, match="would be rounded"):
            plain_score(kind(score))


@pytest.mark.parametrize("text", [f"{ODD}", f"{ODD}.0"])
def test_from_a_program(text):
    def ending(score):
        line = b'{"end": {"scores": [%d, %s]}}' % (EVEN, score.encode())
        return ProgramEngine(Nim.declaration(), lambda _: line).start(2, {}, "").end.scores

    assert ending("1e300") == [EVEN, 1e300]
    with pytest.raises(GameError, match="would be rounded"):
        ending(text)


@pytest.mark.parametrize("text", [f"{ODD}", f"{ODD}.0", f'"{ODD}"'])
def test_from_an_outside_referee(text):
    for output in (f'"ranks": [{EVEN}, {text}]', f'"ranks": [0, 0], "scores": [{EVEN}, {text}]'):
        with pytest.raises(BadVerdict, match="would be rounded"):
            read_ranks(f"{{{output}}}", 2)
    with pytest.raises(BadVerdict, match="would be rounded"):
        read_scores(f"{EVEN} {ODD}", 2, lower_wins=False)


def test_from_a_replay():

    job = nim_job(python_nim("def scores(self): return [777, 777]"), GUEST, GUEST)
    with Arena(LAUNCHING) as arena:
        text = decompress(arena.play(job, {GUEST.id: FirstLegal()}).replay)
    list(Replay(text, "a draw", GAMES).play())
    with pytest.raises(BadReplay, match="would be rounded"):
        list(Replay(text.replace("[777,777]", f"[{EVEN},{ODD}]"), "edited", GAMES).play())
