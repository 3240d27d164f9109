"""Reading results from a server: the same as from its database, less what is private."""

import contextlib
import json
import re
import shutil
import subprocess

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from referee.errors import InputError, RefereeError
from referee.games.registry import GAMES
from referee.match.verify import verify
from referee.results.store import Store
from referee.results.store.disclosure import HELD_BACK
from referee.results.store.matches import list_matches, replay_text
from referee.results.store.overview import bot_logs
from referee.results.store.ratings import leaderboard
from referee.results.store.tournaments import get_tournament
from referee.v1 import contest_pb2 as pb
from tests.contest.server.serving import Server, player, refused
from tests.results.viewer.in_page import unpacked
from tests.support import eventually, referee, referee_json, require

SECRET = "my secret plan"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A talkative bot has played, crashed, and retired, so that the results stand still."""
    folder = tmp_path_factory.mktemp("server")
    crash = folder / "gates" / "crash"
    talk = f"print({SECRET!r}, file=sys.stderr); assert not os.path.exists({str(crash)!r})"
    # Cards enough that it has a turn in every match, whatever the deal.
    with Server(folder, "--report", "site", options="deck_size = 65") as server:
        server.submit("ann", player(folder / "talker", "import os", talk))
        eventually(lambda: server.played("talker") >= 4 and "Z series " in server.log())
        crash.touch()
        eventually(lambda: server.count("faults"))
        server.run("bot", "retire", "talker")
        eventually(lambda: "left bot=talker" in server.log())
        rated = "SELECT matches FROM leaderboard WHERE bot = 'talker'"
        eventually(lambda: server.rows(rated) == [(server.played("talker"),)])
        eventually(lambda: server.count("ratings WHERE best_rank IS NULL"))  # rated since it left
        yield server


@pytest.fixture
def crashed(server):
    return server.rows("SELECT min(match_id) FROM faults")[0][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "leaderboard",
        "leaderboard --all-versions --csv",
        "leaderboard --all-versions --json",
        "matches",
        "matches --json --faults --bot talker --tournament contest",
        "replay {crashed}",
        "replay 1 --json --seat 0",
        "replay 1 --verify",
        "bot logs talker",
        "bot logs talker@1 --json --match {crashed}",
    ],
)
def test_a_command_prints_what_it_prints_locally(server, crashed, command, tmp_path):
    words = command.format(crashed=crashed).split()
    flags = ("--server", server.address, "--token", server.token("ann"))

    remote = referee(*words, *flags, cwd=tmp_path).stdout

    assert remote and remote == server.run(*words).stdout


@pytest.mark.slow
def test_an_author_reruns_a_match_of_the_server_at_home(server, tmp_path):
    command = ("bot", "rerun", player(tmp_path / "talker"), 1, "--start-ms", 120_000)

    rerun = referee_json(*command, "--server", server.address, cwd=tmp_path)

    assert rerun["recorded_turns"] and not rerun["differences"]


def test_an_owner_reads_what_the_database_holds(server, crashed):
    with Store(server.db) as store, server.client("ann") as ann:
        assert ann.leaderboard(None, True, None) == leaderboard(store, all_versions=True)
        assert list(ann.matches(None, None, False)) == list(list_matches(store))
        assert ann.replay(crashed).text == replay_text(store, crashed)
        assert ann.logs("talker", None, 3) == bot_logs(store, "talker", None, 3)
        assert SECRET in str(dict(ann.replay(1).logs)) and SECRET in ann.replay(crashed).text


def test_the_environment_names_the_server_unless_a_database_is_named(server, tmp_path):
    env = {"REFEREE_SERVER": server.address}

    assert "talker" in referee("matches", cwd=tmp_path, env=env).stdout
    assert referee("matches", "--db", "mine.db", cwd=tmp_path, env=env).stdout == "No matches.\n"


@pytest.mark.parametrize("reader", ["rival", None])
def test_nobody_else_reads_a_log_or_the_seed(server, crashed, reader):
    with server.client(reader) as client:
        faulty = list(client.matches(None, "talker", True))
        replay, board = client.replay(crashed), client.leaderboard(None, True, None)
        for bot in ("talker", "talker@1", "sparring"):
            with pytest.raises(RefereeError, match="only its owner" if reader else "needs a token"):
                client.logs(bot, None, 20)

    assert "exit status 1" in faulty[0].faults[0].detail
    assert verify(replay.text, "replay", GAMES).faults[0].detail == faulty[0].faults[0].detail
    ((seed,),) = server.rows("SELECT seed FROM tournaments")
    told = repr((faulty, replay, board)) + server.log()
    assert SECRET not in told and "Traceback" not in told and seed[2:] not in told


def test_the_report_is_kept_current_and_keeps_the_secrets(server):
    def pages():
        found = []
        for path in (server.folder / "site").rglob("*.html"):
            with contextlib.suppress(FileNotFoundError):
                found.append(unpacked(path.read_text()))
        return "".join(found)

    site = eventually(lambda: "exit status 1" in (text := pages()) and text)

    ((seed,),) = server.rows("SELECT seed FROM tournaments")
    assert SECRET not in site and seed[2:] not in site


def test_the_cards_of_an_unfinished_tournament_stay_on_the_server(server, crashed):
    server.rows("UPDATE tournaments SET format = 'round-robin'")
    try:
        with server.client("ann") as ann:
            for ask in (lambda: ann.replay(1), lambda: ann.logs("talker", 1, 20)):
                with pytest.raises(RefereeError, match="may be played again"):
                    ask()
            assert ann.logs("talker", None, 20) == []
            assert {match.faults[0].detail for match in ann.matches(None, None, True)} == {
                HELD_BACK
            }
            server.rows("UPDATE tournaments SET finished_at = started_at")
            assert SECRET in ann.replay(crashed).text
    finally:
        server.rows("UPDATE tournaments SET format = 'contest', finished_at = NULL")


def test_pages_give_every_item_once(server):
    def paged(call, request, field):
        while True:
            page = call(request)
            assert len(getattr(page, field)) <= request.page_size
            yield from getattr(page, field)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    with server.stub() as stub, Store(server.db) as store:
        ask = pb.ListMatchesRequest(page_size=2, tournament="contest", bot="sparring")
        matches = [match.id for match in paged(stub.ListMatches, ask, "matches")]
        bots = list(paged(stub.ListBots, pb.ListBotsRequest(page_size=1), "bots"))

        assert matches == [one.id for one in list_matches(store, get_tournament(store, "contest"))]
        assert [(bot.name, bot.owner, bot.retired) for bot in bots] == [
            ("sparring", "", False),
            ("talker", "ann", True),
        ]


def test_a_watcher_can_catch_up_from_any_match(server):
    with server.stub() as stub:
        stream = stub.WatchMatches(pb.WatchMatchesRequest(after_id=1))
        assert [next(stream).match.id for _ in range(3)] == [2, 3, 4]


def test_bad_requests_are_told_why_and_not_where_the_database_is(server):
    with server.stub() as stub:
        with refused("INVALID_ARGUMENT", "page_token"):
            stub.ListMatches(pb.ListMatchesRequest(page_token="9" * 30))
        with refused("INVALID_ARGUMENT", "page_size"):
            stub.ListBots(pb.ListBotsRequest(page_size=-1))
        with refused("INVALID_ARGUMENT", "trueskill"):
            stub.GetLeaderboard(pb.GetLeaderboardRequest(rating="elo"))
        with refused("NOT_FOUND", "the server has no tournament"):
            stub.ListMatches(pb.ListMatchesRequest(tournament="ü\n" * 10_000))
    with server.client() as client, pytest.raises(InputError, match="the server has no match"):
        client.replay(10**9)


def test_the_log_has_one_line_an_event(server):
    with server.stub() as stub, refused("NOT_FOUND"):
        stub.GetLeaderboard(pb.GetLeaderboardRequest(game="x\n\x1b[2Jforged"))

    lines = server.log().splitlines()
    assert all(re.match(r"\d{4}-\S+Z [a-z-]+( |$)", line) and line.isprintable() for line in lines)
    events = {line.split()[1] for line in lines}
    assert events >= {"listening", "submitted", "accepted", "joined", "series", "fault", "refused"}


def test_it_has_health_and_reflection(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        for service in ("", "referee.v1.ContestService"):
            answer = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=service)
            )
            assert answer.status == answer.SERVING
        assert (
            "referee.v1.ContestService" in ProtoReflectionDescriptorDatabase(channel).get_services()
        )


def test_grpcurl_needs_nothing_but_the_address(server):
    require(shutil.which("grpcurl"), "grpcurl")
    command = ["grpcurl", "-plaintext", server.address, "referee.v1.ContestService/ListBots"]

    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    assert [bot["name"] for bot in listed["bots"]] == ["sparring", "talker"]
