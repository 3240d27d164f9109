"""`referee contest` and `submissions`: what a contestant asks the server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.deadline_text import describe_deadline
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, path_to_type, print_json, print_table, say
from referee.cli.server_options import ServerAccess, with_server
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.contest.server.client import Client
    from referee.v1.contest_pb2 import Submission

app = typer.Typer()


@app.command()
@with_server
def contest(
    server: ServerAccess,
    download: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the game in this new folder.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Show a contest's game and your deadline, or download its game.

    Example: referee contest --server contest.example.org:7125 --download game
    """
    from referee.contest.server.messages import to_fields

    with server.connect() as client:
        facts = client.contest()
        if not facts.name:
            raise InputError(f"{client.address}: this is not a referee server, or an older one.")
        if download:
            _download(client, download)
    if as_json:
        print_json(to_fields(facts))
        return
    say(f"{facts.title or facts.name}: {facts.game}, {facts.setting}")
    if facts.owner:
        say(f"You are {facts.owner}{f', and others see {facts.alias}' if facts.alias else ''}.")
    if facts.deadline:
        say(describe_deadline(facts.deadline, facts.now))
    if download:
        path = path_to_type(download)
        say(f"The game is in {download}. Play it: {command_line('tournament', '--game', path)}")
    elif facts.offers_game:
        hint = command_line("contest", "--download", facts.game, *server.flag())
        say(f"To get the game: {hint}")


def _download(client: "Client", folder: Path) -> None:
    from referee.bots.archive import unpack
    from referee.bots.cache import scratch_folder

    if folder.exists():
        raise InputError(f"--download: {folder} exists already. Name a new folder.")
    with scratch_folder() as scratch:
        client.download_game(scratch / "game.zip")
        unpack(scratch / "game.zip", folder, f"the game from {client.address}")


@app.command()
@with_server
def submissions(
    server: ServerAccess,
    number: Annotated[
        int | None,
        typer.Argument(metavar="ID", help="Show this submission's whole check and verdict."),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """List what you have sent to a contest, or read one verdict again.

    Example: referee submissions --server contest.example.org:7125 --token TOKEN
    """
    from referee.contest.server.messages import to_fields

    server.require_token()
    with server.connect() as client:
        if number is not None:
            _show_one(client, number, as_json)
            return
        sent = list(client.submissions())
    if as_json:
        print_json(list(map(to_fields, sent)))
    elif not sent:
        hint = command_line("submit", "./my-bot", *server.flag())
        say(f"You have sent nothing yet. Send a bot with: {hint}")
    else:
        rows = ([one.id, one.submitted_at, _verdict(one).partition("\n")[0]] for one in sent)
        print_table(["id", "arrived", "verdict"], rows, left=["arrived", "verdict"])


def _show_one(client: "Client", number: int, as_json: bool) -> None:
    from referee.contest.server.messages import to_fields
    from referee.v1.contest_pb2 import Submission

    if not 0 < number < 2**63:
        raise InputError(f"you have no submission {number}.")
    lines: list[str] = []
    done = client.follow(Submission(id=number, status="pending"), lines.append if as_json else say)
    if as_json:
        print_json(to_fields(done) | {"progress": "\n".join(lines)})
    else:
        say(f"Submission {done.id} arrived at {done.submitted_at}: {_verdict(done)}")


def _verdict(one: "Submission") -> str:
    text = f"accepted as {one.name}@{one.version}" if one.status == "accepted" else one.status
    return text + ", late" * one.late + (f". {one.reason}" if one.reason else "")
