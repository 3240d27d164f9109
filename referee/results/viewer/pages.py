"""Rendering templates into pages that are complete in themselves."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from referee import __version__
from referee.results.viewer.words import paragraphs_of, reach, score_text
from referee.text import counted, figure_text, printable, shortened, think_time_text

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
