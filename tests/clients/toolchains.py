"""What the kits' tests share."""

import os
import re
import socket
from contextlib import contextmanager
from pathlib import Path

from referee.bots.starters import find_kit
from tests.support import referee_json, require

PROBES = Path(__file__).parent / "probes"
GAMES = ("times-a-ticking", "gridsy", "tic-a-long", "go-ticking")
LANGUAGES = ("python", "javascript", "go", "java", "rust", "cpp")


def require_kit(language):
    kit = find_kit(language)
    missing = ", ".join(kit.missing_tools())
    require(not missing, f"the {kit.title} kit's toolchain ({missing})")
    return kit


def words(text):
    """Printed values, whatever brackets and commas the language put round them."""
    return re.findall(r"[\w-]+", text)


@contextmanager
def dead_proxy():
    """An environment whose proxy variables all name a port that is held, but refuses."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        host, port = held.getsockname()
        names = ["http_proxy", "https_proxy", "grpc_proxy", "all_proxy"]
        yield {
            **os.environ,
            **{
                spell(name): f"http://{host}:{port}" for name in names for spell in (str, str.upper)
            },
            **dict.fromkeys(["no_proxy", "NO_PROXY", "no_grpc_proxy"], ""),
            "JDK_JAVA_OPTIONS": f"-Dhttps.proxyHost={host} -Dhttps.proxyPort={port} "
            "-Dhttp.nonProxyHosts=",
        }


def faultless_matches(folder, *filters):
    matches = referee_json("matches", *filters, cwd=folder)
    assert [match for match in matches if match["faults"]] == []
    return matches
