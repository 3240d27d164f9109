import pytest

from tests.clients.toolchains import faultless_matches
from tests.manual import Page, run_as_shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("replays.md", ["match.html"]),
        ("report.md", ["live/index.html", "site/replays/1.html", "private/series/1.html"]),
    ],
)
def test_the_examples_write_their_pages(tmp_path, page, written):
    run_as_shown(Page(page).script(), tmp_path)
    assert faultless_matches(tmp_path)
    assert all("greedy" in (tmp_path / path).read_text() for path in written)
