import contextlib
import os
import stat
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.bots.archive import MAX_BYTES, MAX_FILES
from referee.bots.snapshot import take_snapshot
from referee.errors import InputError
from tests.bots.making import MANIFEST, zip_of


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """The reason that an archive is refused, having checked that nothing is left of it."""
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))

    def of(archive):
        with pytest.raises(InputError, match=r"^hand-in") as error:
            take_snapshot(archive, "hand-in")
        assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [archive]
        assert list((tmp_path / "cache/scratch").iterdir()) == []
        return str(error.value)

    return of


def entry(name, mode=stat.S_IFREG, method=zipfile.ZIP_STORED):
    info = zipfile.ZipInfo(name)
    info.external_attr, info.compress_type = (mode | 0o644) << 16, method
    return info


@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "C:/out", "{here}/out"])
def test_a_name_that_leaves_the_folder_is_refused(tmp_path, refusal, name):
    archive = zip_of(tmp_path / "a.zip", {**MANIFEST, name.format(here=tmp_path): "x"})
    assert "leads out of the bot's folder" in refusal(archive)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({entry("model", stat.S_IFLNK): "../../secret"}, "model is a link"),
        ({entry("disk", stat.S_IFBLK): ""}, "disk is a device"),
        ({entry("pipe", stat.S_IFIFO): ""}, "pipe is a device or other special file"),
        ({entry("model", method=zipfile.ZIP_BZIP2): "x"}, "not compressed in the usual way"),
        ({"./bot.toml": ""}, "bot.toml is in it twice"),
        ({"a": "", "a/b": ""}, "a/b cannot be made here"),
        ({"x" * 300: ""}, "cannot be made here"),
        ({("x" * 200 + "/") * 30 + "b": ""}, "more than 4,096 characters"),
        ({"a/" * 100 + "b": ""}, "more than 64 folders deep"),
    ],
)
def test_anything_but_ordinary_files_is_refused(tmp_path, refusal, files, reason):
    assert reason in refusal(zip_of(tmp_path / "a.zip", {**MANIFEST, **files}))


def test_too_many_files_are_refused(tmp_path, refusal):
    files = {entry(str(number)): "" for number in range(MAX_FILES)}
    assert "limit of 20,000 files" in refusal(zip_of(tmp_path / "a.zip", {**MANIFEST, **files}))


def test_an_archive_past_the_size_limit_is_refused(tmp_path, refusal):
    os.truncate(zip_of(tmp_path / "a.zip", MANIFEST), MAX_BYTES + 1)
    assert "limit of 200 MiB" in refusal(tmp_path / "a.zip")


@pytest.mark.parametrize(("stated", "reason"), [(MAX_BYTES, "limit of 200 MiB"), (9, "damaged")])
def test_a_bomb_is_refused_whatever_size_it_states(tmp_path, refusal, stated, reason):
    with zipfile.ZipFile(
        zip_of(tmp_path / "a.zip", MANIFEST), "a", zipfile.ZIP_DEFLATED
    ) as archive:
        archive.writestr("zeros", bytes(1 << 20))
        archive.getinfo("zeros").file_size = stated
    assert reason in refusal(tmp_path / "a.zip")


@settings(max_examples=200)
@given(st.dictionaries(st.integers(0, 230), st.integers(0, 255), min_size=1, max_size=4))
def test_an_archive_with_any_bytes_changed_is_read_or_refused(changes):
    with tempfile.TemporaryDirectory() as folder:
        files = {
            entry("bot.toml"): 'run = "x"',
            entry("a/b", method=zipfile.ZIP_DEFLATED): "text" * 9,
        }
        archive = zip_of(Path(folder, "a.zip"), files)
        data = bytearray(archive.read_bytes())
        for place, byte in changes.items():
            data[place % len(data)] = byte
        archive.write_bytes(data)
        with contextlib.suppress(InputError):
            assert take_snapshot(archive).manifest.run == ("x",)


def test_files_that_share_their_packed_bytes_are_refused(tmp_path, refusal):
    with zipfile.ZipFile(zip_of(tmp_path / "a.zip", MANIFEST), "a") as archive:
        for name in "abc":
            archive.writestr(name, "")
            archive.getinfo(name).compress_size = 200
    assert "its files overlap" in refusal(tmp_path / "a.zip")
