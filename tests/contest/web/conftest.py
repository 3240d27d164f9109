import pytest

from referee.results.store import Store
from tests.contest.classroom.enrolling import enrolled
from tests.contest.server.serving import Server
from tests.contest.web.browsing import GAME, bearing, code, visitor, zipped
from tests.support import eventually

KEYS = """game = "../bids.py"
bots = ["random"]
title = "Spring <i>term</i>"
deadline = "2021-03-01T17:00Z"
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A class whose deadline has passed. Jane's bot prints her name, and crashes now and then."""
    home = tmp_path_factory.mktemp("web")
    (home / "bids.py").write_text(GAME)
    server = Server(home / "server", "--web", "127.0.0.1:0", keys=KEYS, options="")
    with Store(server.db, create=True) as store:
        students = "name,id,email\nJane Quixote,s7712345,quixote@x.org\nAl Li,2,\n"
        server.jane, server.al = enrolled(store, students)
    talk = "print('<u>Quixote</u> thinks', file=sys.stderr); assert matches < 5, 'Jane Quixote'"
    bot = zipped({"s7712345/quixote.py": code(each_turn=talk)})
    with server:
        with visitor(server) as anyone:
            sent = anyone.post(
                "/api/submissions?wait", content=bot, headers=bearing(server.jane.token)
            )
        server.sent = sent.json()
        assert (sent.status_code, server.sent["status"]) == (201, "accepted"), server.sent
        eventually(lambda: server.count("faults"))
        yield server
