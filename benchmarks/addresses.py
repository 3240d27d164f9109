"""python -m benchmarks.addresses plays 50 matches at once between two bots at an address.

The server is on loopback. It waits a second for each move, and fails one request in twenty.
The command exits 1 if a bot has a fault, or if the matches were not all open at once.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from benchmarks.speed.bench import REFEREE, number_in, require_success, running

_FAILING = 1 / 20
_MB = 1_000_000


class SlowServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.random = random.Random(1)
        self.open_seats: set[str] = set()
        self.most_seats = self.requests = self.failed = 0
        self.lock = threading.Lock()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: SlowServer

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server, answer = self.server, {}
        with server.lock:
            fails = server.random.random() < _FAILING
            server.requests, server.failed = server.requests + 1, server.failed + fails
            if "start" in message:
                server.open_seats.add(message["match"])
            elif "end" in message:
                server.open_seats.discard(message["match"])
            server.most_seats = max(server.most_seats, len(server.open_seats))
        if turn := message.get("turn"):
            time.sleep(1)  # before a failure too, which is the worse case
            answer = {"id": turn["id"], "action": random.choice(turn["legal"])}
        body = json.dumps(answer).encode()
        self.send_response(503 if fails else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def memory_of(root: psutil.Process) -> int:
    """Of it and all beneath it. A page that they share counts once."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=50, help="an even number")
    matches = parser.parse_args().matches
    with SlowServer() as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, database = f"http://127.0.0.1:{server.server_port}/play", Path(folder, "a.db")
        words = [*REFEREE, "series", f"{address},name=a", f"{address},name=b", "--db", database]
        flags = ["--game", "memory", "--option", "cards=20", "--move-ms", 10_000]
        began, peak = time.monotonic(), 0
        with running([*words, *flags, "--jobs", matches, "--deals", matches // 2]) as command:
            while command.poll() is None:
                peak = max(peak, memory_of(psutil.Process(command.pid)))
                time.sleep(2)
            require_success(command)
        seconds = time.monotonic() - began
        server.shutdown()
        faults = number_in(database, "SELECT count(fault) FROM seats")
        moves = number_in(database, "SELECT sum(moves) FROM seats")
    print(f"{server.most_seats // 2} of {matches} matches at once, with {faults} faults")
    print(
        f"{moves:,} moves in {seconds:.0f} s; {server.failed} of {server.requests:,} POSTs failed"
    )
    print(f"{peak / _MB:,.0f} MB at most, {peak / matches / _MB:.0f} MB for each match")
    return int(faults > 0 or server.most_seats < 2 * matches)


if __name__ == "__main__":
    sys.exit(main())
