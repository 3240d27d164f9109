"""Who may see what, and the ways to submit, over plain HTTP."""

import html
import io
import json
import re
import shutil
import subprocess
import zipfile

import pytest

from referee.bots.archive import MAX_FILES
from tests.contest.web.browsing import GAME, bearing, code, visitor, zipped
from tests.results.viewer.in_page import unpacked
from tests.support import eventually, require

pytestmark = pytest.mark.slow

PRIVATE = re.compile("quixote|s7712345", re.IGNORECASE)


def verdict_of(client, sent):
    assert sent.url.path.startswith("/submissions/"), sent.text
    return eventually(lambda: "/cancel" not in (page := client.get(sent.url).text) and page)


def test_no_page_tells_anyone_else_who_wrote_a_bot_or_what_it_printed(server):
    alias = server.sent["name"]

    def pages_with_her_name():
        """Of her latest fault."""
        match = server.rows("SELECT max(match_id) FROM faults")[0][0]
        logs = [f"/logs?bot={alias}", f"/logs?bot={alias}@1&match={match}"]
        paths = ["/me", *logs, f"/matches/{match}"]
        return all("Quixote" in unpacked(jane.get(path).text) for path in paths) and paths

    with visitor(server, server.jane.token) as jane:
        eventually(lambda: "Jane Quixote" in jane.get("/me").text)
        own = eventually(pages_with_her_name)
        assert "&lt;u&gt;Quixote" in jane.get(own[1]).text
    replays = [own[-1], f"{own[-1]}.jsonl"]
    submission = f"/submissions/{server.sent['id']}"
    for token in (None, server.al.token):
        with visitor(server, token) as other:
            eventually(lambda: f">{alias}</a>" in other.get("/").text)
            for path in [
                "/",
                f"/matches?bot={alias}",
                submission,
                f"/api{submission}",
                *own,
                *replays,
            ]:
                page = other.get(path, headers=bearing(token) if token else {})
                assert not PRIVATE.search(unpacked(page.text)), path
            assert [other.get(path).status_code for path in replays] == [200, 200]


