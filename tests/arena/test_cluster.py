import importlib.util
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

from benchmarks.dask_cluster import DaskCluster
from referee.errors import InputError
from referee.match.replay_file import decompress
from referee.tournament.read_config import read_config
from tests.arena.network import private_network
from tests.bots.process.running import working_sandbox
from tests.cli.bots import alive, table_of, write_bot, write_field
from tests.cli.resuming import FRIDAY, RESUME, query, running, stored
from tests.manual import Page
from tests.match.open_games import NIM_FILE
from tests.support import PATIENT, ROOT, eventually, referee, referee_json, require

pytestmark = pytest.mark.usefixtures("no_sandbox")  # bots wait at gates, which are files
slow = pytest.mark.slow
LOCKSTEP = [*FRIDAY, "--clock", "lockstep"]


@pytest.fixture
def dask():
    require(importlib.util.find_spec("distributed"), "dask")


@pytest.fixture
def no_workers(dask, tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(no_workers):
    no_workers.add_worker("one")
    no_workers.add_worker("two")
    return no_workers


def on(cluster):
    return ["--cluster", cluster.address]


def outcome(folder):
    """The standings, and every match's whole replay but for its think times."""
    rows = query(
        folder,
        """SELECT series, number, jsonl_zlib FROM matches JOIN replays ON match_id = id
        ORDER BY series, number""",
    )
    replays = [(*key, re.sub(r'"think_us":\d+', "", decompress(replay))) for *key, replay in rows]
    return table_of(referee_json("standings", "friday", cwd=folder)), replays


def local_outcome(folder, words):
    (folder / "local").mkdir()
    referee(*words, "--db", "local/referee.db", cwd=folder)
    return outcome(folder / "local")


def family(cluster, *workers):
    processes = (psutil.Process(cluster.processes[name].pid) for name in workers)
    return [child for process in processes for child in process.children(recursive=True)]


def gated_field(folder):
    """Play goes on until each worker is stuck in a match, and again once `open` exists."""
    field = write_field(folder, "ab")
    hold = (
        "played = locals().get('played', 0) + (turn['id'] == 1)\n"
        f"        while played > 3 and not os.path.exists({str(folder / 'open')!r}):\n"
        f"            open({str(folder / 'stuck-')!r} + os.getcwd().split('/')[-4], 'w').close()\n"
        "            time.sleep(0.02)"
    )
    write_bot(folder, "b", then=hold)
    return [*LOCKSTEP, *field, "--deals", 30]


def await_stuck(folder, *workers):
    eventually(lambda: stored(folder) and all((folder / f"stuck-{w}").exists() for w in workers))


def faults(result):
    return sum(row["faults"] for row in result["standings"])


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("head", "tcp://head:8786"),
        (" TLS://Head.example:9000/ ", "tls://head.example:9000"),
        ("[::1]:80", "tcp://[::1]:80"),
    ],
)
def test_an_address_needs_no_scheme_or_port(given, address):
    assert read_config(None, {"cluster": given}).cluster == address


@pytest.mark.parametrize("given", ["", "http://head:8787", "inproc://x", "head:99999", "a b"])
def test_what_is_no_address_is_refused(given):
    with pytest.raises(InputError, match="--cluster: cluster must be a Dask scheduler's address"):
        read_config(None, {"cluster": given})


def test_without_dask_it_says_how_to_get_it(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['distributed'] = None")
    env = {"PYTHONPATH": str(tmp_path)}
    done = referee("tournament", "--cluster", "127.0.0.1:1", cwd=tmp_path, env=env, status=2)
    assert 'pip install ".[cluster]"' in done.stderr
    assert not (tmp_path / "referee.db").exists()


@slow
@pytest.mark.parametrize("listens", [False, True])
def test_an_address_where_no_scheduler_answers_is_bad_input(dask, tmp_path, listens):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        done = referee("tournament", "--cluster", address, cwd=tmp_path, status=2)
    assert done.stderr.startswith(f"Error: cluster: no Dask scheduler answers at tcp://{address}")
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "referee.db").exists()


