import io
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.bots.errors import BuildError
from referee.bots.python_env import names_a_package, requirement_lines
from tests.bots.making import MANIFEST, built, folder_of, output_of, wheel_of
from tests.bots.process.running import working_sandbox


def python_bot(folder, code, requirements):
    return folder_of(folder, {**MANIFEST, "bot.py": code, "requirements.txt": requirements})


def test_requirements_are_installed_once_and_the_kit_is_beside_them(tmp_path):
    wheel = wheel_of(tmp_path / "wheels", "openings", "BEST = 354")
    code = "import openings, referee.kit, grpc; print(openings.BEST)"
    first = python_bot(tmp_path / "a", code, "\ufeffopenings==1.0  # mine\r\nreferee==0.1\r\n")
    assert output_of(built(first, wheelhouse=wheel.parent)) == "354"
    wheel.unlink()
    second = python_bot(tmp_path / "b", code, "openings==1.0")
    assert output_of(built(second, working_sandbox(), wheelhouse=wheel.parent)) == "354"


def test_a_sandboxed_bot_does_not_compile_its_modules_when_it_starts(tmp_path):
    code = """import sys
sys.addaudithook(lambda event, args: event == "compile" and print(args[1]))
import search, referee.kit, grpc"""
    bot = folder_of(tmp_path, {**MANIFEST, "bot.py": code, "search.py": "DEPTH = 3"})
    compiled = output_of(built(bot, working_sandbox())).splitlines()
    assert [name for name in compiled if name.endswith("search.py") or "/grpc/" in name] == []


def test_a_package_with_no_wheel_is_refused_and_none_of_its_code_runs(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
    with tarfile.open(tmp_path / "sourced-1.0.tar.gz", "w:gz") as archive:
        info = tarfile.TarInfo("sourced-1.0/setup.py")
        info.size = len(code)
        archive.addfile(info, io.BytesIO(code))
    with pytest.raises(BuildError, match=r"(?s)needs a wheel.*No matching distribution.*sourced"):
        built(python_bot(tmp_path / "bot", "", "sourced"), wheelhouse=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_only_a_bot_outside_the_sandbox_may_name_a_file(tmp_path):
    wheel = wheel_of(tmp_path, "bundled", "print('imported')")
    bot = python_bot(tmp_path, "import bundled", f"# mine\n./{wheel.name}")
    with pytest.raises(BuildError, match=r"requirements.txt, line 2: .* may only name packages"):
        built(bot, working_sandbox(), wheelhouse=tmp_path)
    assert output_of(built(bot, wheelhouse=tmp_path)) == "imported"


@pytest.mark.parametrize(
    "line",
    [
        "numpy",
        "scikit-learn >= 1.4, < 2",
        "jax[cpu]==0.4.*",
        "zope.interface~=6.0",
        'numpy==2.1.0 ; python_version >= "3.10" and sys_platform != "win32"',
        "numpy==2.1.0 \\\n  --hash=sha256:00ff \\\n  --hash=sha256:11ee",
    ],
)
def test_ordinary_requirements_name_packages(line):
    assert [names_a_package(text) for _, text in requirement_lines(line)] == [True]


@pytest.mark.parametrize(
    "line",
    [
        *(".", "./mine", "/tmp/mine", "mine/", "mine.zip", "mine-1.0.tar.gz[a]", "a==1.0.zip"),
        *("-e .", "-r other.txt", "--index-url http://localhost/", "--no-binary :all:"),
        *("a @ file:///tmp/a", "git+file:///tmp/a", "a --config-settings=b=c", "${HOME}"),
        *("a \\\n --no-binary a", "a ; os_name == 'x' -e mine"),
    ],
)
def test_paths_addresses_and_options_do_not(line):
    assert [names_a_package(text) for _, text in requirement_lines(line)] == [False]


def test_the_referee_itself_is_never_fetched():
    text = "Referee==1\nreferee @ file:///a\n-e git+file:///a#egg=referee\nreferee-tools"
    assert requirement_lines(text) == [(4, "referee-tools")]


PIECES = [*"ab1 .;#@/:[]\n\\-", "==1", " --hash=a:1", " -e", ".zip", "${A}", "\\\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_a_line_that_passes_for_a_package_has_no_path_address_or_option(pieces):
    for _, line in requirement_lines("a" + "".join(pieces)):
        if names_a_package(line):
            rest = line.replace(" --hash=a:1", "")
            assert not any(sign in rest for sign in ("/", "\\", "@", "$", " -", "\n"))


def test_too_many_requirements_are_refused():
    with pytest.raises(BuildError, match="limit of 2,000 requirements"):
        requirement_lines("a\n" * 2_001)


def test_a_package_cannot_pass_for_a_failure_of_the_machine(tmp_path):
    with pytest.raises(BuildError, match="could not be installed"):
        built(python_bot(tmp_path / "bot", "", "MemoryError"), wheelhouse=tmp_path)
