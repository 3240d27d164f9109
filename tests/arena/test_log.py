"""How much of what a bot prints is stored."""

from hypothesis import given, settings
from hypothesis import strategies as st

from referee.arena.pipes import LOG_LIMIT, BotLog

PIECES = st.sampled_from([b"\xff", b"a", "é".encode(), "🂡".encode(), b"\xf0\x9f"])


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(PIECES, st.sampled_from([1, 999, 40_000, 70_001])), max_size=4))
def test_what_is_stored_is_the_end_of_the_text_and_within_the_limit(prints):
    log, printed = BotLog(), ""
    for turn, (piece, times) in enumerate(prints):
        log.add(turn, piece * times)
        printed += (piece * times).decode(errors="replace")
    stored = "".join(chunk.text for chunk in log.take())
    assert min(len(printed.encode()), LOG_LIMIT - 100) <= len(stored.encode()) <= LOG_LIMIT
    assert printed.endswith(stored.lstrip("\ufffd"))
    assert log.take() == ()


def test_a_row_counts_against_the_limit_however_short_its_text():
    log = BotLog()
    for turn in range(10_000):
        log.add(turn, b".")
    assert [chunk.turn for chunk in log.take()] == list(range(10_000 - 1986, 10_000))
