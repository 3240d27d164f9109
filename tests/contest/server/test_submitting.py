"""What a server takes and what it refuses. It has no opponents, so its ladder is mostly idle."""

import os
import queue
import stat
import zipfile

import pytest

from referee.bots.archive import MAX_BYTES, MAX_FILES
from referee.errors import InputError, RefereeError
from referee.files import cache_folder
from referee.text import MIB
from referee.v1 import contest_pb2 as pb
from tests.bots.making import MANIFEST, folder_of, wheel_of, zip_of
from tests.clients.toolchains import dead_proxy
from tests.contest.server.serving import Server, bearing, player, refused, waiting_build
from tests.support import eventually, referee, referee_json

AN_HOUR = 6


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    wheel_of(folder / "wheels", "openings", "BEST = 354")
    limits = ("--submissions-per-hour", AN_HOUR, "--storage-mb", 2)
    with Server(folder, *limits, keys='bots = []\nwheelhouse = "wheels"') as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    running.rows("UPDATE bots SET retired = 1")


def files_kept(server):
    stored = server.rows("SELECT digest FROM snapshots")
    sections = ("archives", "builds", "scratch", "uploads")
    found = (path for section in sections for path in (cache_folder() / section).rglob("*"))
    return stored, {path for path in found if path.is_file()}


def test_submit_shows_the_check_and_works_behind_a_dead_proxy(server, tmp_path):
    bot = player(tmp_path / "My Bots" / "ünï", toml='build = "true"')
    token = server.run("token", "add", "team 1").stdout.strip()
    with dead_proxy() as env:
        env |= {"REFEREE_SERVER": server.address, "REFEREE_API_TOKEN": token}
        done = referee("submit", f"{bot}/", cwd=tmp_path, env=env)

    assert done.stdout == "Accepted as ünï@1.\n"
    assert "Building and starting ünï in the sandbox" in done.stderr
    assert server.rows("SELECT owner FROM bots WHERE name = 'ünï'") == [("team 1",)]
    assert not (tmp_path / "referee.db").exists()
    stored = b"".join(path.read_bytes() for path in server.folder.glob("referee.db*"))
    assert token.encode() not in stored + server.log().encode()


def test_a_failed_version_gets_its_reason_and_leaves_the_last_one_and_nothing_else(
    server, tmp_path
):
    server.submit("ann", player(tmp_path / "steady"))
    broken = player(tmp_path / "broken", before="sys.exit('no model')")
    before = files_kept(server)

    flags = ("--server", server.address, "--token", server.token("ann"), "--name", "steady")
    env = {"REFEREE_CACHE": str(tmp_path / "cache")}
    result = referee_json("submit", broken, *flags, cwd=tmp_path, status=1, env=env)

    assert not result["accepted"] and "no model" in result["reason"]
    assert server.rows("SELECT version, is_latest FROM bots WHERE name = 'steady'") == [(1, 1)]
    eventually(lambda: files_kept(server) == before)


def test_a_name_belongs_to_its_first_user_and_house_names_to_nobody(server, tmp_path):
    bot = player(tmp_path / "first", toml='games = ["gridsy"]')
    assert "This contest plays times-a-ticking" in server.submit("bo", bot).reason

    for name in ("first", "FIRST", "\uff46irst"):
        with pytest.raises(RefereeError, match="'first' belongs to someone else"):
            server.send("cy", bot, name)
    for name in ("greedy", "Expert", "human"):
        with pytest.raises(RefereeError, match="taken by a house bot"):
            server.send("cy", bot, name)
    with pytest.raises(RefereeError, match="NAME@VERSION"):
        server.send("cy", bot, "first@2")


