"""The examples of docs/debugging.md and docs/bots.md."""

import shlex

import pytest

from referee.bots.manifest import parse_manifest
from tests.manual import Page
from tests.support import PATIENT, referee


@pytest.mark.slow
def test_the_debugging_page_finds_shows_and_repeats_its_bots_fault(tmp_path):
    page = Page("debugging.md")
    (tmp_path / "hasty.py").write_text(page.blocks("python")[0])
    commands = page.script().splitlines()
    check, series, logs, rerun, play = (shlex.split(line)[1:] for line in commands)
    assert "illegal: play" in referee(*check, *PATIENT, cwd=tmp_path, status=1).stdout
    referee(*series, *PATIENT, cwd=tmp_path)
    assert "turn 1 | holding" in referee(*logs, cwd=tmp_path).stdout
    assert "(illegal) happened again" in referee(*rerun, *PATIENT, cwd=tmp_path).stdout
    assert "expert in seat 0" in referee(*play, *PATIENT[2:], cwd=tmp_path).stdout


def test_the_manifest_on_the_bots_page_sets_every_key():
    manifest = parse_manifest(Page("bots.md").blocks("toml")[0].encode(), "bots.md")
    unset = [key for key in manifest.__struct_fields__ if not getattr(manifest, key)]
    assert unset == ["protocol", "address"]  # one rules out those games, and the other is no key
