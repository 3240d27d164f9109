import pytest


@pytest.fixture(scope="module", autouse=True)
def cache_for_rejections(own_cache):
    """A rejected bot is taken out of the cache, where another test may be using the same bot."""
