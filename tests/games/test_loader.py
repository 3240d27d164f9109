"""Finding a game's class for this process, as `Simulation` and training do."""

import subprocess
import sys

import pytest

from referee.errors import InputError
from referee.games.loader import find_game
from referee.games.registry import GAMES
from referee.kit import Simulation
from tests.match.open_games import NIM_FILE


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def nim_in(folder, imports, files):
    """Its title is the `WORD` that it imports."""
    code = f"{imports}\n{NIM_FILE.read_text()}    title = WORD\n"
    for name, text in {"game.toml": 'python = "src/nim.py"', "src/nim.py": code, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_game_is_found_by_its_title_its_file_its_folder_or_its_manifest(tmp_path):
    folder = nim_in(tmp_path / "g", "WORD = 'a'", {})
    assert find_game("Old Maid") is GAMES["old-maid"]
    (nim,) = {
        find_game(each) for each in ("g", folder, "g/game.toml", "g/src/nim.py", "g\\src\\nim.py")
    }
    assert find_game(nim) is nim
    assert Simulation.deal("./g").game.name == "nim"


@pytest.mark.parametrize(
    "imports",
    [
        "from board import WORD",
        "from . import board; WORD = board.WORD",
        "from .board import WORD",
        "from parts import words; WORD = words.WORD",
    ],
)
def test_two_games_each_import_their_own_modules(tmp_path, imports):
    def title(word):
        files = {"src/board.py": f"WORD = {word!r}", "parts/words.py": "from board import WORD"}
        return find_game(nim_in(tmp_path / word, imports, files)).title

    assert [title(word) for word in "aba"] == ["a", "b", "a"]


@pytest.mark.parametrize("script_imports_first", [True, False])
def test_a_script_and_a_game_each_get_their_own_board(tmp_path, script_imports_first):
    nim_in(tmp_path / "g", "from board import WORD", {"src/board.py": "WORD = 'game'"})
    (tmp_path / "board.py").write_text("WORD = 'script'")
    steps = ["import board", "game = Simulation.deal('g').game"]
    first, second = steps if script_imports_first else reversed(steps)
    script = f"from referee.kit import Simulation\n{first}\n{second}\nprint(game.title, board.WORD)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"game", b"script"]


def test_an_import_in_a_method_gets_the_games_module_after_another_game_has_loaded(tmp_path):
    late = "def WORD():\n    import board\n    return board.WORD\nlate, WORD = WORD, 'x'"
    games = [
        find_game(nim_in(tmp_path / word, late, {"src/board.py": f"WORD = {word!r}"}))
        for word in "ab"
    ]
    assert [sys.modules[game.__module__].late() for game in games] == ["a", "b"]


def test_a_script_beside_a_game_shares_its_modules(tmp_path):
    folder = nim_in(tmp_path / "g", "from board import WORD", {"src/board.py": "WORD = 'a'"})
    script = (
        "import board; from referee.kit import Simulation; board.WORD = 'shared'; "
        "print(Simulation.deal('nim.py').game.title)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder / "src")
    assert printed.strip() == b"shared"


def test_its_modules_hide_installed_packages_but_not_pythons(tmp_path, monkeypatch):
    (packages := tmp_path / "site-packages").mkdir()
    (packages / "dice.py").write_text("WORD = 'installed'")
    sys.path.append(str(packages))
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    files = {"dice.py": "WORD = 'own'", "colorsys.py": "1 / 0"}
    assert (
        find_game(nim_in(tmp_path / "g", "import colorsys; from dice import WORD", files)).title
        == "own"
    )


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("gridsey", "Did you mean 'gridsy'"),
        ("./nothing", "no such file or folder"),
        ("g/src", "this is not a game"),
        (" ", "not the name or path"),
    ],
)
def test_what_is_no_game_is_refused(tmp_path, reference, message):
    nim_in(tmp_path / "g", "", {})
    with pytest.raises(InputError, match=message):
        find_game(reference)
