"""`referee compare` and `tune`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.api import play
from referee.cli.command import Flags, Invocation, command
from referee.cli.options import Resume
from referee.cli.output import print_table, say
from referee.cli.progress import Display
from referee.errors import InputError
from referee.results.store import Store
from referee.results.store.report_queries import Thinking, thinking
from referee.results.store.tournaments import get_tournament, list_entrants
from referee.text import counted, figure_text, think_time_text
from referee.tournament.comparison import Comparison
from referee.tournament.series import MOST_SET_ASIDE
from referee.tournament.tuning import Tuned

_LENGTH_FLAGS = "--format --rounds --best-of --first-to --dry-run"


def _elo(meaning: str, default: int) -> Any:
    return typer.Option(metavar="ELO", help=f"{meaning} [default: {default}]")


@command(
    "compare",
    without=play.NOT_IN_A_COMPARISON,
    refused={
        "--bot --all-bots --as-of": "Name NEW and OLD first, and any opponents after --against.",
        _LENGTH_FLAGS: (
            "It plays until its test is decided. To bound that, use --max-matches or --deals."
        ),
    },
    greedy="--against",
)
def compare(
    cli: Invocation,
    *,
    new: Annotated[str | None, typer.Argument(metavar="NEW", help="The bot to test.")] = None,
    old: Annotated[
        str | None, typer.Argument(metavar="OLD", help="The bot to compare it with.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT...", help="Have both play these bots, instead of each other."),
    ] = None,
    elo0: Annotated[float | None, _elo("A gain this small does not count as stronger.", 0)] = None,
    elo1: Annotated[float | None, _elo("The smallest gain to find.", 20)] = None,
    flags: Flags,
    resume: Resume = None,
) -> None:
    """Play until it is clear whether NEW is stronger than OLD.

    Each deal is played from both sides. The test stops as soon as it can tell a gain of --elo1
    from one of --elo0, and errs at most 1 time in 20. --resume extends one that is undecided.

    Example: referee compare ./my-bot my-bot@1 --game tic-a-long
    """
    if resume is None and old is None:
        raise InputError("name two bots first, as in: referee compare NEW OLD [--against BOT...]")
    flags |= {"against": against or (), "elo0": elo0, "elo1": elo1}
    with Display(cli, "compare") as display:
        result = play.compare(new, old, resume=resume, **display.arguments, **flags)
    cli.show(result, lambda: _print_comparison(cli, result))


def _print_comparison(cli: Invocation, result: Comparison) -> None:
    (new, old), faults = result.names(), result.faults
    say(f"\n{result.headline()}\n{result.sentence()}\n")
    deals = counted(result.deals, "deal")
    if result.struck_deals:
        listing = cli.command_line("rulings")
        say(f"Rulings have taken out {counted(result.struck_deals, 'deal')}. Why: {listing}")
    if not result.deals and result.struck_deals:
        return
    if result.against:
        say(f"Opponents: {'; '.join(result.against)}.")
    if result.payoff is not None:
        say(f"{new} scored {figure_text(result.payoff)} a match on average over {deals}.")
    elif result.against:
        gap = f"{abs(2 * result.score - 1):.1%} {'less' if result.score < 0.5 else 'more'}"
        say(f"{new} took {gap} of the points than {old} over {deals}.")
    else:
        say(f"{new} scored {result.score:.1%} over {deals}.")
    for bot, solo in zip((new, old), (result.solo or {}).values(), strict=False):
        mean = (
            "" if solo.mean_score is None else f" (mean {solo.score_name}: {solo.mean_score:.2f})"
        )
        say(f"{bot} finished {counted(solo.finished, 'deal')}{mean}.")
    for bot, time in zip((new, old), _think_times(result, cli.db), strict=True):
        if time.moves:
            mean, slowest = map(think_time_text, (time.total_us / time.moves, time.slowest_us))
            say(f"{bot} thought for {mean} a move on average, and {slowest} at most.")
    others = f", opponents {faults['opponents']:,}" if result.against else ""
    say(f"Faults: {new} {faults['new']:,}, {old} {faults['old']:,}{others}.")
    if any(faults.values()):
        say(f"  {cli.command_line('matches', '--tournament', result.name, '--faults')}")
    if (aside := result.set_aside)["all"]:
        say(
            f"The game failed in {counted(aside['all'], 'deal')}, set aside: {aside['new']} on "
            f"a move of {new}, {aside['old']} on one of {old}. {MOST_SET_ASIDE} end a comparison."
        )
        say(f"  {cli.command_line('matches', '--tournament', result.name, '--set-aside')}")
    if result.deals:
        flawless = "won every deal" if result.payoff is None else "was behind in no deal"
        say(f"The deals where {new} did worst:" if result.worst_deals else f"{new} {flawless}.")
    for bad in result.worst_deals:
        twins = ", ".join(str(match) for match in bad.matches if match != bad.match)
        replay = cli.command_line("replay", bad.match)
        behind = f"behind by {figure_text(-bad.score)} a match"
        score = f"scored {bad.score:.0%}" if result.payoff is None else behind
        say(f"  {replay}  # deal {bad.deal}, {score}; same deal in {twins}")
    if result.is_open():
        say(f"To play on: {cli.command_line('compare', '--resume', result.name)}")


def _think_times(result: Comparison, db: Path) -> list[Thinking]:
    """NEW's and OLD's. They are no part of the result, which is the same on every run."""
    with Store(db) as store:
        tournament = get_tournament(store, result.name)
        numbers = {entrant.label: entrant.number for entrant in list_entrants(store, tournament)}
        times = thinking(store, tournament, [0])
    return [times.get(numbers[label], Thinking()) for label in (result.new, result.old)]


@command(
    "tune",
    without=play.NOT_IN_A_COMPARISON,
    refused={
        "--bot --all-bots --as-of": "Name BOT first, and any opponents after --against.",
        _LENGTH_FLAGS: "To set its length, use --max-matches or --deals.",
    },
    greedy="--against",
)
def tune(
    cli: Invocation,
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
    elo0: Annotated[float | None, _elo("As in `compare`, for the closing comparison.", 0)] = None,
    elo1: Annotated[float | None, _elo("As in `compare`, for the closing comparison.", 20)] = None,
    flags: Flags,
    resume: Resume = None,
) -> None:
    """Find good values for a bot's parameters by playing.

    It plays --max-matches matches (2,000 by default), none of them rated. Then it compares the
    values that it found with the start, on fresh deals.

    Example: referee tune ./my-bot --param c=0.1..3.0 --param depth=1..6
    """
    if resume is None and bot is None:
        raise InputError("name a bot first, as in: referee tune BOT --param c=0.1..3.0")
    flags |= {"against": against or (), "restart": restart, "elo0": elo0, "elo1": elo1}
    with Display(cli, "tune") as display:
        result = play.tune(bot, params or (), resume=resume, **display.arguments, **flags)
    cli.show(result, lambda: _print_tuned(cli, result))


def _print_tuned(cli: Invocation, result: Tuned) -> None:
    say(f"\n{result.name}, after {counted(result.matches, 'match', 'matches')}:")
    rows = (list(row.values()) for row in result.rows())
    print_table(["parameter", "start", "tuned"], rows, right=["start", "tuned"])
    say(f"\n{result.check.headline()}\n{result.check.sentence()}")
    if result.check.is_open():
        say(f"To compare further: {cli.command_line('compare', '--resume', result.check.name)}")
    for text in result.notes:
        say(f"\n{text}")
    say(f"\nThe tuned entrant: {shlex.quote(result.entrant)}")
