"""`referee replay`: watch, list or check one match."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say
from referee.cli.records import Ca, Insecure, Server, Token, fetch_replay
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
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a player for a browser, as one file.")
    ] = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    insecure: Insecure = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Watch a match, list its moves, or check it against the rules.

    On a terminal it draws the table and steps through the match. In a pipe it prints the moves.

    Example: referee replay 1 --html match.html
    """
    from referee.match.replay_file import BadReplay

    source = fetch_replay(match, db, server, token, ca, insecure)
    try:
        if html:
            _write_page(source, seat, html, as_json)
        elif verify:
            _verify(source, as_json)
        else:
            _show(source, seat, as_json)
    except BadReplay as damage:
        if not verify:
            raise InputError(str(damage)) from None
        if as_json:
            print_json({"verified": False, "line": damage.line, "problem": damage.problem})
        raise


def _verify(source: "Source", as_json: bool) -> None:
    from referee.match.verify import verify
    from referee.viewer.words import verdict

    record = verify(source.text, source.name)
    if as_json:
        print_json({"verified": True, "steps": len(record.steps), "result": record.result})
    else:
        steps = counted(len(record.steps), "step")
        say(f"{source.name}: verified, {steps}. {verdict(record.header, record.result)}")


def _write_page(source: "Source", seat: int | None, path: Path, as_json: bool) -> None:
    from referee.viewer.frames import play_back, play_back_for_all
    from referee.viewer.html import player_page, save_page

    if seat is None:
        playbacks = play_back_for_all(source.text, source.name, source.logs)
    else:
        playbacks = [play_back(source.text, source.name, seat, source.logs)]
    save_page(player_page(playbacks, Path(source.name).name), path)
    if as_json:
        print_json({"html": str(path), "verified": True})
    else:
        say(f"Wrote {path}. Open it in a browser.")


def _show(source: "Source", seat: int | None, as_json: bool) -> None:
    from referee.viewer import move_list
    from referee.viewer.frames import play_back
    from referee.viewer.keys import is_interactive

    playback = play_back(source.text, source.name, seat, source.logs)
    if as_json:
        print_json(move_list.as_json(playback))
    elif is_interactive():
        from referee.viewer.terminal import watch

        watch(playback)
    else:
        say("\n".join(move_list.move_list(playback)))