def special(name, kind):
    info = zipfile.ZipInfo(name)
    info.external_attr = (kind | 0o644) << 16
    return info


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (lambda: {"../escaped": "x"}, "leads out of"),
        (lambda: {"/escaped": "x"}, "leads out of"),
        (lambda: {special("link", stat.S_IFLNK): "../../referee.db"}, "is a link"),
        (lambda: {special("device", stat.S_IFCHR): ""}, "is a device"),
        (lambda: {"bomb": bytes(MAX_BYTES + 1)}, "limit of 200 MiB"),
        (lambda: dict.fromkeys(map(str, range(MAX_FILES)), ""), "limit of 20,000 files"),
        (lambda: {"bot.toml": "run = "}, "not valid TOML"),
    ],
    ids=["parent", "absolute", "link", "device", "bomb", "many", "manifest"],
)
def test_a_bad_archive_is_refused_with_nothing_left(server, tmp_path, files, words):
    archive = zip_of(tmp_path / "bad.zip", {**MANIFEST, **files()})
    before = files_kept(server)

    with server.client(tmp_path.name) as client, pytest.raises(RefereeError, match=words):
        client.submit("bad", archive)

    assert files_kept(server) == before
    assert not list(cache_folder().rglob("escaped"))


@pytest.mark.slow
def test_an_endless_upload_is_cut_off_at_the_limit(server):
    pieces = (pb.SubmitBotRequest(chunk=bytes(MIB)) for _ in range(MAX_BYTES // MIB + 20))
    before = files_kept(server)

    with server.stub() as stub, refused("RESOURCE_EXHAUSTED", "limit of 200 MiB"):
        stub.SubmitBot(pieces, metadata=bearing(server.token("dee")))

    assert files_kept(server) == before


def test_each_owner_has_so_many_submissions_an_hour(server):
    eager, other = bearing(server.token("eager")), bearing(server.token("other"))
    junk = [pb.SubmitBotRequest(chunk=b"junk")]
    with server.stub() as stub:
        for _ in range(AN_HOUR):
            with refused("INVALID_ARGUMENT", "not a zip file"):
                stub.SubmitBot(iter(junk), metadata=eager)
        with refused("RESOURCE_EXHAUSTED", f"limit of {AN_HOUR} submissions an hour"):
            stub.SubmitBot(iter(junk), metadata=eager)
        with refused("INVALID_ARGUMENT"):
            stub.SubmitBot(iter([]), metadata=other)
        server.rows(
            """UPDATE submissions
            SET submitted_at = strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-1 hour')
            WHERE owner = 'eager'"""
        )
        with refused("INVALID_ARGUMENT"):
            stub.SubmitBot(iter(junk), metadata=eager)


def test_storage_is_limited_for_archives_and_for_builds(server, tmp_path):
    heavy = player(tmp_path / "heavy", files={"model": os.urandom(3 * MIB)})
    with pytest.raises(RefereeError, match="storage limit of 2 MiB"):
        server.send("fay", heavy)

    swelling = player(tmp_path / "swelling", toml='build = "truncate -s 3M model"')
    assert "storage limit of 2 MiB" in server.submit("fay", swelling).reason
    assert server.rows("SELECT sum(bytes) FROM submissions WHERE owner = 'fay'") == [(0,)]


def test_a_revocation_holds_at_once_also_for_calls_under_way(server, tmp_path):
    token, pieces = bearing(server.token("gus")), queue.SimpleQueue()
    archive = zip_of(tmp_path / "bot.zip", {**MANIFEST, "bot.py": ""}).read_bytes()
    with server.stub() as stub:
        watching = stub.WatchMatches(pb.WatchMatchesRequest(bot="nobody"), metadata=token)
        watching.initial_metadata()
        upload = stub.SubmitBot.future(iter(pieces.get, None), metadata=token)
        pieces.put(pb.SubmitBotRequest(name="late", chunk=archive))
        eventually(lambda: list((cache_folder() / "uploads").rglob("*.zip")))

        server.run("token", "revoke", "gus")
        pieces.put(None)

        for call in (upload.result, lambda: next(watching)):
            with refused("UNAUTHENTICATED", "revoked"):
                call()
        with refused("UNAUTHENTICATED", "revoked"):
            stub.GetLeaderboard(pb.GetLeaderboardRequest(), metadata=token)
        with refused("UNAUTHENTICATED", "needs a token"):
            stub.SubmitBot(iter([pb.SubmitBotRequest(chunk=archive)]))
    assert not server.count("submissions WHERE owner = 'gus'")


@pytest.mark.slow
def test_a_slow_build_and_a_stalled_upload_hold_up_nobody(server, tmp_path):
    gate, pieces = server.gates / "slow", queue.SimpleQueue()
    slow = server.send("hal", player(tmp_path / "slow", toml=waiting_build(gate)), "racer")
    with server.stub() as stub:
        stalled = stub.SubmitBot.future(
            iter(pieces.get, None), metadata=bearing(server.token("hal"))
        )
        pieces.put(pb.SubmitBotRequest(chunk=b"PK"))

        assert server.submit("ida", player(tmp_path / "other")).status == "accepted"
        assert server.submit("hal", player(tmp_path / "fix"), "racer").status == "accepted"
        with refused("NOT_FOUND"):
            ask = pb.WatchSubmissionRequest(id=slow.id)
            next(stub.WatchSubmission(ask, metadata=bearing(server.token("ida"))))
        stalled.cancel()
        pieces.put(None)

    gate.touch()
    assert server.verdict(slow).status == "accepted"
    latest = server.rows("SELECT digest FROM bots WHERE name = 'racer' AND is_latest")
    assert latest != [(slow.digest,)], "the earlier submission must not replace the later one"
    eventually(lambda: not list((cache_folder() / "uploads").rglob("*.zip")))


@pytest.mark.slow
def test_requirements_may_only_name_packages_of_the_organiser(server, tmp_path):
    def needing(name, requirement):
        bot = player(tmp_path / name, "import openings", files={"requirements.txt": requirement})
        return server.submit("jo", folder_of(bot, MANIFEST))

    assert needing("named", "openings==1.0").status == "accepted"
    assert "in the wheelhouse" in needing("absent", "endgames").reason
    assert "may only name packages" in needing("path", "./wheels/mine.whl").reason
    assert "may only name packages" in needing("option", "--find-links .\nopenings").reason


@pytest.mark.slow
def test_submitted_code_is_built_and_run_in_the_sandbox_by_every_command(server, tmp_path):
    probe = f"import os; assert not os.path.exists({str(server.db)!r}), 'unconfined'"
    bot = player(tmp_path / "confined", probe, toml=f'build = "test ! -e {server.db}"')
    assert server.submit("kim", bot).status == "accepted"
    patient = ("--move-ms", 60000, "--start-ms", 120000, "--option", "deck_size=15")
    fresh = {"REFEREE_CACHE": str(tmp_path / "cache")}

    server.run("series", "confined", "sparring", "--name", "later", *patient, env=fresh)
    server.run("bot", "check", "confined", "--game", "times-a-ticking", *patient)
    server.run("tournament", "--all-bots", "--bot", "sparring", "--name", "final", *patient)

    for name in ("later", "final"):
        assert server.count("results WHERE tournament = ? AND bot = 'confined'", name)
    assert not server.count("faults")


def test_a_bot_that_awaits_its_check_has_no_matches_and_a_misspelt_one_is_refused(server, tmp_path):
    gate = server.gates / "newcomer"
    sent = server.send("newcomers", player(tmp_path / "newcomer", toml=waiting_build(gate)))
    with server.client() as client:
        assert list(client.matches(None, "newcomer", False)) == []
        with pytest.raises(InputError, match="unknown bot 'sparing'"):
            list(client.matches(None, "sparing", False))
    gate.touch()
    assert server.verdict(sent).status == "accepted"


def test_packages_count_toward_their_owners_storage_once(tmp_path, monkeypatch):
    for name in ("small", "other"):
        wheel_of(tmp_path / "index", name, f"# {'x' * 1_200_000}")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))
    with Server(tmp_path / "server", "--storage-mb", 2) as server:
        verdicts = [
            server.submit("ann", player(tmp_path / str(n), files={"requirements.txt": name}), "bot")
            for n, name in enumerate(["small", "small", "other"])
        ]
        assert [one.status for one in verdicts] == ["accepted", "accepted", "rejected"]
        assert "with the packages in its requirements.txt" in verdicts[2].reason
        eventually(lambda: not list((tmp_path / "cache").rglob("other.py")))
    assert list((tmp_path / "cache").rglob("small.py"))


def test_submit_leaves_secrets_at_home_and_says_so(server, tmp_path):
    player(tmp_path / "private", files={".env": "KEY=1"})
    access = ("--server", server.address, "--token", server.token("careful"))
    assert "Left out: .env" in referee("submit", "private", *access, cwd=tmp_path).stderr