@slow
def test_a_scheduler_with_no_workers_is_bad_input(no_workers, tmp_path):
    done = referee("tournament", *on(no_workers), cwd=tmp_path, status=2)
    assert "has no workers" in done.stderr
    assert not (tmp_path / "referee.db").exists()


@slow
def test_a_lockstep_tournament_equals_the_local_run_and_each_bot_travels_once(cluster, tmp_path):
    words = [*LOCKSTEP, *write_field(tmp_path, "abc"), "--bot", "greedy", "--format", "swiss"]
    words += ["--rounds", 3, "--first-to", 8]
    said = referee(*words, *on(cluster), cwd=tmp_path).stderr
    assert "has 2 workers" in said
    assert outcome(tmp_path) == local_outcome(tmp_path, words)
    assert "cluster" not in json.loads(query(tmp_path, "SELECT config FROM tournaments")[0][0])
    eventually(lambda: not alive(family(cluster, "one", "two")))

    archives = [path for w in ("one", "two") for path in cluster.cache_of(w).glob("archives/*")]
    assert {path.parents[2].name for path in archives} == {"one", "two"}
    sent = [path.stat().st_ino for path in archives]  # use changes their times
    series = referee_json("series", "a", "b", *PATIENT, *on(cluster), cwd=tmp_path)
    compared = referee_json(
        "compare", "greedy", "c", "--max-matches", 40, *PATIENT, *on(cluster), cwd=tmp_path
    )
    assert series["matches"] >= 3
    assert 2 <= compared["matches"] <= 40
    assert [path.stat().st_ino for path in archives] == sent


@slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_lost_workers_bots_die_and_its_matches_count_once(cluster, tmp_path, stop):
    words = gated_field(tmp_path)
    with running([*words, *on(cluster)], tmp_path) as process:
        await_stuck(tmp_path, "one", "two")
        bots = family(cluster, "one")
        cluster.processes["one"].send_signal(stop)
        eventually(lambda: not alive(bots))
        (tmp_path / "open").touch()
        _, said = process.communicate()
    assert bots
    assert process.returncode == 0, said
    assert "has left" in said
    assert outcome(tmp_path) == local_outcome(tmp_path, words)


@slow
@pytest.mark.usefixtures("dask", "own_cache")
@pytest.mark.parametrize("dropped", [False, True], ids=["for-a-moment", "until-it-is-dropped"])
def test_a_worker_on_another_machine_is_cut_off_and_comes_back(tmp_path_factory, tmp_path, dropped):
    words = [*gated_field(tmp_path), "--move-ms", 600_000]
    with ExitStack() as stack:
        network = stack.enter_context(private_network(hidden=tmp_path_factory.getbasetemp()))
        head = network.head.host
        cluster = stack.enter_context(DaskCluster(tmp_path_factory.mktemp("cluster"), head))
        one, two = network.add("one"), network.add("two")
        for name, machine in (("one", one), ("two", two)):
            machine.file(tmp_path).mkdir()  # for the gate; the bots are not there
            cluster.add_worker(name, host=machine.host)
        process = stack.enter_context(running([*words, *on(cluster)], tmp_path, head.prefix))
        await_stuck(tmp_path)
        eventually(lambda: all(list(each.file(tmp_path).glob("stuck-*")) for each in (one, two)))
        bots = family(cluster, "one")
        network.cut_off("one")
        one.file(tmp_path / "open").touch()  # so it plays on, for nobody
        if dropped:
            assert any("has left" in line for line in process.stderr)
            network.plug_in("one")
            cluster.processes["one"].wait()  # Dask ends a worker that has lost its scheduler
            eventually(lambda: not alive(bots))
            cluster.add_worker("again", host=one.host)
            cluster.processes["two"].kill()  # so that only the machine that came back can finish
        else:
            time.sleep(3)
            network.plug_in("one")
            two.file(tmp_path / "open").touch()
        _, said = process.communicate()
    assert process.returncode == 0, said
    assert dropped or "has left" not in said
    (tmp_path / "open").touch()
    assert outcome(tmp_path) == local_outcome(tmp_path, words)


