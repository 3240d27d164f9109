"""`referee submit`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.deadline_text import describe_deadline
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, say
from referee.cli.server_options import ServerAccess, with_server
from referee.errors import InputError, RefereeError
from referee.text import without_output

app = typer.Typer()


@app.command()
@with_server
def submit(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A folder, a file or a stored bot.")],
    server: ServerAccess,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Enter it under another name.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Send a bot to a contest, and follow its build and check.

    The exit status is 0 if it is accepted. If not it is 1, and your previous version plays on.

    Example: referee submit ./my-bot --server contest.example.org:7125 --token TOKEN
    """
    from referee.bots.snapshot import archive_path
    from referee.contest.server.messages import optional

    server.require_token()
    with server.connect() as client:
        own_name, digest, left_out = _packed(db, bot)
        for path in left_out:
            note(f"Left out: {path}")
        name, archive = name or own_name, archive_path(digest)
        try:
            contest = client.contest()
            size = f"{archive.stat().st_size // 1024 + 1:,} KiB"
            note(f"Sending {name} ({size}) to {contest.title or client.address}.")
            if contest.alias:
                note(f"It plays under your alias, {contest.alias}.")
            if contest.deadline:
                note(describe_deadline(contest.deadline, contest.now))
            sent = client.submit(name, archive)
        except RefereeError as refusal:
            if as_json:
                print_json(
                    {"accepted": False, "name": name, "version": None, "reason": str(refusal)}
                )
            raise RefereeError(str(refusal)) from None
        note(f"Submission {sent.id} arrived at {sent.submitted_at}. Waiting for its check.")
        if sent.late:
            note("Warning: it is LATE, so it will not count in the final without an extension.")
        shown: list[str] = []
        done = client.follow(sent, partial(_show, shown))
    accepted = done.status == "accepted"
    if as_json:
        fields = {field: optional(done, field) for field in ("version", "reason")}
        fields |= {"late": done.late, "deadline": optional(contest, "deadline")}
        print_json({"accepted": accepted, "name": done.name, **fields})
    elif accepted:
        say(f"Accepted as {done.name}@{done.version}{', but late' * done.late}.")
    if not accepted:
        output = done.reason.partition("\n")[2]
        if "".join(output.split()) in "".join("".join(shown).split()):
            done.reason = without_output(done.reason)
        raise RefereeError(f"{done.name} was rejected. {done.reason}")


def _show(shown: list[str], progress: str) -> None:
    shown.append(progress)
    note(progress)


def _packed(db: Path, bot: str) -> tuple[str, str, tuple[str, ...]]:
    """Its name, its digest and what was left out. A path owes nothing to the local database."""
    if os.path.lexists(bot):
        from referee.bots.snapshot import take_snapshot

        snapshot = take_snapshot(Path(bot))
        return snapshot.name, snapshot.digest, snapshot.left_out
    from referee.results.store import Store
    from referee.tournament.entrants import find_candidates

    with Store(db) as store:
        candidate, *others = find_candidates(store, [bot])
    if others or candidate.params:
        raise InputError(f"{bot}: submit one bot, with no parameters.")
    return candidate.name, candidate.digest, candidate.left_out
