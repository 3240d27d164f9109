import os
from pathlib import Path

import pytest

from tests.clients.toolchains import require_kit
from tests.support import referee


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """Gives a language's starter, written once for the whole run. Copy it before changing it."""
    work = tmp_path_factory.mktemp("starters")
    home = Path(os.environ.get("TESTS_STARTERS") or work / "My Bots" / "ünï")

    def written(language):
        require_kit(language)
        if not (home / language).exists():
            referee("bot", "new", language, home / language, cwd=work)
        return home / language

    return written