@slow
def test_a_worker_that_loses_its_cache_is_sent_the_bots_again(no_workers, tmp_path):
    no_workers.add_worker("one")
    with running([*gated_field(tmp_path), *on(no_workers)], tmp_path) as process:
        await_stuck(tmp_path, "one")
        before = family(no_workers, "one")
        cache = no_workers.cache_of("one")
        shutil.rmtree(cache.rename(cache.with_name("old")))  # the stuck bot crashes without it
        eventually(lambda: set(family(no_workers, "one")) - set(before))
        (tmp_path / "open").touch()
        _, said = process.communicate()
    assert (process.returncode, "set aside" in said) == (0, False), said
    assert not faults(referee_json("standings", "friday", cwd=tmp_path))


@slow
def test_when_every_worker_is_gone_it_waits_for_one_to_join(no_workers, tmp_path):
    no_workers.add_worker("one")
    words = gated_field(tmp_path)
    with running([*words, *on(no_workers)], tmp_path) as process:
        await_stuck(tmp_path, "one")
        no_workers.processes["one"].kill()
        assert any("Waiting up to" in line for line in process.stderr)
        (tmp_path / "open").touch()
        no_workers.add_worker("late")
        assert process.wait() == 0
    assert outcome(tmp_path) == local_outcome(tmp_path, words)


@slow
@pytest.mark.parametrize(
    ("victim", "stop", "status"),
    [
        ("coordinator", signal.SIGKILL, -signal.SIGKILL),
        ("coordinator", signal.SIGINT, 130),
        ("scheduler", signal.SIGKILL, 1),
    ],
)
def test_a_stopped_run_leaves_no_bot_and_resumes_without_the_cluster(
    cluster, tmp_path, victim, stop, status
):
    with running([*gated_field(tmp_path), *on(cluster)], tmp_path) as process:
        await_stuck(tmp_path, "one", "two")
        bots = family(cluster, "one", "two")
        cluster.processes.get(victim, process).send_signal(stop)
        _, said = process.communicate()
    eventually(lambda: not alive(bots))
    assert (process.returncode, "Traceback" in said) == (status, False), said
    assert ("--resume friday" in said) == (status > 0)
    assert ("was lost" in said) == (victim == "scheduler")
    (tmp_path / "open").touch()
    result = referee_json(*RESUME, cwd=tmp_path)
    assert (result["matches"], faults(result)) == (60, 0)


@slow
def test_a_local_run_resumes_on_a_cluster(cluster, tmp_path):
    with running(gated_field(tmp_path), tmp_path):
        eventually(lambda: stored(tmp_path))
    (tmp_path / "open").touch()
    result = referee_json(*RESUME, *on(cluster), cwd=tmp_path)
    assert (result["matches"], faults(result)) == (60, 0)
    assert cluster.cache_of("one").exists()


@slow
def test_workers_with_another_referee_or_none_are_reported_and_left_out(no_workers, tmp_path):
    shutil.copytree(ROOT / "referee", tmp_path / "edited/referee")
    with (tmp_path / "edited/referee/games/tic/cards.py").open("a") as rules:
        rules.write("# a change that came with no new version\n")
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/referee.py").touch()
    for name in ("edited", "bare"):
        no_workers.add_worker(name, {"PYTHONPATH": str(tmp_path / name)})
    words = [*LOCKSTEP, *write_field(tmp_path, "ab"), *on(no_workers)]
    assert "none of its workers can be used" in referee(*words, cwd=tmp_path, status=2).stderr

    no_workers.add_worker("sound")
    done = referee(*words, "--json", cwd=tmp_path)
    assert re.search(r"set aside\. It runs referee .+, and this is ", done.stderr)
    assert "set aside. It cannot load referee" in done.stderr
    assert faults(json.loads(done.stdout)) == 0


