import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from referee.arena.workers import available_cores
from referee.bots.process.start import sandbox_problem
from tests.support import require

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job or nohup ignores these, and the tests' children would inherit that.
for name in ("SIGINT", "SIGHUP"):
    if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


# As the command line sets them, but before any test module loads these libraries.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
# As if the environment were activated. Otherwise, under a version manager such as pyenv, each
# worker would spend a tenth of a second on asking it for the real python.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def pytest_xdist_auto_num_workers():
    """More than the cores, since many tests spend their time waiting for a deadline."""
    return available_cores() * 3 // 2


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """One for all the workers of a run, and for all runs that name it in TESTS_SHARED."""
    own = tmp_path_factory.getbasetemp()
    return Path(os.environ.get("TESTS_SHARED") or (own if worker_id == "master" else own.parent))


@pytest.fixture(scope="session", autouse=True)
def private_cache(shared_folder):
    """Tests never touch the user's cache, database or server."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("REFEREE_")]:
            patch.delenv(name)
        patch.setenv("REFEREE_CACHE", str(shared_folder / "cache"))
        if sandbox_problem():  # the tests that are about the sandbox are then skipped
            patch.setenv("REFEREE_SANDBOX", "0")
        yield


@pytest.fixture(scope="module")
def own_cache(private_cache, tmp_path_factory):
    """For tests that look into the cache, or take something out of it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REFEREE_CACHE", str(tmp_path_factory.mktemp("own-cache")))
        yield


@pytest.fixture(scope="module")
def no_sandbox(private_cache):
    """For bots and games that a test watches or steers through its own files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REFEREE_SANDBOX", "0")
        yield


@pytest.fixture(scope="module")
def browser():
    """Not for a whole session: while Playwright's loop runs, no other test can run its own."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield launched
        launched.close()
