"""Scripts that read the player in any browser, and what they should find."""

import base64
import re
import zlib

from referee.games.registry import GAMES
from referee.match.verify import Landed, Replay

IS_READY = "() => document.querySelector('#notice')?.hidden ?? true"
# Read from what is drawn on each card, so that a card with the wrong face is caught too.
READ_TABLE = """() => {
  const shapes = ["circle", "crescent", "triangle", "square", "star"];
  const colours = ["violet", "cyan", "yellow", "orange", "red"];
  const face = (card) => card.matches(".down") ? 0 :
    100 * card.querySelector(".number").textContent
    + 10 * (shapes.indexOf(card.querySelector("use").href.baseVal.slice(1)) + 1)
    + colours.indexOf(card.querySelector(".word").textContent) + 1;
  const cards = (zone) => [...zone.querySelectorAll("[data-card]")].map(face);
  const hands = [...document.querySelectorAll(".hand")].map((hand) => cards(hand).sort());
  return [hands, cards(document.querySelector("#centre"))];
}"""
READ_EVERY_STEP = f"""(steps) => Array.from({{length: steps}}, () => {{
  const table = ({READ_TABLE})();
  document.querySelector("#next").click();
  return table;
}})"""
IS_IN_SIGHT = """(selector) => {
  const box = document.querySelector(selector).getBoundingClientRect();
  const controls = document.querySelector("#controls").getBoundingClientRect();
  return box.top >= 0 && box.bottom <= controls.top && box.right <= innerWidth;
}"""
PICTURE = """() => decodeURIComponent(document.querySelector("#picture").src.replace(/.*?,/, ""))"""
MIDDLE_OF_PICTURE = """async () => {
  const picture = document.querySelector("#picture");
  await picture.decode();
  const canvas = document.createElement("canvas").getContext("2d");
  canvas.drawImage(picture, 0, 0, 10, 10);
  return [...canvas.getImageData(5, 5, 1, 1).data];
}"""


def unpacked(page):
    """With the player's data in plain sight, for a test of what a page gives away."""
    data = re.compile(r'(?<=<script id="match" type="application/octet-stream">)[^<]*')
    assert data.search(page) or 'id="controls"' not in page

    def plain(found):
        return zlib.decompress(base64.b64decode(found[0])).decode().replace("<", "\\u003c")

    return data.sub(plain, page)


def tables_of(path):
    """Straight from the rules, at the deal and after each step."""
    replay = Replay(path.read_text(), "", GAMES)
    game = replay.table.game

    def table():
        return [[sorted(hand) for hand in game.hands], list(game.centre())]

    return [table(), *(table() for moment in replay.play() if isinstance(moment, Landed))]
