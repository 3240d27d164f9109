"""The pages on running a class and on hosting a server, followed as a teacher would."""

import contextlib
import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import indent

import grpc
import pytest
from google.protobuf import text_format

from referee.v1 import contest_pb2 as pb
from referee.v1.contest_pb2_grpc import ContestServiceStub
from tests.bots.making import zip_of
from tests.bots.process.running import working_sandbox
from tests.contest.server.serving import PLAYER, bearing
from tests.manual import Page, examples, script
from tests.results.viewer.in_page import unpacked
from tests.support import REFEREE, ROOT, eventually, referee_json, require

pytestmark = pytest.mark.slow


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode() + done.stderr.decode()


@contextlib.contextmanager
def serving(words, folder):
    """Gives its port."""
    command = [*REFEREE, *words, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r":(\d+)", server.stdout.readline())[1]
        finally:
            server.terminate()
    assert server.returncode == 0


def test_the_first_try_on_one_machine(tmp_path):
    working_sandbox()
    block = Page("hosting.md").block("referee submit")
    with serving(["serve"], tmp_path) as port:
        assert examples(block)[-1][1] in shell(script(block).replace("7125", port), tmp_path)
        eventually(lambda: referee_json("matches", "--bot", "my-bot", cwd=tmp_path))


def test_the_rehearsal_of_a_class_prints_what_the_page_shows(tmp_path):
    working_sandbox()
    page = Page("class.md")
    page.text = page.text.replace("--deals 200", "--deals 2").replace("2031-", "2131-")
    page.follow(tmp_path)
    assert rows_of(tmp_path / "marks.csv")["Jane Doe"]["status"] == "on time"
    assert (tmp_path / "results/index.html").exists()


def canvas_download(folder, *students):
    """Each bot prints its author's name. Kim's is Jane's, with other names for things."""
    own = (ROOT / "referee/games/tic/grid_solver.py").read_text(encoding="utf-8")
    files = {}
    for student in students:
        code = PLAYER.format(before="", each_turn=f"print({student!r}, file=sys.stderr)")
        files[f"{student}_1_bot.py"] = code
        if student.startswith(("doejane", "loekim")):
            files[f"{student}_1_bot.py"] += (
                f"if False:\n{indent(own.replace('cell', student), ' ')}"
            )
    zip_of(folder / "submissions.zip", files)


def told_by_server(folder, port):
    """To a student: every list, and every replay that is not held back."""
    trusted = grpc.ssl_channel_credentials((folder / "cert.pem").read_bytes())
    with grpc.secure_channel(f"localhost:{port}", trusted, [("grpc.enable_http_proxy", 0)]) as line:
        stub, sam = ContestServiceStub(line), bearing((folder / "sam.token").read_text().strip())
        matches = stub.ListMatches(pb.ListMatchesRequest(page_size=1000), metadata=sam).matches
        told = [
            stub.GetContest(pb.GetContestRequest()),
            stub.ListBots(pb.ListBotsRequest(), metadata=sam),
            stub.GetLeaderboard(pb.GetLeaderboardRequest(), metadata=sam),
            *matches,
            *(stub.GetReplay(pb.GetReplayRequest(match_id=one.id)) for one in matches),
        ]
    text = "".join(text_format.MessageToString(one, as_utf8=True) for one in told)
    return {one.tournament for one in matches}, text


def rows_of(file):
    with file.open(encoding="utf-8") as table:
        return {row["name"]: row for row in csv.DictReader(table)}


