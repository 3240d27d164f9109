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
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.contest.classroom.hand_ins import Imported

app = typer.Typer()


@app.command("import")
@with_flags(without=(*(key for key in SCHEDULE_FLAGS if key != "jobs"), "sandbox"))
def import_(
    *,
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR|ZIP",
            help="A download from Canvas, Moodle or Gradescope, or a folder of bots.",
        ),
    ],
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file: the game to check them in."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="When they were handed in, if the download does not say."
        ),
    ] = None,
    flags: Flags,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Take in a class's hand-ins as submitted bots.

    With a roster, each becomes a version of its student's bot. Without one, it is named after its
    zip file or folder, or gets an alias if a learning platform chose that name.

    Each is built and checked in the sandbox, in the game that you name. If you name none, it must
    pass in one of the games that it lists. If any is rejected, the exit status is 1, and the others
    are still stored.

    Example: referee bot import hand-ins --game tic-a-long
    """
    from referee.contest.classroom.downloads import is_stray, open_download
    from referee.contest.classroom.hand_ins import import_hand_ins, require_places
    from referee.results.store import Store
    from referee.times import parse_time
    from referee.tournament.read_config import read_config

    config, at = read_config(file, flags, db, is_contest=True), at and parse_time(at, "--at")
    any_game = not file and not flags.keys() & {"game", "options", "players", "clock", "tick_ms"}
    results = []
    with open_download(folder) as hand_ins:
        if all(map(is_stray, hand_ins)):
            raise InputError(f"{folder} holds no zip file, folder or script. Check the path.")
        require_places(db, config)
        with Store(db, create=True) as store:
            for result in import_hand_ins(store, hand_ins, config, any_game=any_game, at=at):
                (note if as_json else say)(_describe(result))
                sys.stdout.flush()
                results.append(result)
    if undated := sum(
        bool(one.version and not one.submitted_at and not one.late) for one in results
    ):
        note(
            f"No time is known for {counted(undated, 'hand-in')}: such a one counts as on time. "
            "To give a time, import it with --at."
        )
    counts = Counter(result.status for result in results)
    if as_json:
        print_json(results)
    else:
        say(f"\n{', '.join(f'{count:,} {status}' for status, count in sorted(counts.items()))}.")
    if counts["rejected"]:
        raise typer.Exit(1)


def _describe(result: "Imported") -> str:
    line = f"{result.status:<9}  {result.name}" + (f"@{result.version}" if result.version else "")
    owner = result.owner if result.owner != result.name else None
    if facts := list(filter(None, [result.student or owner, "late" * result.late])):
        line += f" ({', '.join(facts)})"
    return f"{line}: " + result.reason.replace("\n", "\n" + " " * 11) if result.reason else line
