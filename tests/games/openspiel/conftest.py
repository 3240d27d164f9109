from importlib.util import find_spec

import pytest

from tests.support import require


@pytest.fixture(autouse=True)
def library():
    require(find_spec("pyspiel"), "OpenSpiel")
