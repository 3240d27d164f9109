"""As a script, plays for a bot at an address: JSON lines on one side, and HTTP on the other.

It says hello again when a `start` or an `end` has been delivered. It never gives up waiting, since
the referee keeps the deadlines. Nothing that it prints quotes the address or what the server
wrote, as either may hold a key.
"""

import json
import secrets
import sys
import time
import tomllib
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx

_ANSWER_LIMIT = 256 * 1024  # with its white space
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0  # seconds
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
_NO_PROXY = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
_BUSY = (429, 502, 503, 504)
_FIXES = {
    **dict.fromkeys((301, 302, 303, 307, 308), " Give the address that it leads to."),
    **dict.fromkeys((401, 403), " Check the key or the password in the address."),
    **dict.fromkeys((404, 405), " Check the path, and that the server takes any POST there."),
}


class _Relay:
    def __init__(self, address: str) -> None:
        self._url = httpx.URL(address)
        verify = self._url.scheme == "https"  # loading the certificates takes a while
        self._client = httpx.Client(headers=_HEADERS, timeout=None, verify=verify, mounts=_NO_PROXY)
        self._match = secrets.token_hex(16)
        self._longest_pause = _LONGEST_PAUSE

    def greet(self) -> None:
        """A server need not understand a hello. It has only to be there, and to let us in."""
        self._request("HEAD", "hello", None, retried=_BUSY)
        try:
            status = self._once("POST", {"hello": {}})[0].status_code
        except httpx.TransportError:
            return
        if status in _FIXES:
            sys.exit(_refusal("hello", status))

    def deliver(self, message: dict[str, Any]) -> object:
        """Returns what to tell the referee."""
        (kind,) = message
        if kind == "start":
            self._match = secrets.token_hex(16)
        status, body = self._request("POST", kind, message, retried=(429, *range(500, 600)))
        if status >= 300:
            sys.exit(_refusal(kind, status))
        if kind == "start" and (move_ms := message[kind].get("move_ms")):
            self._longest_pause = move_ms / 8000  # so that a move gets several tries
        return _answer(body) if kind == "turn" else {"hello": {}}

    def _request(
        self, method: str, kind: str, message: object, retried: tuple[int, ...]
    ) -> tuple[int, bytes]:
        pause = _FIRST_PAUSE
        while True:
            try:
                response, body = self._once(method, message)
                if (status := response.status_code) not in retried:
                    return status, body
                problem, wanted = _refusal(kind, status), response.headers.get("Retry-After", "")
            except httpx.TransportError as error:
                cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
                problem, wanted = f"The connection failed: {cause}.", ""
            print(problem, file=sys.stderr, flush=True)
            time.sleep(min(max(pause, float(wanted.isdecimal() and wanted)), self._longest_pause))
            pause *= 2

    def _once(self, method: str, message: Any) -> tuple[httpx.Response, bytes]:
        content = message and json.dumps({**message, "match": self._match}, separators=(",", ":"))
        body = b""
        with self._client.stream(method, self._url, content=content) as response:
            for piece in response.iter_raw():
                if len(body := body + piece) > _ANSWER_LIMIT:
                    break
        return response, body


def _refusal(kind: str, status: int) -> str:
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    return f"The server answered `{kind}` with HTTP {status}{phrase}.{_FIXES.get(status, '')}"


def _answer(body: bytes) -> object:
    if len(body) > _ANSWER_LIMIT:
        sys.exit("The server's answer is over the limit of 64 KiB.")
    try:
        answer = json.loads(body)
        if isinstance(answer["action"], dict):
            return {"id": answer.get("id"), "action": answer["action"]}
    except (ValueError, RecursionError, TypeError, KeyError):
        pass
    sys.exit("""The server's answer is not JSON such as {"id": 7, "action": {"move": "3"}}.""")


def _say(message: object) -> None:
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
    sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
    sys.stdout.flush()


if __name__ == "__main__":
    try:
        relay = _Relay(tomllib.loads(Path("bot.toml").read_text("utf-8"))["address"])
    except (httpx.InvalidURL, ValueError, ImportError) as error:  # the last for a SOCKS proxy
        sys.exit(f"The address, or the proxy for it, cannot be used: {type(error).__name__}.")
    relay.greet()
    _say({"hello": {}})
    for line in sys.stdin.buffer:
        _say(relay.deliver(json.loads(line)))
