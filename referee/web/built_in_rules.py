"""The rules of a built-in game, which stand in the manual and not in its declaration."""

from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from referee.resources import shipped


@cache
def manual_sections(game: str) -> list[Markup]:
    """The game's page, and then what all the games share. Empty if the manual has no such page."""
    folder = shipped("docs") / "games"
    if not (page := folder / f"{game}.md").is_file():
        return []
    own = page.read_text(encoding="utf-8").partition("\n")[2]  # without its title
    shared = (folder / "README.md").read_text(encoding="utf-8").partition("\n## ")
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    for link in ("link_open", "link_close"):  # the rest of the manual is not served
        markdown.add_render_rule(link, lambda *_: "")
    return [Markup(markdown.render(text)) for text in (own, "".join(shared[1:]))]
