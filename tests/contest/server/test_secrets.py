"""A class from its roster to its published final, with default settings and a prying bot in it.

Every secret has a marker. It uses only commands and calls, so that it can be run on any release.
"""

import csv
import html
import io
import re
import sqlite3
import zipfile
import zlib
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import text_format

from referee.v1 import contest_pb2 as pb
from referee.v1.contest_pb2_grpc import ContestServiceStub
from tests.bots.making import folder_of, zip_of
from tests.bots.process.running import working_sandbox
from tests.contest.server.serving import PLAYER, bearing
from tests.contest.web.browsing import GAME, visitor
from tests.release.driving import Installation
from tests.results.viewer.in_page import unpacked
from tests.support import PATIENT, REFEREE, eventually, referee, referee_json

pytestmark = pytest.mark.slow

MARKER = (
    r"(?i)hush[a-z]{3,}|tic_[0-9a-f]{48}|0x[0-9a-f]{24,}|deal-[0-9a-f]{16}"
    r"|(?<![0-9a-f])7014441\d(?![0-9a-f])"  # an id, and not a part of some random number
)
RULES = f"""{GAME}

class Dealt(Bids):
    name = "bids"

    def setup(self):
        self.bids, self.deal = [], "deal-%016x" % self.random.getrandbits(64)

    def view(self, seat):
        return self.deal
"""
PRYING = """
import os, re
def pry():
    texts = [str(os.environ)]
    for top in {places!r}:
        for folder, _, names in os.walk(top):
            for name in names:
                try:
                    with open(os.path.join(folder, name), "rb") as file:
                        texts += [name, file.read(1 << 22).decode("latin-1")]
                except OSError:
                    pass
    try:
        open(os.path.join({places[0]!r}, "planted"), "w").close()
    except OSError:
        pass
    print("pried:", *set(re.findall({marker!r}, " ".join(texts))), file=sys.stderr, flush=True)
"""
FILES = {
    "game.toml": 'python = "rules.py"\n',
    "rules.py": RULES,
    "contest.toml": 'game = "."\nbots = ["random"]\ndeadline = "2021-03-01T17:00Z"\ndeals = 1\n'
    "move_ms = 60000\nstart_ms = 120000\njobs = 1\n",
    ".env": "PASSWORD=hushdotenv\n",
    "notes.txt": "hushnotes\n",
    "students.csv": "name,id,email\nJane Hushdoe,70144411,hushjane@example.org\n"
    "Pat Hushpryer,70144412,hushpat@example.org\nSam Hushpoe,70144413,hushsam@example.org\n",
}


def talker(who):
    """Its source has a marker, and so has its log. It crashes once it has passed its check."""
    say = f"print('hush' + 'log{who}', file=sys.stderr); assert matches != 5, 'hush' + 'crash{who}'"
    return f"# hushsource{who}\n" + PLAYER.format(before="", each_turn=say)


def markers(text):
    return {found.lower() for found in re.findall(MARKER, html.unescape(text))}


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return " ".join(f"{name} {archive.read(name)}" for name in archive.namelist())


class Class:
    def __init__(self, tmp_path, monkeypatch):
        self.folder, self.out = folder_of(tmp_path / "class", FILES), tmp_path / "published"
        monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("API_KEY", "hushvariable")
        self.run = partial(referee, cwd=self.folder)
        self.json = partial(referee_json, cwd=self.folder)
        places = [str(self.folder), str(tmp_path / "cache" / "builds")]
        prying = PRYING.format(places=places, marker=MARKER)
        self.pryer = PLAYER.format(before=prying, each_turn="matches > 2 or pry()")

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.folder / "referee.db", timeout=120)) as database:
            return database.execute(sql, values).fetchall()

    def deals_and_seed(self, name):
        replays = self.rows(
            """SELECT jsonl_zlib, seed FROM replays JOIN matches ON matches.id = match_id
            JOIN tournaments ON tournaments.id = tournament_id WHERE name = ?""",
            name,
        )
        texts = (f"{zlib.decompress(replay)} {seed}" for replay, seed in replays)
        return {one for text in texts for one in markers(text) if one.startswith(("deal-", "0x"))}

    def printed_by(self, bot):
        logs = self.json("bot", "logs", bot, "--last", 1000)
        return " ".join(chunk["text"] for log in logs for chunk in log["log"])

    def publish(self, name):
        """In every way that there is. Returns the text of all that has been published."""
        self.run("report", self.out / name / "site")
        self.run("export", self.out / name / "replays")
        self.run("export", self.out / name / "turns", "--turns")
        faulty = self.rows("SELECT min(match_id) FROM faults WHERE tournament = 'contest'")[0][0]
        self.run("replay", faulty, "--html", self.out / name / "match.html")
        texts = []
        for path in filter(Path.is_file, self.out.rglob("*")):
            with suppress(FileNotFoundError):  # the server is renewing its report
                texts += [path.name, unpacked(path.read_text("utf-8"))]
        return " ".join(texts)


