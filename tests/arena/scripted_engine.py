"""A UCI engine that plays its first legal move, and logs each command. `Mode` breaks it."""

import sys
import threading
import time

import chess

OPTIONS = """\
id name Scripted
option name Mode type combo default well var well var hang var crash var flood var endless \
var illegal var unready var threads
option name Own Score type spin default 0 min -1000 max 1000
option name Threads type spin default 1 min 1 max 4
option name Own Book type check default false
option name File type string default <empty>
uciok"""
options, board = {"Mode": "well", "Own Score": "0"}, chess.Board()


def work():
    while time.thread_time() < 0.2:
        pass


def go(mode):
    print(f"info depth 7 multipv 1 score cp {options['Own Score']} pv a2a3")
    print("info depth 8 multipv 2 score cp 999\ninfo depth 9 score cp 888 lowerbound")
    print("info string score cp 777 and \x1b[2J thinking", flush=True)
    if mode == "hang":
        time.sleep(600)
    if mode == "crash":
        sys.exit("assertion failed in search.c")
    if mode in ("flood", "endless"):
        print(("info nodes 1\n" if mode == "flood" else "x") * 300_000, end="", flush=True)
        time.sleep(600)
    if mode == "threads":
        (thread := threading.Thread(target=work)).start()
        thread.join()
    print("bestmove", "a1a1" if mode == "illegal" else min(map(str, board.legal_moves)), "ponder x")


for line in sys.stdin:
    sys.stderr.write(f"> {line}")
    match line.split():
        case ["uci"]:
            print(OPTIONS)
        case ["setoption", *_]:
            name, value = line.removeprefix("setoption name ").strip().split(" value ")
            options[name] = value
            if name == "File":
                with open(value) as file:  # noqa: PTH123
                    print("info string read", file.read())
        case ["ucinewgame"] if options["Mode"] == "unready":
            time.sleep(600)
        case ["isready"]:
            print("readyok")
        case ["position", *_]:
            start, _, moves = line.removeprefix("position ").partition(" moves ")
            board = chess.Board(start[4:]) if start.startswith("fen") else chess.Board()
            for move in moves.split():
                board.push_uci(move)
        case ["go", *_]:
            go(options["Mode"])
        case ["quit"]:
            break
    sys.stdout.flush()
