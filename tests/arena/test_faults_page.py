import re

from tests.arena.hosting import only_fault, program
from tests.support import ROOT

PAGE = (ROOT / "docs" / "faults.md").read_text(encoding="utf-8")


def test_the_example_bot_gets_the_fault_that_is_shown():
    code, detail = re.findall(r"^```\w+\n(.*?)\n```$", PAGE, re.DOTALL | re.MULTILINE)
    assert only_fault(program(code)).detail == detail


def test_every_phrase_that_a_reader_might_look_up_is_in_a_message():
    table = PAGE.partition("## Messages and their causes")[2].partition("##")[0]
    phrases = re.findall(r"`(.*?)`", "".join(re.findall(r"^\|.*?\|", table, re.MULTILINE)))
    files = [*ROOT.glob("referee/arena/*.py"), *ROOT.glob("referee/wire/*.py")]
    files.append(ROOT / "referee/games/actions.py")
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    assert len(phrases) > 15
    assert [phrase for phrase in phrases if phrase not in source] == []