@slow
@pytest.mark.parametrize("build", ['"rare-compiler"', '["sh", "-c", "rare-compiler"]'])
def test_a_missing_toolchain_is_reported_and_never_the_bots_fault(no_workers, tmp_path, build):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/rare-compiler").symlink_to(shutil.which("true"))
    equipped = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    words = [*LOCKSTEP, *write_field(tmp_path, "ab"), "--deals", 30, *on(no_workers)]
    write_bot(tmp_path, "b", manifest=f"build = {build}")
    no_workers.add_worker("lacking")
    said = referee(*words, cwd=tmp_path, status=2).stderr
    assert re.search(r"b cannot play\. On tcp://.*rare-compiler", said)

    no_workers.add_worker("equipped", equipped)
    done = referee(*words, "--keep-going", "--json", cwd=tmp_path)
    assert re.search(r"Worker tcp://\S+ cannot run b, .*rare-compiler", done.stderr)
    result = json.loads(done.stdout)
    assert (result["matches"], faults(result)) == (60, 0)


@slow
def test_only_a_bot_that_could_run_nowhere_forfeits(cluster, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/rare-compiler").symlink_to(shutil.which("true"))
    words = [*LOCKSTEP, *write_field(tmp_path, "ab"), "--keep-going", *on(cluster)]
    write_bot(tmp_path, "b", manifest='build = "rare-compiler"')
    here = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    assert "No worker can run b" in referee(*words, cwd=tmp_path, env=here, status=1).stderr
    result = referee_json(*words, cwd=tmp_path)
    assert [(row["bot"], row["faults"]) for row in result["standings"]] == [("a", 0), ("b", 3)]


@slow
def test_the_sandbox_applies_on_the_workers_and_one_without_it_plays_nothing(no_workers, tmp_path):
    working_sandbox()
    no_workers.add_worker("open", {"PATH": str(tmp_path)})
    no_workers.add_worker("confining")
    (tmp_path / "secret").touch()
    write_field(tmp_path / "entries", "ab")
    words = [*LOCKSTEP, "--bot", "entries/*", "--json", *on(no_workers)]
    write_bot(
        tmp_path / "entries", "b", then=f"assert not os.path.exists({str(tmp_path / 'secret')!r})"
    )
    done = referee(*words, cwd=tmp_path, env={"PATH": str(tmp_path), "REFEREE_SANDBOX": ""})
    assert "set aside. The sandbox is not available" in done.stderr
    assert faults(json.loads(done.stdout)) == 0
    assert not list(no_workers.cache_of("open").glob("archives/*"))


@slow
def test_the_manuals_three_commands_play_a_series(dask, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = str(placeholder.getsockname()[1])
    example = Page("tournaments.md").block("dask scheduler")
    scheduler, worker, series = map(str.split, example.replace("8786", port).splitlines())
    with ExitStack() as stack:
        for words, ready in ([*scheduler, "--port", port], "Scheduler at"), (worker, "Registered"):
            log = tmp_path / f"{words[1]}.log"
            errors = stack.enter_context(log.open("w"))
            process = subprocess.Popen([sys.executable, "-m", *words], cwd=tmp_path, stderr=errors)
            stack.enter_context(process)
            stack.callback(process.terminate)
            eventually(lambda log=log, ready=ready: ready in log.read_text())
        result = referee_json(*series[1:], *PATIENT, cwd=tmp_path)
    assert (result["matches"], faults(result)) == (100, 0)


@slow
def test_a_game_travels_as_a_bot_does_and_its_failed_build_stops_the_run(no_workers, tmp_path):
    no_workers.add_worker("one")
    words = ["series", "random", "random", *PATIENT, *on(no_workers), "--deals", 1]
    assert referee_json(*words, "--game", NIM_FILE, cwd=tmp_path)["matches"] == 2
    (folder := tmp_path / "unbuildable").mkdir()
    (folder / "game.toml").write_text('name = "tron"\nrun = "true"\nbuild = "false"')
    done = referee(*words, "--game", folder, cwd=tmp_path, status=1)
    assert "The game tron cannot be built" in done.stderr
