import functools

import pytest

from tests.clients.toolchains import require_kit
from tests.support import referee


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """Gives a language's starter, written once for the whole run. Copy it before changing it."""
    home = tmp_path_factory.mktemp("starters") / "My Bots" / "ünï"

    @functools.cache
    def written(language):
        require_kit(language)
        referee("bot", "new", language, home / language, cwd=home.parent.parent)
        return home / language

    return written
