"""What a server needs before it starts, and TLS."""

import socket
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.contest.server.client import Client
from referee.contest.server.endpoint import Address, ServerEndpoint
from referee.errors import InputError, RefereeError
from tests.contest.server.certificates import certificate
from tests.contest.server.serving import Server, player
from tests.support import referee


@given(st.one_of(st.ip_addresses().map(str), st.just("localhost")), st.integers(0, 65535))
def test_an_address_reads_as_it_is_written(host, port):
    assert Address.parse(str(Address(host, port)), "--listen") == (host, port)


@pytest.mark.parametrize("text", ["", "7125", ":7125", "host", "host:65536", "unix:/x", "::1:80"])
def test_anything_but_host_and_port_is_refused(text):
    with pytest.raises(InputError, match="HOST:PORT"):
        Address.parse(text, "--server")


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "localhost.example", "127.0.0.1.example"])
def test_beyond_loopback_it_needs_tls_or_to_be_told_insecure(host, tmp_path):
    with pytest.raises(InputError, match="--insecure"):
        ServerEndpoint.checked(f"{host}:1", None, None, False)
    assert not ServerEndpoint.checked(f"{host}:1", None, None, True).credentials
    assert ServerEndpoint.checked(f"{host}:1", *certificate(tmp_path), False).credentials


def test_a_certificate_must_come_with_its_own_key(tmp_path):
    (cert, key), (_, other) = certificate(tmp_path), certificate(tmp_path, "other")
    for files, words in [
        ((cert, None), "go together"),
        ((cert, other), "not a certificate and its private key"),
        ((key, cert), "not a certificate and its private key"),
        ((cert, tmp_path / "missing"), "missing: cannot read it"),
    ]:
        with pytest.raises(InputError, match=words):
            ServerEndpoint.checked("localhost:1", *files, False)
    with pytest.raises(InputError, match="not a PEM certificate"):
        Client("localhost:1", ca=key)


def test_a_guessable_seed_is_refused(tmp_path):
    (tmp_path / "contest.toml").write_text("seed = 0")
    done = referee("serve", "contest.toml", "--listen", "127.0.0.1:0", cwd=tmp_path, status=2)

    assert "contest.toml: a contestant could guess this seed" in done.stderr
    assert not (tmp_path / "referee.db").exists()


@pytest.mark.parametrize("command", ["serve --listen 127.0.0.1:0", "bot import hand-ins"])
def test_without_a_sandbox_nothing_starts(tmp_path, command):
    player(tmp_path / "hand-ins" / "ann")
    done = referee(*command.split(), cwd=tmp_path, status=2, env={"PATH": str(tmp_path)})

    assert "The sandbox is not available" in done.stderr
    assert not (tmp_path / "referee.db").exists()


@pytest.mark.slow
def test_a_port_a_database_and_a_name_serve_one_contest(tmp_path):
    def second(*flags):
        return server.run("serve", "contest.toml", *flags, status=2).stderr

    with Server(tmp_path, keys="bots = []") as server:
        assert "cannot listen" in second("--listen", server.address, "--db", "other.db")
        assert not (tmp_path / "other.db").exists()
        assert "being served already" in second("--listen", "127.0.0.1:0", "--name", "other")
    assert "another name" in second("--listen", "127.0.0.1:0", "--name", "contest", "--players", 3)
    server.flags = ("--players", 3)
    with server:
        assert server.rows("SELECT name FROM tournaments") == [("contest",), ("contest-2",)]


@pytest.mark.slow
def test_tls_with_a_private_certificate_and_private_results(tmp_path):
    server = Server(tmp_path / "server", keys="bots = []")
    (cert, key), (other, _) = certificate(server.gates), certificate(tmp_path, "other")
    server.flags = ("--tls-cert", cert, "--tls-key", key, "--private")
    peek = (
        f"import os; assert not os.access({str(key)!r}, os.R_OK) or not open({str(key)!r}).read()"
    )
    with server:
        address, token = server.address.replace("127.0.0.1", "localhost"), server.token("ann")
        submit = ("submit", player(tmp_path / "mine", peek), "--server", address, "--token", token)

        assert "--ca" in referee(*submit, cwd=tmp_path, status=1).stderr
        assert "not trusted" in referee(*submit, "--ca", other, cwd=tmp_path, status=1).stderr
        assert "Accepted" in referee(*submit, "--ca", cert, cwd=tmp_path).stdout
        with Client(address, token, cert) as member, Client(address, None, cert) as stranger:
            assert member.leaderboard(None, False, None) == []
            with pytest.raises(RefereeError, match="needs a token"):
                stranger.leaderboard(None, False, None)


def test_submit_needs_no_linux_and_says_when_nobody_listens(tmp_path):
    elsewhere = (
        "import sys; from referee.cli import main\n"
        "sys.modules.update(dict.fromkeys(['resource', 'termios', 'tty', 'referee.arena',"
        " 'referee.bots.process']))\n"
        "main()"
    )
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        flags = ["--server", f"127.0.0.1:{held.getsockname()[1]}", "--token", "tic_0"]
        command = [sys.executable, "-c", elsewhere, "submit", player(tmp_path / "mine"), *flags]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    assert done.returncode == 1
    assert "cannot reach it. Check --server" in done.stderr


def test_an_idle_server_whose_database_is_deleted_ends_with_status_1(tmp_path):
    with Server(tmp_path, keys="bots = []") as server:
        server.db.unlink()
        assert server.process.wait(120) == 1
    assert "was deleted or moved" in server.log().splitlines()[-1]
    assert not server.db.exists()
