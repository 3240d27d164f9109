"""`referee compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

from referee.cli.flags import Flags, PlayingCommand, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, print_json, say
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.tournament.compare_result import Comparison

app = typer.Typer()


class _Compare(PlayingCommand):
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


@app.command(cls=_Compare)
@with_flags(without=("bots", "format", "rounds", "best_of", "first_to"))
def compare(
    *,
    new: Annotated[str | None, typer.Argument(metavar="NEW", help="The bot in question.")] = None,
    old: Annotated[str | None, typer.Argument(metavar="OLD", help="The one to beat.")] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT...", help="Have both meet these, instead of each other."),
    ] = None,
    elo0: Annotated[
        float | None, typer.Option(metavar="ELO", help="A gain not worth having. [default: 0]")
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
    from referee.cli.progress import Display
    from referee.tournament import compare as comparing

    asked = {"new": new, "old": old, "against": against or None, "elo0": elo0, "elo1": elo1}
    given: dict[str, Any] = {key: value for key, value in asked.items() if value is not None}
    if resume is not None and given:
        raise InputError(
            "--resume takes its bots and its bounds from the database. "
            "Leave out NEW, OLD, --against, --elo0 and --elo1."
        )
    if resume is None and old is None:
        raise InputError("name two bots first, as in: referee compare NEW OLD [--against BOT...]")
    with Display(db, "compare") as display:
        if resume is None:
            result = comparing.start(db, comparing.Question(**given), flags, display)
        else:
            result = comparing.resume(db, resume, flags, display)
    if as_json:
        print_json(result)
    else:
        _print_result(result, db)


def _print_result(result: "Comparison", db: Path) -> None:
    new, old, faults = result.new, result.old, result.faults
    say(f"\n{result.sentence()}\n")
    deals = counted(result.deals, "deal")
    if result.against:
        gap = f"{abs(2 * result.score - 1):.1%} {'less' if result.score < 0.5 else 'more'}"
        say(f"Opponents: {'; '.join(result.against)}.")
        say(f"{new} took {gap} of the points than {old} over {deals}.")
    else:
        say(f"{new} scored {result.score:.1%} over {deals}.")
    for bot, solo in zip((new, old), (result.solo or {}).values(), strict=False):
        mean = (
            "" if solo.mean_score is None else f" (mean {solo.score_name}: {solo.mean_score:.2f})"
        )
        say(f"{bot} finished {counted(solo.finished, 'deal')}{mean}.")
    others = f", opponents {faults['opponents']:,}" if result.against else ""
    say(f"Faults: {new} {faults['new']:,}, {old} {faults['old']:,}{others}.")
    if any(faults.values()):
        say(f"  {command_line('matches', '--tournament', result.name, '--faults', db=db)}")
    say(f"The deals where {new} did worst:" if result.worst_deals else f"{new} won every deal.")
    for bad in result.worst_deals:
        twins = ", ".join(str(match) for match in bad.matches if match != bad.match)
        replay = command_line("replay", bad.match, db=db)
        say(f"  {replay}  # deal {bad.deal}, scored {bad.score:.0%}; same cards in {twins}")
    if result.verdict == "undecided":
        say(f"To play on: {command_line('compare', '--resume', result.name, db=db)}")
