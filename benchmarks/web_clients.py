"""Browsers for `benchmarks.service`: contestants who use the pages, and clients that dawdle."""

import contextlib
import random
import re
import socket
import time
from itertools import count
from threading import Event

import httpx

POLL_SECONDS = 5  # as an open page does
DAWDLERS = 40


class WebLoad:
    def __init__(self, url: str, stop: Event, submit_seconds: float) -> None:
        self._url, self._stop, self._submit_seconds = url, stop, submit_seconds
        self.acknowledged: list[int] = []
        self.page_seconds: list[float] = []
        self.replay_seconds: list[float] = []
        self.replays_put_off = 0
        self.dawdlers_dropped = 0

    def browse(self, files: dict[str, str], name: str, token: str) -> None:
        """Upload the files as a folder now and then, and keep pages open in between."""
        lots, headers = random.Random(name), {"sec-fetch-site": "same-origin"}
        with httpx.Client(
            base_url=self._url,
            headers=headers,
            follow_redirects=True,
            timeout=300,
            trust_env=False,
            limits=httpx.Limits(keepalive_expiry=1),  # unlike a browser, it does not try again
        ) as client:
            client.post("/sign-in", data={"token": token}).raise_for_status()
            for version in count(1):
                folder = [
                    ("folder", (f"{name}/{file}", f"{text}# {name}, version {version}\n"))
                    for file, text in files.items()
                ]
                path = client.post("/submissions", files=folder).raise_for_status().url.path
                self.acknowledged.append(int(path.rpartition("/")[2]))
                while "/cancel" in self._get(client, path):
                    time.sleep(1)
                next_upload = time.monotonic() + lots.uniform(0, 2 * self._submit_seconds)
                while time.monotonic() < next_upload:
                    if self._stop.wait(lots.uniform(0, 2 * POLL_SECONDS)):
                        return
                    self._get(client, "/me")
                    if replays := re.findall(r"/matches/\d+", self._get(client, "/")):
                        self._open_replay(client, lots.choice(replays))

    def dawdle(self) -> None:
        """Send half a request, and do so again whenever the server hangs up."""
        url = httpx.URL(self._url)
        while not self._stop.is_set():
            with socket.create_connection((url.host, url.port)) as connection:
                connection.sendall(b"GET / HTTP/1.1\r\n")
                with contextlib.suppress(ConnectionResetError):
                    connection.recv(1)
            self.dawdlers_dropped += not self._stop.is_set()

    def _get(self, client: httpx.Client, path: str) -> str:
        page = client.get(path).raise_for_status()
        self.page_seconds.append(page.elapsed.total_seconds())
        return page.text

    def _open_replay(self, client: httpx.Client, path: str) -> None:
        page = client.get(path)
        if page.status_code == httpx.codes.TOO_MANY_REQUESTS:
            self.replays_put_off += 1
        else:
            self.replay_seconds.append(page.raise_for_status().elapsed.total_seconds())
