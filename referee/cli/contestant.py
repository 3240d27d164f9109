"""`referee contest`, `submissions` and `submit`. They run on any system."""

import os
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.archive import unpack
from referee.bots.cache import scratch_folder
from referee.bots.snapshot import archive_path, manifest_of, take_snapshot
from referee.cli.command import Invocation, command
from referee.cli.options import OneBot
from referee.cli.output import command_line, note, path_to_type, print_json, say
from referee.contest.server import Server
from referee.contest.server.client import Client
from referee.contest.server.messages import optional, to_fields
from referee.errors import InputError, RefereeError
from referee.results.store import Store
from referee.text import duration, summary_of
from referee.v1.contest_pb2 import Submission


@command("contest")
def contest(
    cli: Invocation,
    server: Server,
    download: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the game in this new folder.")
    ] = None,
) -> None:
    """Example: referee contest --server contest.example.org:7125 --download game"""
    with server.connect() as client:
        facts = client.contest()
        if download:
            _download(client, download)
    if cli.as_json:
        print_json(to_fields(facts))
        return
    say(f"{facts.title or facts.name}: {facts.game}, {facts.setting}")
    if facts.owner:
        say(f"You are {facts.owner}{f', and others see {facts.alias}' if facts.alias else ''}.")
    if facts.deadline:
        say(_describe_deadline(facts.deadline, facts.now))
    if download:
        path = path_to_type(download)
        say(f"The game is in {download}. Play it: {command_line('tournament', '--game', path)}")
    elif facts.offers_game:
        hint = command_line("contest", "--download", facts.game, *_server_flag(server))
        say(f"To get the game: {hint}")


def _download(client: Client, folder: Path) -> None:
    if folder.exists():
        raise InputError(f"--download: {folder} exists already. Name a new folder.")
    with scratch_folder() as scratch:
        client.download_game(scratch / "game.zip")
        unpack(scratch / "game.zip", folder, f"the game from {client.address}")


@command("submissions")
def submissions(
    cli: Invocation,
    server: Server,
    number: Annotated[
        int | None,
        typer.Argument(metavar="ID", help="Show this submission's whole check and verdict."),
    ] = None,
    cancel: Annotated[
        bool, typer.Option("--cancel", help="Withdraw the submission ID, which is still pending.")
    ] = False,
) -> None:
    """Example: referee submissions --server contest.example.org:7125 --token TOKEN"""
    _require_token(server)
    if cancel and number is None:
        raise InputError("--cancel needs the ID of a submission. `referee submissions` lists them.")
    with server.connect() as client:
        if number is not None:
            _show_one(cli, client, number, cancel)
            return
        sent = list(client.submissions())
    header = ["id", "arrived", "verdict"]
    rows = ([one.id, one.submitted_at, _verdict(one).partition("\n")[0]] for one in sent)
    hint = command_line("submit", "./my-bot", *_server_flag(server))
    advice = f"You have sent nothing yet. Send a bot with: {hint}"
    cli.show_table(list(map(to_fields, sent)), header, rows, right=["id"], if_none=advice)


def _show_one(cli: Invocation, client: Client, number: int, cancel: bool) -> None:
    if not 0 < number < 2**63:
        raise InputError(f"you have no submission {number}.")
    lines: list[str] = []
    report = lines.append if cli.as_json else say
    done = client.cancel(number) if cancel else Submission(id=number, status="pending")
    done = client.follow(done, report)
    in_words = f"Submission {done.id} arrived at {done.submitted_at}: {_verdict(done)}"
    cli.show(to_fields(done) | {"progress": "\n".join(lines)}, in_words)


def _verdict(one: Submission) -> str:
    text = f"accepted as {one.name}@{one.version}" if one.status == "accepted" else one.status
    if one.queue_place:
        text += f", number {one.queue_place} in the queue"
    if one.on_hold:
        text += ", on hold"
    if one.late:
        text += ", late"
    return f"{text}. {one.reason}" if one.reason else text


@command("submit")
def submit(
    cli: Invocation,
    bot: OneBot,
    server: Server,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Enter it under another name.")
    ] = None,
) -> None:
    """The exit status is 0 if it is accepted. If not it is 1, and your previous version plays on.

    Example: referee submit ./my-bot --server contest.example.org:7125 --token TOKEN
    """
    _require_token(server)
    with server.connect() as client:
        own_name, digest, left_out = _packed(cli.db, bot)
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
                note(_describe_deadline(contest.deadline, contest.now))
            sent = client.submit(name, archive)
        except RefereeError as refusal:
            if cli.as_json:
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
    if cli.as_json:
        fields = {field: optional(done, field) for field in ("version", "reason")}
        fields |= {"late": done.late, "deadline": optional(contest, "deadline")}
        print_json({"accepted": accepted, "name": done.name, **fields})
    elif accepted:
        say(f"Accepted as {done.name}@{done.version}{', but late' * done.late}.")
    if done.on_hold:
        raise RefereeError(
            "the server could not check it, which is no fault of the bot. It stays pending, and "
            "keeps its time. Tell the organiser."
        )
    if not accepted:
        output = done.reason.partition("\n")[2]
        if "".join(output.split()) in "".join("".join(shown).split()):
            done.reason = summary_of(done.reason)
        raise RefereeError(f"{done.name} was rejected. {done.reason}")


def _show(shown: list[str], progress: str) -> None:
    shown.append(progress)
    note(progress)


def _packed(db: Path, bot: str) -> tuple[str, str, tuple[str, ...]]:
    """Its name, its digest and what was left out. A path owes nothing to the local database."""
    if os.path.lexists(bot):
        snapshot = take_snapshot(Path(bot))
        return snapshot.name, snapshot.digest, snapshot.left_out
    from referee.tournament.entrants import find_candidates  # it loads the arena

    with Store(db) as store:
        candidate, *others = find_candidates(store, [bot])
    if manifest_of(candidate.digest).address:
        raise InputError(f"{candidate.name} is an address, and a contest takes only a bot's files.")
    if others or candidate.params:
        raise InputError(f"{bot}: submit one bot, with no parameters.")
    return candidate.name, candidate.digest, candidate.left_out


def _require_token(server: Server) -> None:
    if not server.token:
        raise InputError("give the organiser's token with --token, or set REFEREE_API_TOKEN.")


def _server_flag(server: Server) -> list[str]:
    """For a command that we suggest, unless the environment names this server."""
    is_named = os.environ.get("REFEREE_SERVER") == server.address
    return [] if is_named else ["--server", server.address]


def _describe_deadline(deadline: str, now: str) -> str:
    """In this machine's time zone, but by the server's clock."""
    due = datetime.fromisoformat(deadline)
    left = (due - datetime.fromisoformat(now)).total_seconds()
    when = f"{due.astimezone():%Y-%m-%d %H:%M %Z}"
    if left < 0:
        return f"Your deadline was {when}, {duration(-left)} ago."
    return f"Your deadline is {when}, in {duration(left)}."
