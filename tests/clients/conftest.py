import pytest
from filelock import FileLock

from tests.clients.toolchains import require_kit
from tests.support import referee


@pytest.fixture(scope="session")
def starter(shared_folder):
    """Gives a language's starter, written once for the whole run. Copy it before changing it."""
    home = shared_folder / "My Bots" / "ünï"

    def written(language):
        require_kit(language)
        with FileLock(shared_folder / f"{language}.lock"):
            if not (home / language).exists():
                referee("bot", "new", language, home / language, cwd=shared_folder)
        return home / language

    return written
