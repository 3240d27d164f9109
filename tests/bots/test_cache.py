import io
import os
import pickle
import shlex
import shutil
import subprocess
import sys

import pytest

from referee.bots.build import prepare
from referee.bots.cache import trim
from referee.bots.errors import ArchiveLostError
from referee.bots.snapshot import archive_path, install_archive
from tests.bots.making import MANIFEST, building, built, folder_of, output_of
from tests.support import referee, referee_json


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_build_that_has_lost_a_file_is_made_again(tmp_path):
    bot = building(tmp_path / "bot", "mkdir out; echo one > out/made", run="cat out/made")
    first = built(bot)
    (first.folder / "notes").write_text("a bot may write files")
    assert first.is_whole()
    (first.folder / "out/made").unlink()
    assert not first.is_whole()
    second = built(bot)
    assert output_of(second) == "one"
    assert (first.is_whole(), second.is_whole()) == (False, True)


def test_an_environment_that_has_lost_a_file_is_made_again(tmp_path):
    bot = folder_of(tmp_path / "bot", {**MANIFEST, "bot.py": "import referee; print('found')"})
    program = built(bot)
    next(program.python.path.rglob("*.pth")).unlink()
    assert not program.is_whole()
    assert output_of(built(bot)) == "found"


def test_a_bot_that_deletes_its_own_files_is_soon_not_excused(tmp_path):
    bot, excused = building(tmp_path / "bot", "touch made", run="rm -f made"), []
    for _ in range(5):
        output_of(program := built(bot))
        excused.append(not program.is_whole())
    assert excused == [True, True, True, False, False]


def test_a_cache_deleted_during_a_build_is_no_failure_of_the_bot(tmp_path, cache):
    once, builds = (shlex.quote(str(path)) for path in (tmp_path / "once", cache / "builds"))
    script = f"mkdir {once} && rm -r {builds}; echo one > made"
    assert output_of(built(building(tmp_path / "bot", script))) == "one"


def test_a_lost_archive_is_named_so_that_it_can_be_put_back(tmp_path, cache):
    built(building(tmp_path / "bot", "echo one > made"))
    (digest,) = (path.stem for path in (cache / "archives").iterdir())
    packed = archive_path(digest).read_bytes()
    shutil.rmtree(cache)
    with pytest.raises(ArchiveLostError) as lost:
        prepare(digest, sandbox=None)
    install_archive(pickle.loads(pickle.dumps(lost.value)).digest, io.BytesIO(packed))
    assert output_of(prepare(digest, sandbox=None)) == "one"


@pytest.mark.parametrize("name", ["a:b", "it's [a] $b *\n\udcff"], ids=["colon", "others"])
def test_the_cache_may_have_any_name(tmp_path, monkeypatch, name):
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / name))
    bot = folder_of(tmp_path / "bot", {**MANIFEST, "bot.py": "import referee; print('found')"})
    assert output_of(built(bot)) == "found"


def left_by_earlier_runs(cache, *ages):
    """Builds of 1 MB each, last used so many seconds after 1970."""
    folders = [cache / "builds" / f"{number:032}-plain" for number in range(len(ages))]
    for folder, age in zip(folders, ages, strict=True):
        os.utime(folder_of(folder, {"bot": bytes(1 << 20)}), (age, age))
    return folders


def test_the_cache_keeps_to_its_limit_by_dropping_the_least_recently_used(
    tmp_path, cache, monkeypatch
):
    monkeypatch.setenv("REFEREE_CACHE_MB", "3")
    folders = left_by_earlier_runs(cache, 40, 10, 30, 20)
    built(building(tmp_path / "bot", "touch made"))
    assert [folder.exists() for folder in folders] == [True, False, True, False]


USING_A_BOT = """import pathlib, sys
from tests.bots.making import built
built(pathlib.Path(sys.argv[1]))
print(flush=True)
sys.stdin.read()
"""


def test_what_a_referee_uses_is_spared_until_it_ends(tmp_path, cache):
    bot = folder_of(tmp_path / "bot", {**MANIFEST, "bot.py": ""})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", USING_A_BOT, bot], **pipes) as other:
        other.stdout.readline()
        assert trim(0) == []
        other.kill()
    assert {entry.section for entry in trim(0)} == {"archives", "builds", "python"}
    assert list(cache.glob("*/*")) == []


def test_the_command_shows_and_trims_and_leaves_other_files_alone(tmp_path, cache):
    left_by_earlier_runs(cache, 10, 20)
    folder_of(cache, {"builds/mine/notes": ""})
    assert "holds 2.0 MB. Its limit is 10,000 MB" in referee("cache", cwd=tmp_path).stdout
    after = referee_json("cache", "--trim=0", cwd=tmp_path)
    assert (after["bytes"], after["removed_bytes"]) == (0, 2 << 20)
    assert (cache / "builds/mine/notes").exists()
