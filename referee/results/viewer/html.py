"""Web pages that are complete in themselves: the player, and what renders any template."""

import base64
import hashlib
import re
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from referee import __version__, games
from referee.errors import InputError
from referee.games.drawing import Scene, scene_class
from referee.match.actions import Action
from referee.match.record import Header
from referee.results.viewer import words
from referee.results.viewer.frames import Frame, Playback, ShownStep
from referee.text import (
    counted,
    figure_text,
    one_line,
    printable,
    score_text,
    shortened,
    think_time_text,
)

FOLDER = Path(__file__).parent

_encode = msgspec.json.Encoder(enc_hook=int).encode

# Compression looks back only 32 KiB, so a long text goes in as its changes from the one before.
_LONG_TEXT = 4096
_PIECE = re.compile(r".[^<M\n]*", re.S)  # an element, a shape of a path or a line, as in sheets.js
_LONGEST_CHAIN = 100  # of changes, which the page follows to draw one text

_DRAWING = re.compile(r"(?<![.\s])  +\S|\|")


class BackLink(NamedTuple):
    text: str
    href: str


def player_page(playbacks: Sequence[Playback], title: str, back: BackLink | None = None) -> str:
    """A page that holds what these watchers saw, and nothing else of the match.

    The frames go in as compressed data, and the page's script only draws them.
    """
    header, result = playbacks[0].header, playbacks[0].result
    setting, names = header.setting, words.seat_names(header)
    scene = scene_class(setting)
    parts = _Parts(scene)
    data = {
        **scene.page_data,
        "stage": scene.stage,
        "start": scene.start,
        "names": names,
        "scoreName": words.score_name(header),
        "listed": words.listed_noun(header),
        "unheard": words.UNHEARD,
        "ranks": result.ranks,
        "verdict": words.verdict(header, result),
        "simultaneous": setting.rules.race and setting.players > 1,
        "tickMs": setting.tick_ms if setting.clock == "race" else 0,
        "views": [_view(playback, parts, alone=len(playbacks) == 1) for playback in playbacks],
        "parts": parts.values,
    }
    usual = {"rules_text": setting.rules.rules_text, "has_grids": False}
    return render(
        "player.html",
        title=title,
        game=words.game_title(header),
        has_cards=scene.stage != "sheets",
        names=names,
        conditions=words.conditions(header),
        watchers=[playback.watcher for playback in playbacks],
        back=back,
        data=Markup(base64.b64encode(zlib.compress(_encode(data))).decode()),
        **{**usual, **scene.page_values},
    )


