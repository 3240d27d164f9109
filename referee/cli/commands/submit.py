"""`referee submit`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, say
from referee.cli.records import Ca, Insecure, Token
from referee.errors import InputError, RefereeError

app = typer.Typer()


@app.command()
def submit(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A folder, a file or a stored bot.")],
    server: Annotated[
        str,
        typer.Option(
            "--server", envvar="REFEREE_SERVER", metavar="HOST:PORT", help="The contest's server."
        ),
    ],
    token: Token = None,
    ca: Ca = None,
    insecure: Insecure = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Enter it under another name.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Send a bot to a contest, and follow its build and check.

    The exit status is 0 if it is accepted, and 1 if not; the previous version then plays on.

    Example: referee submit ./my-bot --server contest.example.org:7125 --token TOKEN
    """
    from referee.bots.snapshot import archive_path
    from referee.service.client import Client
    from referee.service.messages import optional

    if not token:
        raise InputError("give the organiser's token with --token, or set REFEREE_API_TOKEN.")
    with Client(server, token, ca, insecure) as client:
        own_name, digest = _packed(db, bot)
        name, archive = name or own_name, archive_path(digest)
        note(f"Sending {name} ({archive.stat().st_size // 1024 + 1:,} KiB) to {client.address}.")
        try:
            sent = client.submit(name, archive)
        except RefereeError as refusal:
            if as_json:
                print_json(
                    {"accepted": False, "name": name, "version": None, "reason": str(refusal)}
                )
            raise RefereeError(str(refusal)) from None
        note(f"Submission {sent.id} arrived at {sent.submitted_at}. Waiting for its check.")
        shown: list[str] = []
        done = client.follow(sent, partial(_show, shown))
    accepted = done.status == "accepted"
    if as_json:
        fields = {field: optional(done, field) for field in ("version", "reason")}
        print_json({"accepted": accepted, "name": done.name, **fields})
    elif accepted:
        say(f"Accepted as {done.name}@{done.version}.")
    if not accepted:
        summary, _, output = done.reason.partition("\n")
        if "".join(output.split()) in "".join("".join(shown).split()):
            done.reason = summary.removesuffix(" Its output ended:")
        raise RefereeError(f"{done.name} was rejected. {done.reason}")


def _show(shown: list[str], progress: str) -> None:
    shown.append(progress)
    note(progress)


def _packed(db: Path, bot: str) -> tuple[str, str]:
    """Its name and digest. A path owes nothing to the local database, not even a free name."""
    if os.path.lexists(bot):
        from referee.bots.snapshot import take_snapshot

        snapshot = take_snapshot(Path(bot))
        return snapshot.name, snapshot.digest
    from referee.store import Store
    from referee.tournament.entrants import find_candidates

    with Store(db) as store:
        candidate, *others = find_candidates(store, [bot])
    if others or candidate.params:
        raise InputError(f"{bot}: submit one bot, with no parameters.")
    return candidate.name, candidate.digest
