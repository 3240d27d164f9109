"""`referee replay`: watch, list or check one match."""

from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.viewer.source import Source

app = typer.Typer()


@app.command()
def replay(
    match: Annotated[
        str, typer.Argument(metavar="ID|FILE", help="A stored match's id, or a replay file.")
    ],
    verify: Annotated[
        bool, typer.Option("--verify", help="Play it again under the rules; exit 1 if it differs.")
    ] = False,
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", help="Show only what this seat knew. Seats start at 0."),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Watch a match, list its moves, or check it against the rules.

    Example: referee replay 1 --seat 0
    """
    from referee.match.replay_file import BadReplay
    from referee.viewer.source import fetch

    source = fetch(match, db)
    if verify:
        return _verify(source, as_json)
    try:
        _show(source, seat, as_json)
    except BadReplay as damage:
        raise InputError(str(damage)) from None


def _verify(source: "Source", as_json: bool) -> None:
    from referee.match.replay_file import BadReplay
    from referee.match.verify import verify
    from referee.viewer.words import verdict

    try:
        record = verify(source.text, source.name)
    except BadReplay as damage:
        if as_json:
            print_json({"verified": False, "line": damage.line, "problem": damage.problem})
        raise
    if as_json:
        print_json({"verified": True, "steps": len(record.steps), "result": record.result})
    else:
        steps = counted(len(record.steps), "step")
        say(f"{source.name}: verified, {steps}. {verdict(record.header, record.result)}")


def _show(source: "Source", seat: int | None, as_json: bool) -> None:
    from referee.viewer import move_list
    from referee.viewer.frames import play_back

    playback = play_back(source.text, source.name, seat, source.logs)
    if as_json:
        print_json(move_list.as_json(playback))
    else:
        say("\n".join(move_list.move_list(playback)))
