"""`referee bot new`."""

import errno
import os
import shlex
import shutil

import pytest

from referee.bots import starters as scaffold
from referee.bots.starters import KITS, find_kit, write_starter
from referee.errors import InputError, MachineError
from tests.clients.toolchains import faultless_matches
from tests.support import PATIENT, ROOT, referee, referee_json

PYTHON = find_kit("python")


def contents(folder):
    paths = sorted(folder.rglob("*"))
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in paths}


@pytest.mark.parametrize("folder", ["My Bots/ünï/", "greedy"])
def test_the_series_that_it_prints_plays_the_new_bot(folder, tmp_path):
    printed = referee("bot", "new", "python", folder, cwd=tmp_path).stdout
    check, series = [shlex.split(line)[1:] for line in printed.splitlines()[-2:]]

    referee(*series, "--deals", 1, *PATIENT, cwd=tmp_path)

    assert check == ["bot", "check", series[1]]
    assert series[1] == f"./{folder.rstrip('/')}"
    assert len(faultless_matches(tmp_path)) == 2


def test_json_names_the_file_to_edit_and_no_database_is_made(tmp_path):
    answer = referee_json("bot", "new", " Py", "mine", cwd=tmp_path)

    assert (answer["language"], answer["folder"]) == ("python", "mine")
    assert (tmp_path / answer["edit"]).is_file()
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("kit", KITS, ids=lambda kit: kit.name)
def test_a_starter_marks_one_function_to_change(kit):
    source = (ROOT / "clients" / kit.name / kit.starter).read_text(encoding="utf-8")

    assert source.count("CHANGE THIS") == 1
    assert len(source.splitlines()) < 40


def test_a_misspelt_language_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'python'"):
        find_kit("pyhton")


@pytest.mark.parametrize(
    ("language", "name"), [("python", "bot.py"), ("go", "vendor"), ("rust", ".refereeignore")]
)
def test_it_never_overwrites(language, name, tmp_path):
    (tmp_path / name).write_text("mine")

    refusal = referee("bot", "new", language, ".", cwd=tmp_path, status=2).stderr

    assert f"already has {name}" in refusal
    assert contents(tmp_path) == {name: "mine"}


def test_it_does_not_write_through_a_dangling_link(tmp_path):
    (tmp_path / "bot.py").symlink_to("elsewhere.py")

    with pytest.raises(InputError, match=r"already has bot\.py"):
        write_starter(PYTHON, tmp_path, print)


@pytest.mark.parametrize("folder", ["notes.txt", "notes.txt/bot"])
def test_a_file_is_not_taken_for_a_folder(folder, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")

    with pytest.raises(InputError, match=r"notes\.txt is not a folder"):
        write_starter(PYTHON, tmp_path / folder, print)


def test_it_joins_a_new_repository_and_keeps_its_files(tmp_path):
    before = {".gitignore": "*.log", "README.md": "Mine"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)

    write_starter(PYTHON, tmp_path, print)

    assert contents(tmp_path) == contents(ROOT / "clients" / "python") | before


def test_a_missing_toolchain_is_named_with_how_to_get_it(tmp_path):
    done = referee("bot", "new", "java", "mine", cwd=tmp_path, status=1, env={"PATH": ""})

    assert "javac" in done.stderr
    assert "Install JDK 17" in done.stderr
    assert contents(tmp_path) == {}


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for go is a shell script")
def test_a_failed_download_shows_why_and_leaves_nothing(tmp_path):
    (tmp_path / "go").write_text("#!/bin/sh\necho no route to the registry >&2\nexit 1\n")
    (tmp_path / "go").chmod(0o755)
    before = contents(tmp_path)
    env = {"PATH": str(tmp_path), "TMPDIR": str(tmp_path)}

    done = referee("bot", "new", "go", "a/b", cwd=tmp_path, status=1, env=env)

    assert "`go mod vendor` failed" in done.stderr
    assert "no route to the registry" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("folder", [".", "new/deep"])
@pytest.mark.parametrize(
    ("trouble", "raised"),
    [(OSError(errno.ENOSPC, "No space"), MachineError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_ctrl_c_leaves_things_as_they_were(
    trouble, raised, folder, tmp_path, monkeypatch
):
    (tmp_path / "README.md").write_text("Mine")
    copy = shutil.copyfileobj

    def fail_at_the_last_file(old, new):
        if new.name == str(tmp_path / folder / "bot.toml"):
            raise trouble
        copy(old, new)

    monkeypatch.setattr(shutil, "copyfileobj", fail_at_the_last_file)

    with pytest.raises(raised):
        write_starter(PYTHON, tmp_path / folder, print)
    assert contents(tmp_path) == {"README.md": "Mine"}


def test_what_a_build_left_in_the_template_is_not_copied(tmp_path, monkeypatch):
    template = shutil.copytree(ROOT / "clients" / "python", tmp_path / "clients" / "python")
    clean = contents(template)
    for leftover in ("__pycache__", ".mypy_cache", "target"):
        (template / leftover).mkdir()
    monkeypatch.setattr(scaffold, "shipped", tmp_path.joinpath)

    write_starter(PYTHON, tmp_path / "mine", print)

    assert contents(tmp_path / "mine") == clean
