"""Every kit's starter, as `referee bot new` writes it, sent to a contest."""

import pytest

from tests.clients.toolchains import LANGUAGES
from tests.contest.server.serving import Server
from tests.support import eventually, referee

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), keys='bots = ["greedy"]', options="") as server:
        yield server


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_is_accepted_as_it_is_and_plays(language, starter, server, tmp_path):
    flags = ("--server", server.address, "--token", server.token("class"))

    done = referee("submit", starter(language), *flags, cwd=tmp_path)

    assert done.stdout == f"Accepted as {language}@1.\n"
    eventually(lambda: server.played(language))
    server.run("bot", "retire", language)
    assert not server.count("faults")
