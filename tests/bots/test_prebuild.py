import pytest

from referee.bots.errors import BuildError
from tests.bots.making import built, folder_of, output_of
from tests.bots.process.running import working_sandbox

MANIFEST = """prebuild = "sh kit/make.sh"
prebuild_files = ["kit/"]
build = "sh build.sh"
run = "cat made"
"""
# What it makes is different each time that it runs.
KIT = "od -An -N8 -tx8 /dev/urandom > kit.o; ls >> kit.o"


def version(folder, build, kit=KIT):
    return folder_of(folder, {"bot.toml": MANIFEST, "kit/make.sh": kit, "build.sh": build})


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_prebuild_sees_only_its_files_and_runs_again_only_when_they_change(tmp_path, sandboxed):
    sandbox = working_sandbox() if sandboxed else None
    first = output_of(built(version(tmp_path, "cp kit.o made; echo spoilt > kit.o"), sandbox))
    assert first.split()[1:] == ["kit", "kit.o"]
    assert output_of(built(version(tmp_path, "cp kit.o made"), sandbox)) == first
    assert output_of(built(version(tmp_path, "cp kit.o made", KIT + "\n"), sandbox)) != first


def test_each_sandboxed_build_gets_its_own_copy_of_the_tools_cache(tmp_path):
    kit = 'echo compiled > "$XDG_CACHE_HOME/kit"'
    for owner in ("a", "b"):
        build = f'cp "$XDG_CACHE_HOME/kit" made; echo {owner} > "$XDG_CACHE_HOME/kit"'
        assert output_of(built(version(tmp_path, build, kit), working_sandbox())) == "compiled"


def test_a_failed_prebuild_is_named(tmp_path):
    with pytest.raises(BuildError, match=r"Its prebuild, `sh kit/make.sh`, failed: exit status 3"):
        built(version(tmp_path, "true", "exit 3"))
