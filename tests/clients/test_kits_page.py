"""The first steps in docs/kits.md."""

import pytest

from tests.clients.toolchains import faultless_matches, require_kit
from tests.manual import Page, run_as_shown
from tests.support import referee_json

PAGE = Page("kits.md")


@pytest.mark.slow
def test_the_suggested_edit_beats_the_starter(tmp_path):
    require_kit("javascript")
    first_steps, rematch = PAGE.blocks("sh")
    run_as_shown(first_steps, tmp_path)
    source = tmp_path / "my-bot" / "bot.js"
    top = "function act(turn, match) {\n"
    edited = source.read_text().replace(top, top + PAGE.blocks("js")[0])
    source.write_text(edited.replace("{ findGrid, run }", "{ findGrid, isTic, run }"))

    run_as_shown(f"{rematch.strip()} --name rematch --seed 1", tmp_path)

    assert len(faultless_matches(tmp_path, "--tournament", "rematch")) == 100
    assert referee_json("standings", "rematch", cwd=tmp_path)["standings"][0]["bot"] == "my-bot@2"
