"""A contestant's way through the pages, in a real browser."""

import os

import pytest

from referee.bots.archive import MAX_BYTES
from tests.bots.making import folder_of
from tests.contest.web.browsing import code

pytestmark = pytest.mark.slow

SIZES = {"laptop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 740}}


@pytest.fixture(params=SIZES)
def page(browser, request):
    """The test fails if a script does, or if the security policy has to block anything."""
    trouble = []
    page = browser.new_page(viewport=SIZES[request.param], timezone_id="Asia/Tokyo", locale="en-GB")
    page.set_default_timeout(120_000)
    page.on("pageerror", trouble.append)
    page.on("console", lambda said: "Security Policy" in said.text and trouble.append(said.text))
    page.size = request.param
    yield page
    page.close()
    assert trouble == []


def sign_in(page, server, token):
    page.goto(server.web)
    page.get_by_role("link", name="Submit a bot").click()
    page.get_by_label("Your token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"{server.web}/me")


HARD_ON_A_PHONE = """() => [...document.querySelectorAll("body *")].filter((one) => {
    const hasText = [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const isInSentence = one.matches("p a") && one.parentNode.innerText !== one.innerText;
    const isTapped = one.matches("a, button, summary") && !isInSentence;
    return hasText && one.checkVisibility() && (parseFloat(getComputedStyle(one).fontSize) < 12
        || (isTapped && one.getBoundingClientRect().height < 44));
}).map((one) => one.outerHTML)"""


def shown(page):
    """Its text, once it is known to fit the screen, and the contest's own pages to suit a phone."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if page.size == "phone" and page.locator(".banner").count():
        assert page.evaluate(HARD_ON_A_PHONE) == []
    return page.locator("body").inner_text()


def test_from_a_token_to_a_ranked_bot(page, server, tmp_path):
    owner = f"team-{page.size}"
    sign_in(page, server, server.token(owner))
    assert "2 Mar 2021, 2:00 GMT+9" in shown(page).replace("02:00", "2:00")

    page.get_by_role("button", name="Submit").click()
    assert "Choose a file or a folder first" in page.get_by_role("alert").inner_text()
    (tmp_path / "broken.py").write_text("print('unfinished'\n")
    page.get_by_label("A zip file, or one source file").set_input_files(tmp_path / "broken.py")
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("link", name="Upload another").wait_for()
    assert "rejected" in shown(page) and "SyntaxError" in page.locator(".problem").inner_text()

    page.get_by_role("link", name="Upload another").click()
    files = {"bot.py": code("import lib.zoë"), "lib/zoë.py": "", ".git/HEAD": "history"}
    folder_of(tmp_path / "mine", {"venv/pyvenv.cfg": "", "venv/lib/huge.so": ""})
    os.truncate(tmp_path / "mine/venv/lib/huge.so", MAX_BYTES + 1)
    page.get_by_label("Or the bot’s folder").set_input_files(folder_of(tmp_path / "mine", files))
    page.get_by_role("button", name="Submit").click()
    page.get_by_role("link", name="See how it does").wait_for()
    assert "marked late" in shown(page)

    page.get_by_role("link", name="See how it does").click()
    page.locator(".place", has_text=" of ").wait_for()
    page.locator(".losses a").first.wait_for()
    assert "rejected" in shown(page)
    page.locator(".losses a").first.click()
    page.locator("#moves li").first.wait_for(state="attached")
    assert owner in shown(page)

    page.get_by_role("link", name="Contest").click()
    assert owner in page.locator("#leaderboard .own").inner_text()
    assert "number wins" in shown(page)


def test_only_its_owner_reads_a_bots_logs_and_nobody_its_source(page, server):
    sign_in(page, server, server.jane.token)
    page.get_by_role("link", name="Logs").click()
    page.get_by_text("<u>Quixote</u> thinks").first.wait_for()
    shown(page)
    logs = page.url
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("link", name="Sign in").wait_for()

    sign_in(page, server, server.al.token)
    assert page.goto(logs).status == 403
    assert "Only its owner" in shown(page)
    assert page.goto(f"{server.web}/submissions/{server.sent['id']}").status == 404
    for folder in ("starters", "static", "archives"):
        assert page.goto(f"{server.web}/{folder}/{server.sent['digest']}.zip").status == 404
