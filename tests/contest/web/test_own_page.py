"""What a student is told of their own bot, and staying signed in."""

import html
import re
import time

import pytest

from referee.results.store import Store
from tests.bots.making import folder_of
from tests.contest.classroom.enrolling import enrolled
from tests.contest.server.serving import Server, player
from tests.contest.web.browsing import GAME, code, visitor
from tests.support import eventually

pytestmark = pytest.mark.slow


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", page.text)).split())


def test_the_page_says_which_version_plays_and_which_is_marked_and_why(tmp_path):
    (tmp_path / "bids.py").write_text(GAME)  # in TIC a bot can lose with no turn, so with no log
    keys = 'game = "../bids.py"\nbots = ["random"]\ndeadline = "2021-03-02T12:00Z"'
    server = Server(tmp_path / "server", "--web", "127.0.0.1:0", keys=keys, options="")
    with Store(server.db, create=True) as store:
        ((jane, token),) = enrolled(store, "name,id\nJane Doe,4411\n")

    def hand_in(name, *at):
        folder = folder_of(tmp_path / name, {"4411.py": f"# {name}\n{code()}"})
        server.run("bot", "import", folder, "contest.toml", *at)

    with server, visitor(server, token) as browser:

        def says(*sentences):
            text = text_of(browser.get("/me"))
            assert [one for one in sentences if one not in text] == [], text

        talker = player(tmp_path / "late", each_turn="print('pondering', file=sys.stderr)")
        server.submit("4411", talker)
        says("Version 1 plays", "Version 1 will be marked as late, since none came in time.")

        hand_in("earlier", "--at", "2021-03-01T12:00Z")
        says("Version 1 plays", "Version 2 will be marked, since", "Version 1 came late.")
        eventually(lambda: re.search(r"Rank ?\d of 2", text_of(browser.get("/me"))))
        link = eventually(lambda: re.search(r'href="([^"]+)">Its log', browser.get("/me").text))
        assert "pondering" in browser.get(html.unescape(link[1])).text

        hand_in("undated")
        says("Version 1 plays", "Version 2 will be marked", "Version 3 was handed in with no time")

        server.run("exclude", f"{jane.alias}@1", "--why", "copied")
        says("No version plays, since the organiser has excluded it", "Version 2 will be marked")
        server.run("bot", "retire", jane.alias)
        says("No version plays", "No version will be marked, since the organiser has retired it")


def test_a_sign_in_outlasts_a_restart_until_it_expires_and_returns_to_the_page(tmp_path):
    server = Server(tmp_path / "server", "--web", "127.0.0.1:0", "--private", keys="bots = []")
    token, wanted = server.token("ann"), "/matches?before=7"

    def restart(sql="SELECT 1", *values):
        server.stop()
        server.rows(sql, *values)
        server.flags = ("--web", server.web.removeprefix("http://"), "--private")
        server.start()

    with server, visitor(server, token) as ann:
        (cookie,) = ann.cookies.jar
        ((key, ends_at),) = server.rows("SELECT sha256, ends_at FROM sessions")
        assert key != cookie.value and 13.9 < (ends_at - time.time()) / 86_400 <= 14
        restart()
        assert ann.get(wanted).url == server.web + wanted

        restart("UPDATE sessions SET ends_at = ?", time.time() + 5)
        form = eventually(lambda: (page := ann.get(wanted)).url.path == "/sign-in" and page)
        assert "has expired" in form.text
        assert ann.post(form.url, data={"token": token}).url == server.web + wanted
        assert server.count("sessions") == 1

        for elsewhere in ("//other.invalid", "/\\other.invalid", "https://other.invalid"):
            sent = ann.post(
                "/sign-in",
                params={"next": elsewhere},
                data={"token": token},
                follow_redirects=False,
            )
            assert sent.headers["location"] == "/me"
