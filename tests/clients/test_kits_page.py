"""The first steps in docs/bots.md."""

import pytest

from tests.bots.process.running import working_sandbox
from tests.clients.toolchains import faultless_matches, require_kit
from tests.manual import Page, run_as_shown
from tests.support import referee_json

PAGE = Page("bots.md")


@pytest.mark.slow
def test_the_suggested_edit_beats_the_starter(tmp_path):
    require_kit("javascript")
    working_sandbox()
    run_as_shown(PAGE.block("bot new"), tmp_path)
    source = tmp_path / "my-bot" / "bot.js"
    top = "function act(turn, match) {\n"
    edited = source.read_text().replace(top, top + PAGE.blocks("js")[0])
    source.write_text(edited.replace("{ findGrid, run }", "{ findGrid, isTic, run }"))

    Page("bots.md", "Then play the edited bot").follow(tmp_path)

    assert len(faultless_matches(tmp_path)) == 100
    assert referee_json("standings", "series-1", cwd=tmp_path)["standings"][0]["bot"] == "my-bot@2"
    assert "isTic(play.card" not in (tmp_path / "old-bot" / "bot.js").read_text()
