import io
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.bots.archive import MAX_BYTES, MAX_FILES
from referee.bots.selection import ignore_rules
from referee.bots.snapshot import (
    archive_path,
    has_archive,
    install_archive,
    manifest_of,
    snapshot_members,
    take_snapshot,
)
from referee.errors import InputError, MachineError
from referee.results.store import Store
from tests.bots.making import MANIFEST, folder_of, zip_of

BOT = {**MANIFEST, "bot.py": "pass", "data/model": "weights"}


def files_in(snapshot):
    with zipfile.ZipFile(archive_path(snapshot.digest)) as archive:
        return set(archive.namelist())


def test_the_version_follows_names_contents_and_executable_bits_only(tmp_path):
    bot = folder_of(tmp_path / "a", BOT)
    digests = [take_snapshot(bot).digest]
    os.utime(bot / "bot.py", (0, 0))
    assert take_snapshot(shutil.copytree(bot, tmp_path / "b")).digest == digests[0]
    for change in (
        lambda: (bot / "bot.py").write_text("edited"),
        lambda: (bot / "bot.py").chmod(0o755),
        lambda: (bot / "data/model").rename(bot / "model"),
    ):
        change()
        digests.append(take_snapshot(bot).digest)
    assert len(set(digests)) == 4


def test_a_bot_is_named_by_its_manifest_or_else_its_folder(tmp_path, monkeypatch):
    bot = folder_of(tmp_path / "My Bots" / "ünï", BOT)
    monkeypatch.chdir(bot)
    for path in (Path(f"{bot}/"), bot / "bot.toml", Path(), Path("data/..")):
        assert take_snapshot(path).name == "ünï"
    (bot / "bot.toml").write_text('name = "chosen"\nrun = "x"')
    assert take_snapshot(bot).name == "chosen"


def test_what_is_not_the_bot_is_left_out_and_listed(tmp_path):
    kept = {**BOT, ".gitignore": "data", ".refereeignore": "\ufeff*.log\r\n!keep.log\r\n"}
    kept |= {"keep.log": "", "vendor/crate/.vscode/settings": ""}
    extra = [".git/HEAD", "data/__pycache__/a", "env/pyvenv.cfg", "target/CACHEDIR.TAG", "a.log"]
    bot = folder_of(tmp_path, kept | dict.fromkeys(extra, ""))
    os.mkfifo(bot / "pipe")
    with Store(bot / "results.sqlite", create=True) as store:
        store.rows("SELECT * FROM bots")
        snapshot = take_snapshot(bot)
    assert files_in(snapshot) == set(kept)
    assert snapshot.left_out == (
        ".git/ (version control)",
        "a.log (named in .refereeignore)",
        "data/__pycache__/ (a cache)",
        "env/ (a virtual environment)",
        "pipe (not an ordinary file)",
        "results.sqlite (a referee database)",
        "results.sqlite-shm (part of a referee database)",
        "results.sqlite-wal (part of a referee database)",
        "target/ (a cache)",
    )


def test_an_ignore_pattern_cannot_keep_the_matcher_busy(tmp_path):
    files = {**BOT, ".refereeignore": "*a" * 30 + "*b", "a" * 200: ""}
    assert files_in(take_snapshot(folder_of(tmp_path, files))) == set(files)


def test_matching_stops_at_its_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("referee.bots.selection._MAX_CPU_SECONDS", -1)
    with pytest.raises(InputError, match="take too long"):
        take_snapshot(folder_of(tmp_path, {**BOT, ".refereeignore": "*.log"}))


@given(patterns=st.text("ab*?[]!^-/\\ #\n\0é"))
def test_any_patterns_are_refused_or_yield_to_a_later_one(tmp_path, patterns):
    folder_of(tmp_path, {".refereeignore": f"{patterns}\n/a.log\n!/b.log"})
    try:
        is_ignored = ignore_rules(tmp_path, "mine")
    except InputError as refusal:
        assert str(refusal).startswith("mine/.refereeignore: ")
    else:
        assert (is_ignored("a.log"), is_ignored("b.log")) == (True, False)


@pytest.mark.parametrize("patterns", ["[z-a]", "!", "a\n" * 9000], ids=["range", "empty", "long"])
def test_a_bad_ignore_file_is_named(tmp_path, patterns):
    with pytest.raises(InputError, match=r"/\.refereeignore: "):
        take_snapshot(folder_of(tmp_path, {**BOT, ".refereeignore": patterns}))


def test_a_link_inside_the_folder_is_copied_and_one_out_of_it_is_refused(tmp_path):
    bot = folder_of(tmp_path / "bot", BOT)
    (bot / "latest").symlink_to("data/model")
    (bot / "data/up").symlink_to("..")
    assert files_in(take_snapshot(bot)) == {*BOT, "latest"}
    (tmp_path / "secret").write_text("seed")
    (bot / "out").symlink_to("../secret")
    with pytest.raises(InputError, match="out is a link out of the bot's folder"):
        take_snapshot(bot)


