import pytest

from tests.clients.manual import Page
from tests.test_manual import run_examples


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("replays.md", ["match.html"]),
        ("report.md", ["live/index.html", "site/replays/1.html", "private/series/1.html"]),
    ],
)
def test_the_examples_write_their_pages(tmp_path, page, written):
    run_examples(Page(page), tmp_path)
    assert all("greedy" in (tmp_path / path).read_text() for path in written)
