"""The examples of docs/debugging.md and docs/bots.md."""

import pytest

from referee.bots.manifest import parse_manifest
from tests.bots.process.running import working_sandbox
from tests.manual import Page


@pytest.mark.slow
def test_the_debugging_page_finds_shows_and_repeats_its_bots_fault(tmp_path):
    working_sandbox()
    Page("debugging.md").follow(tmp_path, failing="bot check")
    assert "hasty" in (tmp_path / "match.html").read_text("utf-8")


def test_the_manifest_on_the_bots_page_sets_every_key():
    manifest = parse_manifest(Page("bots.md").blocks("toml")[0].encode(), "bots.md")
    unset = [key for key in manifest.__struct_fields__ if not getattr(manifest, key)]
    assert unset == ["protocol", "address"]  # one rules out those games, and the other is no key