def test_a_folder_past_the_size_limit_is_refused_with_its_largest_part(tmp_path):
    os.truncate(folder_of(tmp_path, BOT) / "data/model", MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"limit of 200 MiB.*largest part so far is data"):
        take_snapshot(tmp_path)


@pytest.mark.slow
def test_a_folder_past_the_file_limit_is_refused(tmp_path):
    folder_of(tmp_path, BOT | {f"many/{number}": "" for number in range(MAX_FILES)})
    with pytest.raises(InputError, match=r"limit of 20,000 files.*is many"):
        take_snapshot(tmp_path)


@pytest.mark.parametrize(
    ("files", "given", "run"),
    [
        ({"mine.py": ""}, "mine.py", ("{python}", "-P", "mine.py")),
        ({"mine.js": ""}, "mine.js", ("node", "mine.js")),
        ({"mine": "#!/bin/sh"}, "mine", ("./mine",)),
        ({"mine/bot.py": "", "mine/search.py": ""}, "mine", ("{python}", "bot.py")),
        ({"mine/Bot.toml.txt": 'run = "x"'}, "mine", ("x",)),
    ],
)
def test_a_bot_needs_no_manifest_when_its_program_is_plain_to_see(tmp_path, files, given, run):
    snapshot = take_snapshot(folder_of(tmp_path, files) / given)
    assert (snapshot.name, manifest_of(snapshot.digest).run) == ("mine", run)


@pytest.mark.parametrize(
    ("files", "given", "advice"),
    [
        ({}, "absent", "no such file or folder"),
        ({"notes.txt": ""}, "notes.txt", "this is not a bot"),
        ({"a.py": "", "b.py": ""}, "", "Add a bot.toml"),
        ({"a/bot.toml": "", "b/bot.toml": ""}, "", "several bots"),
    ],
)
def test_what_is_not_a_bot_is_refused(tmp_path, files, given, advice):
    with pytest.raises(InputError, match=advice):
        take_snapshot(folder_of(tmp_path, files) / given)


@pytest.mark.parametrize("wrapper", ["", "./", "hand-in/", "a/b/", "windows\\"])
def test_a_zip_file_is_the_same_version_as_its_folder(tmp_path, wrapper):
    files = {wrapper + name: content for name, content in BOT.items()}
    zipped = take_snapshot(zip_of(tmp_path / "jo.ZIP", {**files, "__MACOSX/._bot.py": ""}))
    assert (zipped.name, zipped.digest) == (
        "jo",
        take_snapshot(folder_of(tmp_path / "b", BOT)).digest,
    )


def test_a_script_in_a_subfolder_is_found_when_the_top_has_none(tmp_path):
    files = {"README.md": "", "src/bot.py": "", "src/util.py": "", "node_modules/a/index.js": ""}
    assert take_snapshot(folder_of(tmp_path, files)).manifest.run == ("{python}", "src/bot.py")


def test_a_packed_snapshot_is_the_same_version_when_taken_again(tmp_path):
    bot = folder_of(
        tmp_path, {**BOT, "go": "#!/bin/sh", ".refereeignore": "!.cache", ".cache/a": ""}
    )
    (bot / "empty").mkdir()
    digest = take_snapshot(bot).digest
    assert take_snapshot(archive_path(digest)).digest == digest


@pytest.mark.usefixtures("own_cache")
def test_a_damaged_archive_is_the_machines_failure_and_can_be_put_back(tmp_path):
    digest = take_snapshot(folder_of(tmp_path / "a", {**BOT, "own": str(tmp_path)})).digest
    other = archive_path(take_snapshot(folder_of(tmp_path / "b", BOT)).digest).read_bytes()
    packed = archive_path(digest).read_bytes()
    archive_path(digest).write_bytes(packed[:50])
    with pytest.raises(MachineError, match="damaged"):
        manifest_of(digest)
    with pytest.raises(InputError, match="do not match its digest"):
        install_archive(digest, io.BytesIO(other))
    assert not has_archive(digest)
    install_archive(digest, io.BytesIO(packed))
    assert manifest_of(digest).run == ("{python}", "bot.py")


def test_secrets_are_left_out_and_listed_unless_they_are_asked_for(tmp_path):
    key, token = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n", f"tic_{'0a' * 24}"
    secrets = {
        **{".env": "A=1", "deploy/prod.env": "A=1", ".env.local": "A=1", ".netrc": "machine x"},
        **{"id_ed25519": key, "tls/key.pem": key, "account.json": repr(key), ".ssh/config": ""},
        **{"tokens.csv": f"name,token\nAl,{token}\n", "my.token": token.encode("utf-16")},
    }
    others = {**MANIFEST, "bot.py": f"# {token}", ".env.example": "A=", "cert.pem": "-----BEGIN"}
    snapshot = take_snapshot(folder_of(tmp_path, secrets | others))
    with snapshot_members(snapshot.digest) as members:
        assert {member.name for member in members} == set(others)
    assert {line.partition(" ")[0] for line in snapshot.left_out} == {
        name.removesuffix("config") for name in secrets
    }
    (tmp_path / ".refereeignore").write_text("!.env")
    assert len(take_snapshot(tmp_path).left_out) == len(secrets) - 1
