"""How `--help` lists a group's commands."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Write bots and games": "bot game games",
    "Play": "tournament series compare tune",
    "See the results": "standings leaderboard tournaments matches replay report export reproduce",
    "Enter a contest": "contest submit submissions",
    "Run a contest or a class": "serve token roster grade exclude void rulings",
    "Manage your data": "backup delete cache",
}


class CommandsBySection(TyperGroup):
    """Lists the commands under the headings of `SECTIONS`, each with its whole first line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:  # typer keeps their types private
        width = max(map(len, self.commands))  # so that all sections line up
        for heading, names in SECTIONS.items():
            rows = [
                (name.ljust(width), (self.commands[name].help or "").partition("\n")[0])
                for name in names.split()
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)
