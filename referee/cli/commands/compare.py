"""`referee compare`."""

from typing import Annotated, Any, ClassVar

import typer

from referee.cli.flags import Flags, PlayingCommand, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json
from referee.errors import InputError

app = typer.Typer()


class CompareCommand(PlayingCommand):
    refused: ClassVar = {
        "--bot --all-bots --as-of": "Name NEW and OLD first, and any opponents after --against.",
        "--format --rounds --best-of --first-to --dry-run": (
            "It plays until its test is decided. To bound that, use --max-matches or --deals."
        ),
    }

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Read `--against a b` as `--against a --against b`, so that a glob can follow it."""
        spelled: list[str] = []
        for word in args:
            if spelled[-2:-1] == ["--against"] and not word.startswith("-"):
                spelled.append("--against")
            spelled.append(word)
        return super().parse_args(ctx, spelled)


@app.command(cls=CompareCommand)
@with_flags(without=("bots", "format", "rounds", "best_of", "first_to"))
def compare(
    *,
    new: Annotated[str | None, typer.Argument(metavar="NEW", help="The bot to test.")] = None,
    old: Annotated[
        str | None, typer.Argument(metavar="OLD", help="The bot to compare it with.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT...", help="Have both play these bots, instead of each other."),
    ] = None,
    elo0: Annotated[
        float | None,
        typer.Option(
            metavar="ELO", help="A gain this small does not count as stronger. [default: 0]"
        ),
    ] = None,
    elo1: Annotated[
        float | None, typer.Option(metavar="ELO", help="The smallest gain to find. [default: 20]")
    ] = None,
    flags: Flags,
    resume: Resume = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play until it is clear whether NEW is stronger than OLD.

    Each deal is played from both sides. The test stops as soon as it can tell a gain of --elo1
    from one of --elo0, and errs at most 1 time in 20. --resume extends one that is undecided.

    Example: referee compare ./my-bot my-bot@1 --game tic-a-long
    """
    from referee.cli import playing
    from referee.cli.compare_summary import print_comparison
    from referee.tournament.comparison import Question

    asked = {"new": new, "old": old, "against": against or None, "elo0": elo0, "elo1": elo1}
    given: dict[str, Any] = {key: value for key, value in asked.items() if value is not None}
    if resume is not None and given:
        raise InputError(
            "--resume takes its bots and its bounds from the database. "
            "Leave out NEW, OLD, --against, --elo0 and --elo1."
        )
    if resume is None and old is None:
        raise InputError("name two bots first, as in: referee compare NEW OLD [--against BOT...]")
    if resume is None:
        result = playing.compare(db, Question(**given), flags)
    else:
        result = playing.resume_comparison(db, resume, flags)
    if result.same_bot:
        note("Warning: NEW and OLD have the same files and parameters, so any difference is luck.")
    if as_json:
        print_json(result)
    else:
        print_comparison(result, db)
