"""The pages behind a real nginx with TLS, set up as the manual says."""

import contextlib
import os
import shutil
import socket
import ssl
import subprocess

import httpx
import pytest

from referee.contest.web import open_web_front
from referee.errors import InputError
from tests.contest.server.certificates import certificate
from tests.contest.server.serving import Server
from tests.contest.web.browsing import code, visitor, zipped
from tests.manual import Page
from tests.support import eventually, require

AROUND_THE_EXAMPLE = """daemon off; master_process off; pid {0}/nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path {0}/body; proxy_temp_path {0}/proxy; fastcgi_temp_path {0}/unused;
    uwsgi_temp_path {0}/unused; scgi_temp_path {0}/unused;
    {1}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def answers(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextlib.contextmanager
def nginx(folder, port, upstream):
    """Gives a TLS context that trusts it."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    require(program, "nginx")
    cert, key = certificate(folder)
    (example,) = Page("hosting.md").blocks("nginx")
    for shown, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/nginx/contest/cert.pem": cert,
        "/etc/nginx/contest/key.pem": key,
        "127.0.0.1:8080": upstream,
    }.items():
        assert shown in example
        example = example.replace(shown, str(here))
    (settings := folder / "nginx.conf").write_text(AROUND_THE_EXAMPLE.format(folder, example))
    with subprocess.Popen([program, "-p", folder, "-c", settings]) as proxy:
        try:
            eventually(lambda: proxy.poll() is not None or answers(port))
            assert proxy.poll() is None
            yield ssl.create_default_context(cafile=cert)
        finally:
            proxy.terminate()


@pytest.mark.slow
def test_an_old_browser_signs_in_and_uploads_a_large_bot_through_nginx(tmp_path):
    port, upstream = free_port(), f"127.0.0.1:{free_port()}"
    origin = f"https://localhost:{port}"
    server = Server(tmp_path / "server", "--web", upstream, "--public-url", f"{origin}/")
    token = server.token("ann")
    with server, nginx(tmp_path, port, upstream) as trust:
        assert server.web == origin
        # With no Sec-Fetch-Site, only its Origin says where a form came from.
        with visitor(server, token, verify=trust, headers={"origin": origin}) as ann:
            (cookie,) = ann.cookies.jar
            assert cookie.secure and cookie.name.startswith("__Host-")
            bot = zipped({"bot.py": code(), "weights.bin": os.urandom(1_500_000)})
            sent = ann.post("/submissions", files={"file": ("bot.zip", bot)})
            assert (sent.status_code, sent.url) == (200, f"{origin}/submissions/1")
            for other in ("https://localhost", f"http://{upstream}", "null"):
                assert ann.post("/sign-out", headers={"origin": other}).status_code == 403
        eventually(lambda: server.count("submissions WHERE status = 'accepted'"))


@pytest.mark.slow
def test_the_cookie_is_secure_behind_a_proxy_that_the_server_was_not_told_of(server):
    for scheme in ("http", "https"):
        headers = {"origin": f"{scheme}://example.org", "sec-fetch-site": "same-origin"}
        form = {"token": server.al.token}
        answer = httpx.post(f"{server.web}/sign-in", data=form, headers=headers, trust_env=False)
        assert ("Secure" in answer.headers["set-cookie"]) == (scheme == "https")


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("contest.example.org", "write it as https://HOST"),
        ("https://example.org/contest", "no path"),
        ("https://example.org:99999", "--public-url"),
        ("http://example.org", "without TLS"),
    ],
)
def test_a_wrong_public_address_is_refused(url, words):
    with pytest.raises(InputError, match=words):
        open_web_front("127.0.0.1:0", url, None, None, False, None)
