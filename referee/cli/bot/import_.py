"""`referee bot import`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.bot import SCHEDULE_FLAGS
from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, say

if TYPE_CHECKING:
    from referee.service.hand_ins import Imported

app = typer.Typer()


@app.command("import")
@with_flags(without=(*SCHEDULE_FLAGS, "sandbox"))
def import_(
    *,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds a zip file or a folder for each bot.")
    ],
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file: the game to check them in."),
    ] = None,
    flags: Flags,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Take in a class's hand-ins as submitted bots, each named after its zip file or folder.

    Each is built and checked in the sandbox: in the game that is given, or else in any one that it
    claims. The exit status is 1 if any is rejected; the others are stored all the same.

    Example: referee bot import hand-ins --game tic-a-long
    """
    from referee.service.hand_ins import find_hand_ins, import_hand_ins, require_places
    from referee.store import Store
    from referee.tournament.read_settings import read_settings

    settings, paths = read_settings(file, flags), find_hand_ins(folder)
    require_places(db, settings)
    any_game = not file and not flags.keys() & {"game", "options", "players", "clock", "tick_ms"}
    results = []
    with Store(db, create=True) as store:
        for result in import_hand_ins(store, paths, settings, any_game):
            (note if as_json else say)(_describe(result))
            sys.stdout.flush()
            results.append(result)
    counts = Counter(result.status for result in results)
    if as_json:
        print_json(results)
    else:
        say(f"\n{', '.join(f'{count:,} {status}' for status, count in sorted(counts.items()))}.")
    if counts["rejected"]:
        raise typer.Exit(1)


def _describe(result: "Imported") -> str:
    if result.reason:
        return f"{result.status:<9}  {result.name}: " + result.reason.replace("\n", "\n" + " " * 11)
    return f"{result.status:<9}  {result.name}@{result.version}"
