"""Asking a contest's pages over HTTP, as a browser without scripts does."""

import contextlib
import io
import zipfile

import httpx

from tests.contest.server.serving import PLAYER

GAME = '''\
from referee.rules import Game


class Bids(Game):
    """Each names a number.

    The <b>higher</b> number wins.
    """

    name = "bids"
    seats = 2

    def setup(self):
        self.bids = []

    def movers(self):
        return [len(self.bids)] if len(self.bids) < 2 else []

    def legal(self, seat):
        return ["1", "2", "3"]

    def apply(self, seat, move):
        self.bids.append(int(move))

    def view(self, seat):
        return self.bids

    def scores(self):
        return [*self.bids, 0, 0][:2]
'''


def code(before="", each_turn="pass"):
    return PLAYER.format(before=before, each_turn=each_turn)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@contextlib.contextmanager
def visitor(server, token=None, **options):
    """Signed in, if it has a token."""
    usual = {"follow_redirects": True, "timeout": 120, "trust_env": False}
    options = {"base_url": server.web, "headers": {"sec-fetch-site": "same-origin"}} | options
    with httpx.Client(**usual, **options) as client:
        if token:
            assert client.post("/sign-in", data={"token": f" {token}\n"}).url.path == "/me"
        yield client


def bearing(token):
    return {"authorization": f"Bearer {token}"}
