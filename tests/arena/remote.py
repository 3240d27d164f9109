"""A web server on loopback that plays as a bot, and what it heard."""

import json
import random
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append(message)
        self.server.keys.add((self.path, self.headers["Authorization"]))
        turn = message.get("turn")
        usual = turn and {"id": turn["id"], "action": random.choice(turn["legal"])}
        status, body = self.server.behave(message) or (200, json.dumps(usual, indent=2))
        with suppress(ConnectionError):
            if status:  # otherwise it hangs up
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body.replace("PATH", self.path).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(behave=lambda message: None):
    """`behave` may return a status and a body in place of the usual answer."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.keys, server.behave = [], set(), behave
        server.name = f"127.0.0.1:{server.server_port}"
        server.address = f"http://me:hunter2@{server.name}/pathkey/play?key=querykey"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def conversations(server):
    by_match = defaultdict(list)
    for message in server.heard:
        if "hello" not in message:
            by_match[message["match"]].append(message)
    return list(by_match.values())


def kind_of(message):
    return next(key for key in message if key != "match")


def turn_of(message):
    return message.get("turn", {}).get("id", 0)


def faults(folder):
    with closing(sqlite3.connect(folder / "referee.db")) as db:
        return [kind for (kind,) in db.execute("SELECT fault FROM seats WHERE fault IS NOT NULL")]
