"""Which bots are found alike, and where."""

import re
import signal

import pytest
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Name, String

from referee.bots.archive import Member
from referee.contest.classroom import similarity
from referee.contest.classroom.similarity import (
    LARGEST_RING,
    GivenCode,
    LineRange,
    SourceComparison,
    own_sources,
    starters_and_kits,
    take_fingerprints,
)
from tests.support import ROOT

# Two unrelated pieces of real code in each language.
SAMPLES = {
    ".py": ("referee/games/tic/grid_solver.py", "referee/games/tic/tic_a_long.py"),
    ".js": ("clients/javascript/kit/cards.js", "clients/javascript/kit/connection.js"),
    ".go": ("clients/go/kit/cards.go", "clients/go/kit/run.go"),
    ".java": (
        "clients/java/kit/src/main/java/referee/kit/Cards.java",
        "clients/java/kit/src/main/java/referee/kit/Connection.java",
    ),
    ".rs": ("clients/rust/kit/src/cards.rs", "clients/rust/kit/src/json.rs"),
    ".cpp": ("clients/cpp/kit/cards.hpp", "clients/cpp/kit/referee.cpp"),
}


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


ORIGINAL, OTHER = map(read, SAMPLES[".py"])


def disguised(text, suffix):
    """With new names and strings, other comments, and lines broken in other places."""
    marker = "#" if suffix == ".py" else "//"
    pieces = []
    for kind, spelling in get_lexer_for_filename(f"a{suffix}").get_tokens(text):
        if kind in Comment.Single:
            spelling = f"{marker} all my own work\n"
        elif (kind in Name and kind not in Name.Attribute) or kind in String.Doc:
            spelling = re.sub(r"[A-Za-z]\w+", lambda name: f"my{name[0][::-1]}", spelling)
        elif spelling == "," and kind not in String:
            spelling = f" ,  {marker} next\n\t"
        pieces.append(spelling)
    return "".join(pieces)


def compare(*bots, owners=None, given=()):
    members = [[Member.holding(name, text.encode()) for name, text in bot.items()] for bot in bots]
    return SourceComparison(
        [take_fingerprints(own_sources(each).files, GivenCode(*given)) for each in members],
        owners or range(len(bots)),
    )


def shares(*bots, **keys):
    return {(a, b): share for a, b, share in compare(*bots, **keys).pairs()}


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_disguised_copy_comes_first(suffix):
    original, other = map(read, SAMPLES[suffix])
    texts = [other, original, disguised(original, suffix)]

    copy, *rest = compare(*({f"{n}{suffix}": text} for n, text in enumerate(texts))).pairs()

    assert (copy.a, copy.b) == (1, 2)
    assert copy.similarity > 0.9
    assert max(pair.similarity for pair in rest) < 0.1


def test_padding_hides_nothing_and_the_passage_is_found_in_it():
    comparison = compare({"bot.py": ORIGINAL}, {"kit/more.py": OTHER + ORIGINAL})

    longest = comparison.passages(0, 1)[0]

    assert comparison.pairs()[0].similarity > 0.95
    assert longest.a.last_line - longest.a.first_line > ORIGINAL.count("\n") * 0.8
    shift = OTHER.count("\n")
    assert longest.b == LineRange(
        "kit/more.py", longest.a.first_line + shift, longest.a.last_line + shift
    )


@pytest.mark.parametrize(
    "language", ["python", "javascript", "go", "java", "rust", "cpp", "open_game"]
)
def test_untouched_starters_share_nothing(language):
    given = starters_and_kits()
    bot = {path: text for path, text in given.items() if path.startswith(f"{language}/")}

    assert shares(bot, bot) == {(0, 1): 1}
    assert shares(bot, bot, given=[given]) == {(0, 1): 0}


def test_two_who_delete_the_same_lines_of_a_handout_share_nothing_but_a_copy_is_still_found():
    kept = "".join(
        line for n, line in enumerate(ORIGINAL.splitlines(True)) if n % 4 or '"""' in line
    )
    edited = [{"bot.py": text} for text in (kept, kept + OTHER, disguised(OTHER, ".py") + kept)]

    found = shares(*edited, given=[{"handout.py": ORIGINAL}])

    assert found[0, 1] < 0.05 and found[1, 2] > 0.9


@pytest.mark.parametrize(
    "path", ["vendor/a/b.py", "x/node_modules/b.py", "table_pb2.py", "kit/referee.cpp", "notes.txt"]
)
def test_libraries_and_any_release_of_a_kit_are_left_out(path):
    assert shares({path: ORIGINAL}, {path: ORIGINAL}) == {(0, 1): 0}


def test_what_most_writers_of_a_language_have_is_ignored_but_a_small_ring_is_not():
    bot, in_go = {"bot.py": ORIGINAL}, {"main.go": read(SAMPLES[".go"][0])}

    assert set(shares(*[bot] * LARGEST_RING).values()) == {1}
    assert shares(*[bot] * (LARGEST_RING + 1), *[in_go] * 9)[0, 1] == 0
    assert shares(*[bot] * 6, *[{"bot.py": OTHER}] * 6)[0, 1] > 0.9


def test_one_owner_is_not_compared_with_themselves_and_counts_once():
    found = shares(*[{"bot.py": ORIGINAL}] * 8, owners=[*"aaaaaaa", "b"])

    assert found == {(a, 7): 1 for a in range(7)}


def test_no_bots_and_bots_with_no_source_are_no_error():
    assert shares() == {}
    assert shares({}, {"bot.py": "pass"}, {"a.rs": "\0\ufffd" * 99}) == dict.fromkeys(
        [(0, 1), (0, 2), (1, 2)], 0
    )


def test_files_past_a_limit_are_named(monkeypatch):
    monkeypatch.setattr(similarity, "MOST_FILE_BYTES", 500)
    monkeypatch.setattr(similarity, "MOST_TOKENS", 50)
    members = [Member.holding("big.py", b"x = 1\n" * 100), Member.holding("small.py", b"x = 1")]

    read = own_sources(members)

    assert (read.unread, len(read.files["big.py"])) == (["big.py"], 500)
    assert take_fingerprints(read.files).unread == ["big.py"]


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no CPU timer")
def test_text_that_stalls_a_lexer_is_given_up(monkeypatch):
    monkeypatch.setattr(similarity, "MOST_SECONDS", 0.3)

    taken = take_fingerprints({"bot.py": ORIGINAL[:1500], "Slow.java": "a " * 90_000})

    assert taken.unread == ["Slow.java"]
    assert len(taken.found)
