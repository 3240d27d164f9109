"""How much of what a bot prints is stored."""

from hypothesis import given, settings
from hypothesis import strategies as st

from referee import kit
from referee.arena.pipes import LOG_LIMIT, BotLog
from referee.files import cache_folder
from referee.text import summary_of

PIECES = st.sampled_from([b"\xff", b"a", "é".encode(), "🂡".encode(), b"\xf0\x9f"])


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(PIECES, st.sampled_from([1, 999, 40_000, 70_001])), max_size=4))
def test_what_is_stored_is_the_end_of_the_text_and_within_the_limit(prints):
    log, printed = BotLog(), ""
    for turn, (piece, times) in enumerate(prints):
        log.add(piece * times, turn)
        printed += (piece * times).decode(errors="replace")
    stored = "".join(chunk.text for chunk in log.take())
    assert min(len(printed.encode()), LOG_LIMIT - 100) <= len(stored.encode()) <= LOG_LIMIT
    assert printed.endswith(stored.lstrip("\ufffd"))
    assert log.take() == ()


def test_a_row_counts_against_the_limit_however_short_its_text():
    log = BotLog()
    for turn in range(10_000):
        log.add(b".", turn)
    assert [chunk.turn for chunk in log.take()] == list(range(10_000 - 1986, 10_000))


def test_a_quoted_log_is_no_part_of_the_summary_and_names_no_folder_of_the_machine():
    library = cache_folder() / "python" / "0a1b" / "numpy.py"
    log = BotLog()
    log.add(f'File "{kit.__file__}"\nFile "{library}"\n'.encode())
    fault = "it ended." + log.quote()
    assert summary_of(fault) == "it ended."
    assert fault.endswith('File "referee/kit/__init__.py"\n  File "python/0a1b/numpy.py"')