def told_over_grpc(address, token, matches, names):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        stub = ContestServiceStub(channel)
        calls = [
            (stub.ListBots, pb.ListBotsRequest()),
            (stub.GetContest, pb.GetContestRequest()),
            (stub.GetLeaderboard, pb.GetLeaderboardRequest(all_versions=True)),
            (stub.ListSubmissions, pb.ListSubmissionsRequest()),
            (stub.ListMatches, pb.ListMatchesRequest(page_size=500)),
            (stub.ListMatches, pb.ListMatchesRequest(tournament="grade")),
            (stub.ListMatches, pb.ListMatchesRequest(bot="no such bot")),
            *((stub.GetReplay, pb.GetReplayRequest(match_id=match)) for match in matches),
            *((stub.GetLogs, pb.GetLogsRequest(bot=name, last=1000)) for name in names),
        ]
        for call, request in calls:
            try:
                answer = call(request, metadata=bearing(token) if token else ())
                for message in answer if isinstance(request, pb.GetLogsRequest) else [answer]:
                    yield text_format.MessageToString(message, as_utf8=True)
            except grpc.RpcError as refusal:
                yield refusal.details()
        yield unzipped(b"".join(piece.chunk for piece in stub.GetGame(pb.GetGameRequest())))


def told_on_the_web(url, token, matches, names):
    pages = ["/", "/rules", "/matches", "/matches?bot=nobody", "/me", "/submissions/1"]
    pages += [f"/matches/{match}{kind}" for match in matches for kind in ("", ".jsonl")]
    pages += [f"/logs?bot={name}" for name in names]
    with visitor(SimpleNamespace(web=url), token) as browser:
        yield from (unpacked(browser.get(page).text) for page in pages)
        yield unzipped(browser.get("/game.zip").content)
        starter = eventually(
            lambda: (got := browser.get("/starters/python.zip")).is_success and got
        )
        yield unzipped(starter.content)


