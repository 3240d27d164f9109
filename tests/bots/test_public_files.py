"""Which of a game's files are stored, and which of those contestants may have."""

import contextlib
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.bots.game_files import pack_public_files, parse_game_manifest, snapshot_game
from referee.bots.snapshot import snapshot_members
from referee.errors import InputError
from tests.bots.making import folder_of

FILES = dict.fromkeys(["rules.py", "board.py", "maps/a.txt", "maps/b.txt", "hidden.json"], "")
PROGRAM = 'name = "g"\nrun = "node ./rules.py hidden.json"\n'


def stored(digest):
    with snapshot_members(digest) as members:
        return {member.name for member in members} - {"game.toml"}


@pytest.mark.parametrize(
    ("manifest", "others"),
    [
        ('python = "rules.py"', []),
        ("", []),
        (PROGRAM, []),
        ("public = []", []),
        ('public = "board.py"', ["board.py"]),
        ('Public = ["./board.py", "maps/"]', ["board.py", "maps/a.txt", "maps/b.txt"]),
        (PROGRAM + r"public = ['maps\a.txt']", ["maps/a.txt"]),
        ('public = ["maps", "*.json"]', ["maps/a.txt", "maps/b.txt", "hidden.json"]),
    ],
)
def test_the_public_files_are_the_manifest_the_rules_and_those_listed(tmp_path, manifest, others):
    digest = snapshot_game(folder_of(tmp_path, {**FILES, "game.toml": manifest}))
    pack_public_files(digest, packed := io.BytesIO())
    assert set(zipfile.ZipFile(packed).namelist()) == {"game.toml", "rules.py", *others}
    assert stored(digest) == set(FILES)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ('["bord.py"]', "Did you mean 'board.py'"),
        ('["map"]', "no file or folder 'map'"),
        ('[""]', "no file or folder ''"),
        ('["../rules.py"]', "no file or folder"),
        ('[".env"]', "no file or folder '.env'"),
        ("true", "must be a list"),
        ("[1]", "must be a list"),
    ],
)
def test_a_wrong_list_is_refused(tmp_path, value, words):
    folder_of(tmp_path, {**FILES, ".env": "A=1", "game.toml": f"public = {value}"})
    with pytest.raises(InputError, match=rf"game\.toml: public.*{words}"):
        snapshot_game(tmp_path)


def test_beside_a_contest_a_game_is_only_what_it_names(tmp_path):
    game = {
        "rules.py": '"""A model for students."""\nfrom board import Board\nopen("hidden.json")',
        "board.py": 'import json, tiles.shapes\nMAPS = Path(__file__).parent / "maps"',
        **dict.fromkeys(["tiles/shapes.py", "maps/a.txt", "hidden.json", "requirements.txt"], ""),
        **dict.fromkeys(["handout.md", "asked.bin"], ""),
    }
    contest = ["model.py", "students.csv", "students", "site/index.html", "model/bot.py"]
    manifest = {"game.toml": 'python = "rules.py"\npublic = ["handout.md"]'}
    ignore = {".refereeignore": "!asked.bin"}
    folder_of(tmp_path, game | manifest | ignore | dict.fromkeys(contest, ""))

    digest = snapshot_game(tmp_path, [tmp_path / "referee.db"])

    assert stored(digest) == set(game)
    (tmp_path / "marks.csv").touch()
    assert snapshot_game(tmp_path, [tmp_path / "referee.db"]) == digest
    assert stored(snapshot_game(tmp_path, [tmp_path.parent / "referee.db"])) > set(contest)


@given(st.lists(st.text("abmps.*?[]/\\", max_size=6) | st.sampled_from(list(FILES)), max_size=3))
def test_any_list_is_refused_or_adds_only_files_of_the_game(listed):
    text, files = f"public = {json.dumps(listed)}", {*FILES, "game.toml"}
    with contextlib.suppress(InputError):
        public = parse_game_manifest(text.encode(), "game.toml", files).public
        assert {"game.toml", "rules.py", *(files & set(listed))} <= public <= files
