"""`referee backup`, `delete` and `cache`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.cache import SECTIONS, cache_entries, limit_mb, trim
from referee.cli.command import Invocation, command
from referee.cli.options import TournamentName
from referee.cli.output import note, print_json, print_table, say
from referee.errors import InputError
from referee.files import cache_folder
from referee.results.store import Store
from referee.results.store.database import back_up
from referee.results.store.matches import count_matches
from referee.results.store.ratings import mark_stale, refresh_stale
from referee.results.store.tournaments import delete_tournament, get_tournament, sole_runner
from referee.text import MIB, counted


@command("backup")
def backup(
    cli: Invocation,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write the copy.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """The copy holds every bot's source and every seed, so only you may read it.

    Example: referee backup friday.db
    """
    back_up(cli.db, file, replace=force)
    cli.show({"file": str(file), "bytes": file.stat().st_size}, f"Copied {cli.db} to {file}.")


@command("delete")
def delete(
    cli: Invocation,
    name: TournamentName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Example: referee delete demo-1"""
    with Store(cli.db) as store:
        tournament = get_tournament(store, name)
        with sole_runner(store, tournament):
            matches = count_matches(store, tournament)
            what = f"{name!r} and its {counted(matches, 'match', 'matches')}"
            if not yes:
                _confirm(f"Delete {what}?")
            with store.transaction():
                delete_tournament(store, tournament)
                mark_stale(store, tournament)
        refresh_stale(store)
        if not store.shrink():
            note(f"{cli.db} is in use, so it keeps its size. New matches will fill the free space.")
    cli.show({"deleted": name, "matches": matches}, f"Deleted {what}.")


def _confirm(question: str) -> None:
    # Not `typer.confirm`, which writes part of its prompt to standard output.
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        raise InputError("nobody answered, so nothing was deleted. To delete anyway, add --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        raise typer.Abort


@command("cache")
def cache(
    cli: Invocation,
    trim_to: Annotated[
        int | None,
        typer.Option(
            "--trim",
            metavar="MB",
            min=0,
            help="Remove what was used longest ago, until the cache is this small.",
        ),
    ] = None,
) -> None:
    """Whatever is removed is made again when it is needed. What a running referee is using is never
    removed, so --trim 0 is safe at any time.

    Example: referee cache --trim 500
    """
    limit = limit_mb()
    removed = [] if trim_to is None else trim(trim_to)
    entries = cache_entries()
    sizes = {name: [each.size for each in entries if each.section == name] for name in SECTIONS}
    total = sum(entry.size for entry in entries)
    in_use = sum(entry.size for entry in entries if entry.in_use)
    freed = sum(entry.size for entry in removed)
    if cli.as_json:
        print_json(
            {
                "folder": str(cache_folder()),
                "limit_mb": limit,
                "bytes": total,
                "in_use_bytes": in_use,
                "removed_bytes": freed,
                "sections": [
                    {"name": name, "entries": len(each), "bytes": sum(each)}
                    for name, each in sizes.items()
                ],
            }
        )
        return
    if trim_to is not None:
        say(f"Removed {counted(len(removed), 'entry', 'entries')} ({_mb(freed)} MB).")
    say(f"{cache_folder()} holds {_mb(total)} MB. Its limit is {limit:,} MB (REFEREE_CACHE_MB).")
    if in_use:
        say(f"Running referees are using {_mb(in_use)} MB.")
    if rows := [[SECTIONS[name], len(of), _mb(sum(of))] for name, of in sizes.items() if of]:
        print_table(["kind", "entries", "MB"], rows, right=["entries", "MB"])


def _mb(size: int) -> str:
    return f"{size / MIB:,.1f}"