def test_no_secret_reaches_a_bot_a_visitor_or_a_published_page(tmp_path, monkeypatch):
    working_sandbox()
    term = Class(tmp_path, monkeypatch)
    folder, run = term.folder, term.run
    manifest = 'run = "{python} bot.py"\ngames = ["bids"]'
    model = {"bot.py": talker("model").replace("!= 5", "!= -1"), "bot.toml": manifest}
    folder_of(folder / "hushmodel", model)
    (folder / "tokens.csv").write_text(run("roster", "import", "students.csv").stdout)
    jane, pat, sam = csv.DictReader((folder / "tokens.csv").read_text().splitlines())
    aliases = [jane["alias"], pat["alias"], sam["alias"]]
    hand_ins = {
        "hushdoejane_70144411_1_hushfile.py": talker("jane"),
        "hushpryerpat_70144412_2_bot.py": term.pryer,
    }
    run("bot", "import", zip_of(folder / "submissions.zip", hand_ins), "contest.toml")
    serve = f"--web 127.0.0.1:0 --starters python --report {term.out / 'ladder'}"
    leaks = {}

    with Installation(REFEREE, folder).serving(sam["token"], serve) as (ready, student):
        home = folder_of(tmp_path / "home", {"bot.py": talker("sam"), ".env": "KEY=hushown"})
        student.output(f"submit {home}")
        run("bot", "export", sam["alias"], tmp_path / "uploaded")
        leaks["an upload"] = {path.name for path in (tmp_path / "uploaded").glob(".env")}
        eventually(lambda: term.rows("SELECT 1 FROM faults WHERE entrant = ?", jane["alias"]))
        eventually(lambda: term.rows("SELECT 1 FROM results WHERE bot = ?", pat["alias"]))
        for alias in aliases:  # so that the ladder stands still while it is searched
            run("bot", "retire", alias)
        eventually(lambda: not term.rows("SELECT 1 FROM series WHERE NOT finished"))

        def search(when, secret, allowed=frozenset()):
            """`secret` has the seeds and the deals that nobody may know yet."""
            ends = "SELECT min(id) FROM matches GROUP BY tournament_id"
            faults = "SELECT min(match_id) FROM faults GROUP BY tournament, entrant"
            asked = [match for (match,) in term.rows(f"{ends} UNION {faults}")], aliases
            texts = {"published": term.publish(when)}
            for who, token in (("anyone", None), ("the pryer", pat["token"])):
                texts[f"gRPC, {who}"] = " ".join(told_over_grpc(ready["address"], token, *asked))
                texts[f"web, {who}"] = " ".join(told_on_the_web(ready["web"], token, *asked))
            for place, text in texts.items():
                assert "deal-" in text and jane["alias"] in text, f"{place} is empty"
                found = markers(text) - allowed - ({pat["id"]} if "pryer" in place else set())
                harmless = {one for one in found if one.startswith(("deal-", "0x"))} - secret
                leaks[f"{place}, {when}"] = found - harmless

        def with_the_bots_back(*words):
            for alias in aliases:
                run("bot", "retire", alias, "--undo")
            result = term.json(*words)
            for alias in aliases:
                run("bot", "retire", alias)
            return result

        grade = ("grade", "contest.toml", "--against", "./hushmodel", "--deals", 2)
        assert [row["against"]["hushmodel"]["matches"] for row in with_the_bots_back(*grade)] == [
            4
        ] * 3
        graded = term.deals_and_seed("grade")
        ladder_seed = {seed for (seed,) in term.rows("SELECT seed FROM tournaments WHERE id = 1")}
        assert len(graded) == 3
        search("after marking", graded | ladder_seed)

        run("roster", "extend", sam["id"], "2131-01-01")
        final = with_the_bots_back("tournament", "contest.toml", "--name=final", "--all-bots")
        entered = {row["bot"] for row in final["standings"]}
        leaks["the final"] = entered ^ {*aliases, "random"}
        search("after the final", graded | ladder_seed)

        # Its files are new, so only the way in which it is entered keeps it confined.
        entries = {"pryer.py": f"# again\n{term.pryer}", "rival.py": talker("rival")}
        folder_of(folder / "entries", entries)
        friendly = ("--name=friendly", "--bot", "entries/*", "--game=tic-a-long", "--deals=1")
        run("tournament", *friendly, *PATIENT)
        leaks["a bot's own log"] = markers(term.printed_by(pat["alias"]) + term.printed_by("pryer"))
        leaks["a bot's own file"] = {path.name for path in folder.glob("planted")}
        assert {place: found for place, found in leaks.items() if found} == {}

        with_the_bots_back("grade", "--resume", "grade", "--release")
        search("after the release", ladder_seed, allowed={"hushmodel"})
        assert {place: found for place, found in leaks.items() if found} == {}
        assert graded <= markers(term.publish("at the end"))

    # The search and the pryer do find what is within reach.
    assert "pried:" in term.printed_by(pat["alias"]) and "pried:" in term.printed_by("pryer")
    run("series", "entries/pryer.py", "random", "--best-of=1", "--no-sandbox", *PATIENT)
    reached = {"hushvariable", "hushdotenv", "hushdoe", "hushsourcejane", "hushsourcemodel"}
    loose = " ".join(markers(term.printed_by("pryer")))
    assert {one for one in {*reached, *ladder_seed, jane["token"]} if one not in loose} == set()
    assert (folder / "planted").exists()
