"""What --web needs before it starts, and a private contest with TLS."""

import socket
import ssl
import sys

import pytest

from referee.contest.web import open_web_front
from referee.contest.web.pages import manual_sections
from referee.contest.web.starters import kit_for_source
from referee.errors import InputError
from referee.games.registry import GAMES
from tests.contest.server.certificates import certificate
from tests.contest.server.serving import Server, player
from tests.contest.web.browsing import bearing, visitor, zipped


def test_what_stands_in_the_way_of_starting_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for listen, starters, words in [
            ("8080", None, "--web '8080': write it as HOST:PORT"),
            ("0.0.0.0:0", None, "--tls-cert"),
            ("127.0.0.1:0", "python,cobol", "no kit for 'cobol'"),
            (f"127.0.0.1:{taken.getsockname()[1]}", None, "Change --web"),
        ]:
            with pytest.raises(InputError, match=words):
                open_web_front(listen, None, None, None, False, starters)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(InputError, match=r'pip install "\.\[web\]"'):
        open_web_front("127.0.0.1:0", None, None, None, False, None)


@pytest.mark.parametrize("game", GAMES)
def test_each_built_in_game_has_its_rules_with_no_dead_link(game):
    page = "".join(manual_sections(game))
    assert "<h2>Rules</h2>" in page and ("<h2>Cards</h2>" in page) == (game != "chess")
    assert "<a " not in page and "style=" not in page


def test_which_source_files_need_a_starter():
    needs = {"Bot.java": "java", "a.GO": "go", "a.rs": "rust", "a.cc": "cpp", "a.py": None}
    for file, language in (needs | {"a.js": None}).items():
        kit = kit_for_source(file, b"")
        assert (kit and kit.name) == language
    assert kit_for_source("a.js", b'import { run } from "./kit/index.js";').name == "javascript"


@pytest.mark.slow
def test_a_private_contest_with_tls_shares_its_limits_with_grpc(tmp_path):
    cert, key = certificate(tmp_path)
    flags = ["--web", "localhost:0", "--tls-cert", cert, "--tls-key", key, "--private"]
    flags += ["--submissions-per-hour", "1", "--starters", "python"]
    with Server(tmp_path / "server", *flags, keys='bots = []\ntitle = "Hush"') as server:
        trust, token = ssl.create_default_context(cafile=cert), server.token("ann")
        assert server.web.startswith("https://localhost:")
        with visitor(server, verify=trust) as anyone:
            for path in ("/", "/rules", "/matches/1", "/starters/python.zip", "/game.zip"):
                page = anyone.get(path)
                assert page.url.path == "/sign-in" and "Hush" not in page.text
            signed = anyone.post("/sign-in", data={"token": token}, follow_redirects=False)
            for mark in ("__Host-", "Secure", "HttpOnly", "SameSite"):
                assert mark in signed.headers["set-cookie"]
            home = anyone.get("/").text
            assert "Hush" in home and home.count("/starters/") == 1
            assert "<h2>Rules</h2>" in anyone.get("/rules").text
            assert "no Go starter" in anyone.post("/submissions", files={"file": ("a.go", "")}).text

            address = server.address.replace("127.0.0.1", "localhost")
            reach = ("--server", address, "--token", token, "--ca", cert)
            server.run("submit", player(tmp_path / "mine"), *reach)
            again = anyone.post("/api/submissions", content=zipped({}), headers=bearing(token))
            assert again.status_code == 429 and "1 submission an hour" in again.json()["error"]