def test_from_the_roster_to_the_marks_and_nothing_published_names_a_student(tmp_path):
    working_sandbox()
    require(shutil.which("openssl"), "openssl")
    page, hosting, entering = pages = [Page(f"{name}.md") for name in ("class", "hosting", "bots")]
    # The deadline is over, and the extension is not.
    for shown, here in {
        "contest.example.org": "localhost",
        "/var/www/contest": "site",
        " --listen 0.0.0.0:7125": "",
        "2031-03-01": "2021-03-01",
        "2031-03-08": "2131-03-08",
        "deals = 5": "deals = 1\nmove_ms = 60000\nstart_ms = 120000\njobs = 1",
        "--deals 200": "--deals 2",
        "import hand-ins": "import submissions.zip",
    }.items():
        for one in pages:
            one.text = one.text.replace(shown, here)

    def commands(*phrases):
        return "".join(script(page.block(phrase)) for phrase in phrases)

    take_in, grade = commands("bot import"), commands("--against", "marks.csv")
    unit = hosting.blocks("ini")[0].replace("\\\n", "")
    _, *serve = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    (tmp_path / "contest.toml").write_text(page.blocks("toml")[0])
    (tmp_path / "students.csv").write_text(page.blocks("csv")[0], encoding="utf-8")

    def marks():
        rows = rows_of(tmp_path / "marks.csv").values()
        return {row["name"].split()[0]: (row["status"], row["greedy_matches"]) for row in rows}

    canvas_download(tmp_path, "doejane_70144411", "loekim_70144415")
    shell(script(hosting.block("openssl req")) + commands("roster import") + take_in, tmp_path)
    aliases = {name: row["alias"] for name, row in rows_of(*tmp_path.glob("tokens-*")).items()}
    with serving(serve, tmp_path) as port:
        shell(hosting.block('token add "Sam') + "referee bot new python my-bot", tmp_path)
        assert "but late" in shell(entering.block("submit").replace("7125", port), tmp_path)
        shell(commands("roster extend"), tmp_path)
        closest = shell(commands("bot similar"), tmp_path).splitlines()[1]
        assert "Jane Doe" in closest and "Kim Loe" in closest
        eventually((tmp_path / "site" / "index.html").exists)
    shell(grade, tmp_path)
    first = {
        **{"Jane": ("time unknown", "4"), "Zoë": ("missing", "0"), "Sam": ("late", "4")},
        **{"Alex": ("late", "4"), "Kim": ("rejected", "0")},
    }
    assert marks() == first

    canvas_download(tmp_path, "doejane_70144411", "roezo_LATE_70144412")
    assert "Played 8 new matches" in shell(take_in + grade, tmp_path)
    graded = referee_json("matches", "--tournament", "grade", cwd=tmp_path)
    disputed = next(m for m in graded if set(m["bots"]) == {aliases["Jane Doe"], "greedy"})
    shell(commands("void 7").replace("7", str(disputed["id"])), tmp_path)
    assert marks() == first | {"Jane": ("time unknown", "3"), "Zoë": ("on time", "4")}

    left_out = re.findall(r"Leaving out \S+ \((.*?)\)", shell(commands("--all-bots"), tmp_path))
    assert sorted(left_out) == ["Kim Loe", "Sam Poe; Alex Moe"]
    with serving(serve, tmp_path) as port:
        assert told_by_server(tmp_path, port)[0] - {"contest"} == {"final"}
        shell(commands("--release"), tmp_path)
        tournaments, told = told_by_server(tmp_path, port)
    assert "grade" in tournaments
    shell("referee export replays; referee report everything", tmp_path)
    published = {"the server": told}
    for folder in ("site", "results", "replays", "everything"):
        for path in filter(Path.is_file, (tmp_path / folder).rglob("*")):
            name = str(path.relative_to(tmp_path))
            published[name] = f"{name} {unpacked(path.read_text('utf-8', 'replace'))}"

    students = rows_of(tmp_path / "students.csv").values()
    private = {cell for row in students for cell in (*row.values(), *row["name"].split()) if cell}
    words = "|".join(map(re.escape, [*private, "doejane", "loekim", "roezo"]))
    naming = re.compile(rf"(?<![a-z0-9+/])({words})(?![a-z0-9+])", re.IGNORECASE)
    assert naming.search(shell(f"referee bot logs {aliases['Jane Doe']}", tmp_path))
    assert {
        place: found[0] for place in published if (found := naming.search(published[place]))
    } == {}
    assert aliases["Zoë Roe"] in told and aliases["Zoë Roe"] in published["results/index.html"]
    (backup,) = tmp_path.glob("backup-*.db")
    assert len(referee_json("roster", "list", "--db", backup, cwd=tmp_path)) == len(students)
