"""`referee tune`."""

from typing import Annotated, Any, ClassVar

import typer

from referee.cli.commands.compare import CompareCommand
from referee.cli.flags import Flags, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json
from referee.errors import InputError

app = typer.Typer()


class _TuneCommand(CompareCommand):
    refused: ClassVar = {
        "--bot --all-bots --as-of": "Name BOT first, and any opponents after --against.",
        "--format --rounds --best-of --first-to --dry-run": (
            "To set its length, use --max-matches or --deals."
        ),
    }


@app.command(cls=_TuneCommand)
@with_flags(without=("bots", "format", "rounds", "best_of", "first_to"))
def tune(
    *,
    bot: Annotated[
        str | None,
        typer.Argument(
            metavar="BOT", help="The bot to tune. Give it values to start from as in my-bot,c=1.4."
        ),
    ] = None,
    params: Annotated[
        list[str] | None,
        typer.Option(
            "--param",
            metavar="NAME=RANGE",
            help="A parameter and its range: c=0.1..3.0, depth=1..6 for whole numbers, or "
            "rate=log:0.01..10. Repeat for each. [default: those under [tune] in bot.toml]",
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT...", help="Have it play these bots, instead of itself."),
    ] = None,
    restart: Annotated[
        bool,
        typer.Option(
            "--restart",
            help="Start the bot anew for each match, if it reads its parameters only once.",
        ),
    ] = False,
    elo0: Annotated[
        float | None,
        typer.Option(
            metavar="ELO", help="As in `compare`, for the closing comparison. [default: 0]"
        ),
    ] = None,
    elo1: Annotated[
        float | None,
        typer.Option(
            metavar="ELO", help="As in `compare`, for the closing comparison. [default: 20]"
        ),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Find good values for a bot's parameters by playing.

    It plays --max-matches matches (2,000 by default), none of them rated. Then it compares the
    values that it found with the start, on fresh deals.

    Example: referee tune ./my-bot --param c=0.1..3.0 --param depth=1..6
    """
    from referee.cli import tuning
    from referee.tournament.tuning import TuneRequest

    asked = {"bot": bot, "params": params or None, "against": against or None}
    asked_too = {"restart": restart or None, "elo0": elo0, "elo1": elo1}
    given: dict[str, Any] = {k: v for k, v in {**asked, **asked_too}.items() if v is not None}
    if resume is not None and given:
        raise InputError(
            "--resume takes its bots and its ranges from the database. "
            "Leave out BOT, --param, --against, --restart, --elo0 and --elo1."
        )
    if resume is None and bot is None:
        raise InputError("name a bot first, as in: referee tune BOT --param c=0.1..3.0")
    if resume is None:
        result = tuning.tune(db, TuneRequest(**given), flags)
    else:
        result = tuning.resume_tuning(db, resume, flags)
    if as_json:
        print_json(result)
    else:
        tuning.print_tuned(result, db)
