"""`bot export`, `bot note` and `bot diff`."""

import os

import pytest

from referee.bots.snapshot import archive_path, take_snapshot
from referee.cli.authoring.versions import add_bots, changed_files, export_bot
from referee.errors import InputError
from tests.bots.making import MANIFEST, folder_of
from tests.support import referee, referee_json

FIRST = {**MANIFEST, "bot.py": "depth = 1\nplay()\n", "data/ünï.txt": "book\n", "run.sh": ""}


@pytest.fixture
def db(tmp_path):
    """With two versions of `mine`, whose folder holds the second."""
    folder = folder_of(tmp_path / "mine", FIRST)
    (folder / "run.sh").chmod(0o755)
    add_bots(tmp_path / "referee.db", [str(folder)], print, "The first")
    (folder / "bot.py").write_text("depth = 2\x1b[2J\nplay()\n")
    add_bots(tmp_path / "referee.db", [str(folder)], print)
    return tmp_path / "referee.db"


@pytest.mark.usefixtures("own_cache")
def test_an_export_is_the_same_version_even_with_the_cache_gone(db, tmp_path):
    first = export_bot(db, "mine@1", tmp_path / "a")
    archive_path(first.digest).unlink()

    again = referee_json("bot", "export", "mine@1", "new/b", cwd=tmp_path)

    assert (again["version"], again["files"]) == (1, 4)
    assert take_snapshot(tmp_path / "new/b").digest == first.digest
    assert (tmp_path / "new/b/bot.py").read_text() == FIRST["bot.py"]


def test_an_export_never_overwrites(db, tmp_path):
    folder = folder_of(tmp_path / "old", {"run.sh": "mine"})

    with pytest.raises(InputError, match=r"already has run\.sh"):
        export_bot(db, "mine", folder)

    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("run.sh", "mine")]


def test_a_note_stays_with_its_version_until_it_is_changed(db, tmp_path):
    def note(*words):
        return referee_json("bot", "note", *words, cwd=tmp_path)["note"]

    referee("bot", "add", "mine", "--note", " Deeper ", cwd=tmp_path)
    add_bots(db, [str(tmp_path / "mine")], print)

    listed = referee_json("bot", "list", cwd=tmp_path)
    assert [bot["note"] for bot in listed] == ["The first", "Deeper"]
    assert note("mine") == "Deeper"
    assert note("mine@1", "") is None


def test_a_note_that_is_too_long_stores_nothing(db, tmp_path):
    other = folder_of(tmp_path / "other", FIRST)

    with pytest.raises(InputError, match="at most 1,000"):
        add_bots(db, [str(other)], print, "x" * 1001)
    with pytest.raises(InputError, match="unknown bot"):
        export_bot(db, "other", tmp_path / "out")


def test_a_diff_with_a_folder_is_inert_text(db, tmp_path):
    assert referee("bot", "diff", "mine@1", "./mine", cwd=tmp_path).stdout.splitlines() == [
        "--- a/bot.py",
        "+++ b/bot.py",
        "@@ -1,2 +1,2 @@",
        "-depth = 1",
        "+depth = 2\\x1b[2J",
        " play()",
    ]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no executable bit")
def test_a_diff_names_every_kind_of_change(tmp_path):
    old = folder_of(tmp_path / "old", {**FIRST, "gone.txt": "a", "weights": "\0a"})
    new = folder_of(tmp_path / "new", {**FIRST, "empty.txt": "", "weights": "\0b"})
    (new / "bot.py").write_bytes(FIRST["bot.py"].replace("\n", "\r\n").encode())
    (new / "run.sh").chmod(0o755)

    changes = changed_files(take_snapshot(old).digest, take_snapshot(new).digest)

    assert [(change.status, change.diff.splitlines()[-1]) for change in changes] == [
        ("changed", "bot.py: only its line endings or encoding changed"),
        ("added", "empty.txt: added (empty)"),
        ("removed", "\\ No newline at end of file"),
        ("changed", "run.sh: now executable"),
        ("changed", "weights: changed (binary, or too long to show)"),
    ]
