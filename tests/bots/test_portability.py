import os
import subprocess
import sys

import pytest

from referee.bots.snapshot import take_snapshot
from tests.bots.making import MANIFEST, built, folder_of, output_of, zip_of


@pytest.mark.parametrize(
    "run",
    [
        r"'{python} src\bot.py'",
        r"""'{python} ".\src\bot.py"'""",
        r"['{python}', 'src\bot.py']",
        r'"{python} src\bot.py"',
        r'"{python} .\\src\\bot.py"',
    ],
)
def test_a_path_may_have_backslashes(tmp_path, run):
    files = {"bot.toml": f"run = {run}", "src/bot.py": "print('ran')"}
    assert output_of(built(folder_of(tmp_path, files))) == "ran"


def test_other_backslashes_keep_their_meaning(tmp_path):
    files = {"bot.toml": r"""run = 'printf "%s|" a\ b "c\d" e\\f'"""}
    assert output_of(built(folder_of(tmp_path, files))) == r"a b|c\d|e\f|"


@pytest.mark.parametrize(
    ("run", "name", "first"),
    [
        ("./run", "run", "#!/bin/sh"),
        ("./run", "run", "\ufeff#!/bin/sh"),
        ("sh run", "run", ""),
        ("sh -c '. ./lib/run.sh'", "lib/run.sh", "\ufeff"),
    ],
)
def test_a_script_from_windows_runs_and_data_is_left_alone(tmp_path, run, name, first):
    script = f"{first}\r\nif true; then\r\n  wc -c < data\r\nfi\r\n"
    files = {"bot.toml": f'run = "{run}"', name: script, "data": "a\r\n"}
    assert output_of(built(folder_of(tmp_path, files))) == "3"


def test_a_decomposed_name_opens_by_either_spelling(tmp_path):
    composed, decomposed = "\xe9t\xe9/donn\xe9es.txt", "e\u0301te\u0301/donne\u0301es.txt"
    code = f"print(open({composed!a}).read(), open({decomposed!a}).read())"
    archive = zip_of(tmp_path / "mac.zip", {**MANIFEST, "bot.py": code, decomposed: "x"})
    assert output_of(built(archive)) == "x x"


IN_ANOTHER_LOCALE = """import pathlib, sys
from referee.bots.snapshot import take_snapshot
from tests.bots.making import built, output_of
assert sys.getfilesystemencoding() != "utf-8"
bot = pathlib.Path(sys.argv[1])
print(take_snapshot(bot).digest, output_of(built(bot)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names ignore the locale")
def test_a_bot_is_the_same_and_runs_where_the_locale_cannot_spell_its_files(tmp_path):
    files = {
        "bot.toml": 'run = "{python} 王.py"\nenv.DATA = "李.txt"',
        "王.py": "import os; print(open('李.txt').read(), open(os.environ['DATA']).read())",
        "李.txt": "x",
    }
    digest = take_snapshot(folder_of(tmp_path, files)).digest
    env = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-c", IN_ANOTHER_LOCALE, tmp_path]
    assert subprocess.check_output(command, env=env, text=True) == f"{digest} x x\n"
