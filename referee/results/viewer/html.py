"""Web pages that are complete in themselves: the player, and what renders any template."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import msgspec
from markupsafe import Markup

from referee import __version__
from referee.errors import InputError
from referee.games.tic.cards import COLOURS, SHAPES
from referee.match.actions import Action
from referee.results.viewer.frames import Frame, Playback, ShownStep
from referee.results.viewer.open_scene import OpenScene, card_game, sheets, svg_document
from referee.results.viewer.scene import Grid, Scene
from referee.results.viewer.words import (
    action_words,
    conditions,
    effects_text,
    game_title,
    paragraphs_of,
    reach,
    remark,
    score_name,
    seat_names,
    start_text,
    told_text,
    verdict,
)
from referee.text import (
    counted,
    figure_text,
    one_line,
    printable,
    score_text,
    shortened,
    think_time_text,
)

_encode = msgspec.json.Encoder(enc_hook=int).encode


class BackLink(NamedTuple):
    text: str
    href: str


def player_page(playbacks: Sequence[Playback], title: str, back: BackLink | None = None) -> str:
    """A page that holds what these watchers saw, and nothing else of the match."""
    header, result = playbacks[0].header, playbacks[0].result
    setting, names = header.setting, seat_names(header)
    parts = _Parts(card_game(setting))
    stage = "rows" if card_game(setting) else "sheets" if setting.is_open else "hands"
    data = {
        "stage": stage,
        "start": start_text(header),
        "names": names,
        "shapes": SHAPES,
        "colours": COLOURS,
        "scoreName": score_name(header),
        "ranks": result.ranks,
        "verdict": verdict(header, result),
        "simultaneous": (setting.rules.race if setting.is_open else setting.rules.simultaneous)
        and setting.players > 1,
        "tickMs": setting.tick_ms if setting.clock == "race" else 0,
        "views": [_view(playback, parts, alone=len(playbacks) == 1) for playback in playbacks],
        "parts": parts.values(),
    }
    # With no "<", nothing in the data can end the element that holds it.
    json = _encode(data).decode().replace("<", "\\u003c")
    return render(
        "player.html",
        title=title,
        game=game_title(header),
        rules_text=setting.rules.rules_text if setting.is_open else "",
        has_grids=setting.game == "gridsy",
        has_cards=stage != "sheets",
        names=names,
        conditions=conditions(header),
        watchers=[playback.watcher for playback in playbacks],
        back=back,
        data=Markup(json),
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

    def __init__(self, card_game: str) -> None:
        self._card_game = card_game
        self._numbers: dict[bytes, int] = {}
        self._actions: dict[Action, int] = {}

    def number(self, value: object) -> int:
        return self._numbers.setdefault(_encode(value), len(self._numbers))

    def action(self, action: Action) -> int:
        if action not in self._actions:
            self._actions[action] = self.number(action_words(action, self._card_game))
        return self._actions[action]

    def values(self) -> list[msgspec.Raw]:
        return list(map(msgspec.Raw, self._numbers))


def _view(playback: Playback, parts: _Parts, *, alone: bool) -> dict[str, Any]:
    """Each frame lists only what differs from the one before."""
    changes, names = [], seat_names(playback.header)
    before: dict[str, object] = {}
    for frame in playback.frames:
        now = _flat(frame, parts, names)
        changes.append({key: parts.number(now[key]) for key in now if now[key] != before.get(key)})
        before = now
    return {
        "seat": playback.watcher,
        "frames": changes,
        # For keeping one's place between views. Its gaps would betray the steps hidden from a seat.
        "order": [] if alone else [frame.order for frame in playback.frames],
        "stillThinking": playback.still_thinking,
    }


def _flat(frame: Frame, parts: _Parts, names: Sequence[str]) -> dict[str, object]:
    shared = {
        "tick": frame.tick,
        "scores": frame.scores,
        "logs": [(seat, printable(text)) for seat, text in frame.logs],
        "move": frame.move and _move(frame.move, parts, names),
        "inside": frame.move and _inside(frame.move, parts),
    }
    if isinstance(frame.scene, Scene):
        return shared | _hands(frame, frame.scene, parts)
    players = len(names)
    told = [told_text(each, players) for each in frame.told]
    return shared | {"told": told, "sealed": frame.sealed} | _open(frame.scene, parts, players)


def _hands(frame: Frame, scene: Scene, parts: _Parts) -> dict[str, object]:
    return {
        "hands": [parts.number(hand) for hand in scene.hands],
        "centre": scene.centre,
        "stock": scene.stock,
        "frozen": scene.frozen,
        "pairs": scene.pairs,
        "columns": scene.columns,
        "grids": list(map(_grid, frame.grids)),
        "flights": frame.flights,
    }


def _open(scene: OpenScene, parts: _Parts, players: int) -> dict[str, object]:
    if scene.rows:
        return {"rows": [parts.number(row) for row in scene.rows]}
    image = svg_document(scene.picture)
    shown = [] if image else sheets(scene, players)
    return {"image": image, "sheets": [(title, parts.number(text)) for title, text in shown]}


def _grid(grid: Grid) -> dict[str, object]:
    edges = [(link.card, link.other, link.relation, str(link)) for link in grid.links]
    return {"seat": grid.seat, "cards": grid.cards, "edges": edges}


def _move(move: ShownStep, parts: _Parts, names: Sequence[str]) -> dict[str, object]:
    """What the whole table sees of a move."""
    if move.action is None:
        return {"seat": move.seat, "outcome": "fault"}
    outcome = one_line(move.outcome or "ok", 200)
    shown = {"seat": move.seat, "action": parts.action(move.action), "outcome": outcome}
    if move.is_opening:
        shown["opening"] = True
    if move.effects:
        shown["effects"] = effects_text(move, names)
    return shown | ({"link": move.link} if move.link else {"remark": remark(move)})


def _inside(move: ShownStep, parts: _Parts) -> dict[str, object]:
    """What only the seat itself knows of it."""
    known = {
        "auto": move.auto or None,
        "asked": move.asked_tick,
        "think": None if move.think_us is None else think_time_text(move.think_us),
        "legal": list(map(parts.action, move.legal)) or None,
        "fault": move.fault and {"kind": move.fault.kind, "detail": printable(move.fault.detail)},
    }
    return {key: value for key, value in known.items() if value is not None}


FOLDER = Path(__file__).parent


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
        reach=reach,
        paragraphs_of=paragraphs_of,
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
    files = sorted(
        file for kind in ("py", "html", "css", "js") for file in FOLDER.rglob(f"*.{kind}")
    )
    return __version__ + hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