def test_every_page_has_a_strict_policy_and_keeps_text_as_text(server):
    with visitor(server, server.jane.token) as jane:
        for path in ("/", "/me", "/matches", "/matches/1", "/sign-in", "/nowhere"):
            page = jane.get(path)
            policy = page.headers["content-security-policy"]
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
            assert page.headers["cache-control"] == "no-store"
        home = jane.get("/").text
    assert "Spring &lt;i&gt;term" in home and "The &lt;b&gt;higher" in home


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/matches/999999999", 404),
        ("/matches/" + "9" * 5000, 404),
        ("/matches?before=x", 400),
        ("/matches?before=0", 200),
        ("/matches?bot=%00%ff", 404),
        ("/logs", 404),
        ("/logs?bot=random", 403),
        ("/rules", 404),
        ("/starters/cobol.zip", 404),
        ("/static/site.py", 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_address_is_explained(server, path, status):
    with visitor(server, server.al.token) as al:
        page = al.get(path)
    assert (page.status_code, "<h1>" in page.text) == (status, True)
    assert str(server.folder) not in page.text and "`referee" not in page.text


def test_the_list_of_matches_goes_back_page_by_page(server):
    eventually(lambda: server.count("matches") > 60)
    seen, address = [], f"/matches?bot={server.sent['name']}&before=61"
    with visitor(server) as anyone:
        while address:
            page = anyone.get(address).text
            seen += map(int, re.findall(r">Match (\d+)<", page))
            earlier = re.search(r'href="([^"]+)">Earlier', page)
            address = earlier and earlier[1].replace("&amp;", "&")
    assert seen == list(range(60, 0, -1))


def test_a_form_from_another_site_does_nothing(server):
    token = server.token("cy")
    elsewhere = [{"sec-fetch-site": "same-site"}, {"origin": "http://other.invalid"}, {}]
    with visitor(server, token) as cy:
        del cy.headers["sec-fetch-site"]
        for headers in elsewhere:
            for path in ("/submissions", "/sign-out", "/sign-in"):
                sent = cy.post(path, headers=headers, files={"file": ("bot.py", code())})
                assert sent.status_code == 403
        assert cy.post("/api/submissions", content=zipped({"bot.py": code()})).status_code == 401
        assert cy.get("/me").url.path == "/me"
        stolen = dict(cy.cookies)
        assert cy.post("/sign-out", headers={"origin": server.web}).status_code == 200
    with visitor(server, cookies=stolen) as thief:
        assert thief.get("/me").url.path == "/sign-in"
    assert server.count("submissions WHERE owner = 'cy'") == 0


def test_a_revoked_token_ends_its_sessions_and_no_token_is_ever_written(server):
    token = server.token("dee")
    with visitor(server, token) as dee:
        assert token not in str(dee.cookies) + dee.get("/me").text
        server.run("token", "revoke", "dee")
        assert "has been revoked" in dee.get("/").text
        assert not dee.cookies
        assert dee.post("/sign-in", data={"token": token}).status_code == 401
        assert dee.post("/sign-in", data={"token": "x" * 10_000}).status_code == 413
        assert dee.get("/api/submissions", headers=bearing(token)).status_code == 401
    assert "tic_" not in server.log()


def test_the_game_and_a_starter_that_plays_it(server):
    with visitor(server, server.token("eve")) as eve:
        game = zipfile.ZipFile(io.BytesIO(eve.get("/game.zip").content))
        assert game.read("bids.py").decode() == GAME
        starter = eventually(lambda: (got := eve.get("/starters/python.zip")).is_success and got)
        assert eve.get("/starters/python.zip").content == starter.content
        sent = eve.post("/submissions", files={"file": ("python-bot.ZIP", starter.content)})
        assert "version 1 of eve" in verdict_of(eve, sent)
    assert server.log().count("starter-made language=python") == 1


def test_one_source_file_is_built_inside_its_starter(server):
    require(shutil.which("node") and shutil.which("npm"), "node")
    with visitor(server, server.token("flo")) as flo:
        starter = eventually(
            lambda: (got := flo.get("/starters/javascript.zip")).is_success and got
        )
        source = zipfile.ZipFile(io.BytesIO(starter.content)).read("javascript-bot/bot.js")
        mine = b"throw new Error('this is my own file');\n" + source
        rejected = flo.post("/submissions", files={"file": ("mine.js", mine)})
        assert "this is my own file" in verdict_of(flo, rejected)
        sent = flo.post("/submissions", data={"name": "Flö"}, files={"file": ("mine.js", source)})
        assert "version 1 of Flö" in verdict_of(flo, sent)


USES_RANDOM = "import random\nfrom referee.kit import run\nrun(lambda t: random.choice(t.legal))"
RUN_SH = {
    "bot.toml": 'run = "./run"',
    "run": "#!/bin/sh\n./b.sh",
    "b.sh": "#!/bin/sh\npython3 b.py",
}


def as_form(files):
    field, folder = ("folder", "mine/") if len(files) > 1 else ("file", "")
    return [(field, (folder + name, text)) for name, text in files.items()]


@pytest.mark.parametrize("files", [{"random.py": USES_RANDOM}, RUN_SH | {"b.py": code()}], ids=min)
def test_what_plays_with_submit_plays_from_a_browser(server, files):
    with visitor(server, server.token(f"with {min(files)}")) as student:
        sent = student.post("/submissions", files=as_form(files))
        assert "It is version 1" in verdict_of(student, sent)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"bot.py": "import json; json.loads('x')"}, "JSONDecodeError"),
        ({"bot.py": "", "requirements.txt": "-e ."}, "is not a package"),
        ({"bot.toml": 'run = "./go"', "go": "echo"}, "interpreter first"),
        ({"bot.toml": 'run = "./gone"', "a": ""}, "not among its files"),
        ({"a/bot.toml": "", "b/bot.toml": ""}, "several bots"),
        ({"bot.toml": 'run = "sh x"\nname = "random"', "x": ""}, "another name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_needs_no_terminal_and_names_no_folder_of_the_server(server, files, words):
    with visitor(server, server.token(words)) as student:
        sent = student.post("/submissions", files=as_form(files))
        page = verdict_of(student, sent) if sent.is_success else sent.text
    text = html.unescape(re.sub("<[^>]+>", "", page.partition("<main")[2]))
    assert words in text
    assert not re.search(r"--[a-z]|`referee |chmod|Run the|/\*|\"/\w", text), text


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ([("file", ("", ""))], "No file was chosen"),
        ([("file", ("report.pdf", "%PDF"))], "neither a zip file nor source code"),
        ([("file", ("bot.zip", "text"))], "not a zip file"),
        ([("file", ("bot.zip", "")), ("folder", ("a/bot.py", ""))], "not both"),
        ([("folder", ("a/../../bot.py", ""))], "leads out of"),
        ([("folder", ("a/bot.py", ""))] * 2, "is in it twice"),
        ([("folder", (f"a/{n}", "")) for n in range(MAX_FILES + 3)], "limit of 20,000 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_form_that_holds_no_bot_says_why(server, files, words):
    with visitor(server, server.token("gus")) as gus:
        page = gus.post("/submissions", files=files)
    assert page.is_client_error and words in page.text


def test_a_form_that_is_cut_short_or_damaged_submits_nothing(server):
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="bot.py"\r\n\r\n'
    kind = {"content-type": "multipart/form-data; boundary=b"}
    with visitor(server, server.token("hal")) as hal:
        for body in (head + code().encode(), b"nonsense", b"--b\r\nA: " + b"x" * 10_000):
            assert hal.post("/submissions", content=body, headers=kind).status_code == 400
    assert server.count("submissions WHERE owner = 'hal'") == 0


def test_curl_submits_and_reads_the_verdict(server, tmp_path):
    require(shutil.which("curl"), "curl")
    header = f"Authorization: Bearer {server.token('ivy')}"

    def curl(path, *words):
        command = ["curl", "-s", "--noproxy", "*", "-H", header, *words, server.web + path]
        return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)

    (tmp_path / "bot.zip").write_bytes(zipped({"bot.py": "raise SystemExit('no idea')"}))
    sent = curl("/api/submissions?name=idle", "--data-binary", "@bot.zip")
    assert (sent["name"], sent["status"], sent["late"]) == ("idle", "pending", True)
    verdict = curl(f"/api/submissions/{sent['id']}?wait")
    assert verdict["status"] == "rejected" and "no idea" in verdict["reason"]
    assert curl("/api/submissions") == [verdict]
    assert "--data-binary" in curl("/api/submissions", "-F", "file=@bot.zip")["error"]
    huge = curl("/api/submissions", "-H", "Content-Length: 999999999", "-d", "x")
    assert huge["code"] == "RESOURCE_EXHAUSTED" and "200 MiB" in huge["error"]
