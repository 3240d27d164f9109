"""`referee cache`."""

from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, print_table, say
from referee.text import MIB, counted

app = typer.Typer()


@app.command()
def cache(
    trim_to: Annotated[
        int | None,
        typer.Option(
            "--trim",
            metavar="MB",
            min=0,
            help="Remove what was used longest ago, until the cache is this small.",
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Show the cache of built bots, or make it smaller.

    Whatever is removed is made again when it is needed. What a running referee is using is never
    removed, so --trim 0 is safe at any time.

    Example: referee cache --trim 500
    """
    from referee.bots.cache import SECTIONS, cache_entries, limit_mb, trim
    from referee.files import cache_folder

    limit = limit_mb()
    removed = [] if trim_to is None else trim(trim_to)
    entries = cache_entries()
    sizes = {name: [each.size for each in entries if each.section == name] for name in SECTIONS}
    total = sum(entry.size for entry in entries)
    in_use = sum(entry.size for entry in entries if entry.in_use)
    freed = sum(entry.size for entry in removed)
    if as_json:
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
        print_table(["kind", "entries", "MB"], rows, left=["kind"])


def _mb(size: int) -> str:
    return f"{size / MIB:,.1f}"
