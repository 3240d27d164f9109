"""A program written against a release's commands or Python names keeps working."""

import pytest

from tests.bots.process.running import working_sandbox
from tests.release import surface
from tests.release.frozen import every_release, for_each, lost_keys, narrowings, recorded


def assert_holds(was, now):
    assert now["status"] == was["status"]
    assert lost_keys(was, now) == []


@every_release
def test_no_command_or_flag_is_lost(release):
    assert narrowings(recorded(release, "surface")["commands"], surface.commands()) == []


@every_release
def test_no_python_name_or_parameter_is_lost(release):
    assert narrowings(recorded(release, "surface")["python"], surface.python_names()) == []


@for_each("line", lambda release: recorded(release, "commands")["other"])
def test_a_command_keeps_its_status_and_keys(release, line, in_process):
    if "--dry-run" in line:
        working_sandbox()  # the database has one of its bots as submitted
    assert_holds(recorded(release, "commands")["other"][line], in_process(line))


@pytest.mark.slow
@for_each("line", lambda release: recorded(release, "commands")["playing"])
def test_a_command_that_plays_keeps_its_status_and_keys(release, line, today):
    working_sandbox()  # the database has one of its bots as submitted
    assert_holds(recorded(release, "commands")["playing"][line], today.run(line))


@pytest.mark.slow
@for_each("line", lambda release: recorded(release, "commands")["sandboxed"])
def test_a_command_in_the_sandbox_keeps_its_status_and_keys(release, line, today):
    working_sandbox()
    assert_holds(recorded(release, "commands")["sandboxed"][line], today.run(line))


@pytest.mark.slow
@every_release
def test_the_contest_goes_on_with_its_tokens(release, today):
    working_sandbox()
    commands = recorded(release, "commands")
    with today.serving(commands["server"]["token"]) as (ready, client):
        assert lost_keys(commands["server"]["ready"], ready) == []
        assert ready["contest"] == commands["server"]["ready"]["contest"]
        for line, was in commands["served"].items():
            assert_holds(was, client.run(line))