def save_page(page: str, path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --html a file's name, such as match.html.")
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{path} exists and is no web page. Give --html a name that ends in .html."
        )
    if blocking := next((above for above in path.parents if above.is_file()), None):
        raise InputError(f"{blocking} is a file, not a folder. Give --html another path.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page.encode())


class _Parts:
    """Each different hand, action or move is in the page once, and frames give its number."""

    def __init__(self, scene: type[Scene]) -> None:
        self.values: list[msgspec.Raw] = []
        self._scene = scene
        self._numbers: dict[bytes, int] = {}
        self._actions: dict[Action, int] = {}
        self._chain: list[int] = []  # the latest long texts, each made from the one before
        self._pieces: list[str] = []  # of the last of them

    def number(self, value: object) -> int:
        encoded = _encode(value)
        number = self._numbers.setdefault(encoded, len(self.values))
        if number == len(self.values):
            if isinstance(value, str) and len(value) >= _LONG_TEXT:
                encoded = _encode(self._as_changes(value, number))
            self.values.append(msgspec.Raw(encoded))
        return number

    def action(self, action: Action) -> int:
        if (number := self._actions.get(action)) is None:
            number = self._actions[action] = self.number(self._scene.action_words(action))
        return number

    def sentence(self, text: str) -> int:
        return self.number(self._scene.pieces(text))

    def _as_changes(self, text: str, number: int) -> object:
        old, self._pieces = self._pieces, _PIECE.findall(text)
        if not 0 < len(self._chain) < _LONGEST_CHAIN:
            self._chain = [number]
            return text
        self._chain.append(number)
        return {"base": self._chain[-2], "changes": _changes(old, self._pieces)}


def _changes(old: Sequence[str], new: Sequence[str]) -> list[str | list[int]]:
    """Each is a new piece, or how many of the old ones to skip and how many then to copy."""
    places = dict(zip(old, range(len(old)), strict=True))
    changes: list[str | list[int]] = []
    run, at = None, 0
    for piece in new:
        if run and at < len(old) and old[at] == piece:
            run[1] += 1
            at += 1
        elif (place := places.get(piece)) is None:
            changes.append(piece)
            run = None
        else:
            changes.append(run := [place - at, 1])
            at = place + 1
    return changes


def _view(playback: Playback, parts: _Parts, *, alone: bool) -> dict[str, Any]:
    """Each frame lists only what differs from the one before."""
    changes, names, scene = [], words.seat_names(playback.header), None
    before: dict[str, object] = {}
    for frame in playback.frames:
        now = _flat(frame, parts, playback.header, names)
        if frame.scene is not scene:
            now |= (scene := frame.scene).for_page(parts.number)
        changes.append({key: parts.number(now[key]) for key in now if now[key] != before.get(key)})
        before |= now
    return {
        "seat": playback.watcher,
        "frames": changes,
        # For keeping one's place between views. Its gaps would betray the steps hidden from a seat.
        "order": [] if alone else [frame.order for frame in playback.frames],
        "stillThinking": playback.still_thinking,
    }


def _flat(frame: Frame, parts: _Parts, header: Header, names: Sequence[str]) -> dict[str, object]:
    return {
        "tick": frame.tick,
        "scores": frame.scene.scores,
        "logs": [(seat, printable(text)) for seat, text in frame.logs],
        "move": frame.move and _move(frame.move, parts, names),
        "inside": frame.move and _inside(frame.move, parts),
        "told": [parts.sentence(words.told_text(each, header)) for each in frame.told],
        "sealed": frame.sealed,
    }


def _move(move: ShownStep, parts: _Parts, names: Sequence[str]) -> dict[str, object]:
    """What the whole table sees of a move."""
    if move.action is None:
        return {"seat": move.seat, "outcome": "fault"}
    outcome = one_line(move.outcome or "ok", 200)
    shown = {"seat": move.seat, "action": parts.action(move.action), "outcome": outcome}
    if move.notation:
        shown["notation"] = move.notation
    if move.caption:
        shown["caption"] = parts.sentence(words.caption_text(move))
    if move.is_opening:
        shown["opening"] = True
    if move.comment.effects:
        shown["effects"] = words.effects_text(move, names)
    link = move.comment.link
    return shown | ({"link": link} if link else {"remark": move.comment.remark})


def _inside(move: ShownStep, parts: _Parts) -> dict[str, object]:
    """What only the seat itself knows of it."""
    known = {
        "auto": move.auto or None,
        "asked": move.asked_tick,
        "think": None if move.think_us is None else think_time_text(move.think_us),
        "evaluation": move.evaluation and str(move.evaluation),
        "legal": list(map(parts.action, move.legal)) or None,
        "fault": move.fault and {"kind": move.fault.kind, "detail": printable(move.fault.detail)},
    }
    return {key: value for key, value in known.items() if value is not None}


def markdown(text: str) -> Markup:
    """Safe for anyone's text: it has no HTML of its own, no images, and links only to the web."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens, lines = parser.parse(text := printable(text)), text.split("\n")
    for at, token in enumerate(tokens):
        token.attrs.pop("style", None)  # a column's alignment, which a page's policy may forbid
        if token.type == "paragraph_open" and token.level == 0 and token.map:
            source = "\n".join(lines[slice(*token.map)])
            if "\n" in source and _DRAWING.search(source):  # such as a board, which keeps its lines
                token.tag = tokens[at + 2].tag = "pre"
                tokens[at + 1].children = [Token("text", "", 0, content=source)]
        is_dropped = False
        for child in token.children or ():
            if child.type == "link_open":
                is_dropped = not re.match("https?://", str(child.attrs["href"]))
            child.hidden = is_dropped and child.tag == "a"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals.update(
        inline=_inline,
        script_hash=_script_hash,
        counted=counted,
        reach=words.reach,
        markdown=markdown,
        version=__version__,
    )
    made.filters.update(
        think_time_text=think_time_text,
        score=score_text,
        figure=figure_text,
        shortened=shortened,
        thousands="{:,}".format,
        percent="{:.0%}".format,
        tenths="{:.1f}".format,
        when=lambda moment: f"{moment[:10]} {moment[11:16]} UTC",
    )
    return made


def _shown(value: object) -> object:
    """Users' control characters are spelled out, as on a terminal."""
    return printable(value) if type(value) is str else value


@cache
def _inline(*names: str) -> Markup:
    """Our own styles or scripts, without their indentation, to stand inside a page."""
    text = "\n".join((FOLDER / "static" / name).read_text(encoding="utf-8") for name in names)
    return Markup(re.sub(r"\n\s+", "\n", text))


@cache
def _script_hash(*names: str) -> str:
    """What lets these scripts, and no other, run under the page's security policy."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_inline(*names).encode()).digest()).decode()


@cache
def design_digest() -> str:
    """It changes whenever the same match could come out as another page."""
    files = [file for kind in ("py", "html", "css", "js") for file in FOLDER.rglob(f"*.{kind}")]
    files = sorted([*files, *Path(games.__file__).parent.rglob("drawing.py")])
    return __version__ + hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
