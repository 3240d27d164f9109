import pytest

from referee.results.viewer.frames import play_back_for_all
from referee.results.viewer.html import player_page
from tests.results.viewer.in_page import IS_READY


@pytest.fixture
def visit(browser):
    """Opens a page from disk. The test fails if any page complains, or asks for anything."""
    trouble, pages = [], []

    def open_page(path, address="", width=1280, height=800, **options):
        page = browser.new_page(viewport={"width": width, "height": height}, **options)
        page.set_default_timeout(120_000)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

        def on_request(request):
            is_page = request.is_navigation_request() and request.url.startswith("file:")
            if not (is_page or request.url.startswith("data:")):
                trouble.append(request.url)

        page.on("request", on_request)
        page.goto(path.as_uri() + address)
        pages.append(page)
        page.wait_for_function(IS_READY)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture
def watch(visit, tmp_path):
    """Opens a replay, given as a file or as its text, in the player."""

    def open_replay(replay, address="", logs=None, **options):
        text = replay if isinstance(replay, str) else replay.read_text()
        page = player_page(play_back_for_all(text, "", logs), "match 1")
        (tmp_path / "match.html").write_text(page, encoding="utf-8")
        return visit(tmp_path / "match.html", address, **options)

    return open_replay
