"""`referee tournament`, `series`, `compare` and `tune`: the commands that play."""

import shlex
import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from referee.api import play
from referee.api.results import Standings, standings
from referee.bots.house import HOUSE_BOTS
from referee.bots.house.snapshots import house_bots
from referee.bots.snapshot import BOT_SUFFIXES
from referee.cli.command import Flags, Invocation, command
from referee.cli.options import Resume
from referee.cli.output import print_json, print_table, say, wants_colour
from referee.cli.progress import Display
from referee.cli.results import print_standings
from referee.errors import InputError
from referee.results.config import DEFAULT_BEST_OF, TournamentConfig
from referee.results.store import Store
from referee.results.store.bots import is_guest
from referee.results.store.matches import list_matches
from referee.results.store.report_queries import Thinking, thinking
from referee.results.store.tournaments import Tournament, get_tournament, list_entrants
from referee.text import counted, duration, figure_text, think_time_text
from referee.tournament.comparison import DEFAULT_DEALS, Comparison
from referee.tournament.estimate import Estimate, estimate
from referee.tournament.launch import Run
from referee.tournament.plan import TournamentPlan, series_config
from referee.tournament.series import MOST_SET_ASIDE
from referee.tournament.tuning import DEFAULT_MATCHES, Tuned

_DEFAULTS = TournamentConfig()
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Play nothing, but estimate the matches and the time.")
]
Elo0 = Annotated[
    float | None,
    typer.Option(metavar="ELO", help=f"A gain too small to matter. [default: {_DEFAULTS.elo0:g}]"),
]
Elo1 = Annotated[
    float | None,
    typer.Option(metavar="ELO", help=f"The smallest gain to find. [default: {_DEFAULTS.elo1:g}]"),
]
_LENGTH_FLAGS = "--format --rounds --best-of --first-to --dry-run"
_UNPLAYED: dict[str, object] = {"name": None, "matches": 0, "standings": []}


@command(
    "tournament",
    usual="--bot --game --deals --format --name --report --resume --dry-run",
    texts={"--deadline": "With --all-bots, enter the versions that were submitted by this time."},
)
def tournament(
    cli: Invocation,
    *,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE.toml", help="Tournament files, to be played in this order."),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    add: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help="With --resume, add a late entrant to a round robin."),
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Describe it with flags, or in a file with keys of the same names; a flag overrides the file.
    With no file and no --bot, the house bots play.

    Example: referee tournament --game tic-a-long --bot greedy --bot 'entries/*' --deals 10
    """
    if resume is not None:
        if files or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no file or --dry-run."
            )
        _resume(cli, resume, flags, add or [])
        return
    if add:
        raise InputError("--add goes with --resume NAME. In a new tournament, use --bot.")
    files = files or []
    if bot := next(filter(_looks_like_a_bot, files), None):
        raise InputError(f"{bot} is not a tournament file. To enter a bot, put --bot before it.")
    with Display(cli) as display:
        run = Run(**display.arguments)
        played = _play(cli, run, play.plan_tournaments(run, files, flags), dry_run)
    if play.is_demo(files, flags) and played and not cli.as_json:
        _say_what_to_try(cli, played[0].name)


@command(
    "series",
    without=play.NOT_IN_A_SERIES,
    usual="--game --option --best-of --deals --move-ms --seed",
    texts={
        "--bot": "Another way to name a BOT. Repeat for each.",
        "--best-of": f"Play a best of N, an odd number. [default: {DEFAULT_BEST_OF}]",
        "--first-to": "Play until a bot has won K matches.",
        "--deals": "Play N deals, each from every seat.",
    },
    refused={
        "--format --rounds --max-matches --all-bots --as-of": (
            "Set its length with --best-of, --first-to or --deals, or use `referee tournament`."
        )
    },
)
def series(
    cli: Invocation,
    *,
    seats: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="BOT", help="One for each seat: a folder, a file, a house bot or a stored bot."
        ),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    dry_run: DryRun = False,
) -> None:
    """It is best of 5, unless you give --best-of, --first-to or --deals. In place of a bot, name
    `human` to play yourself, or `attach:NAME` for a bot that you start by hand, as in a debugger.

    Example: referee series ./my-bot greedy --deals 100
    """
    seats = [*(seats or []), *flags.pop("bots", [])]
    if resume is not None:
        if seats or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no bot or --dry-run."
            )
        _resume(cli, resume, flags, [])
    elif guests := [seat for seat in seats if is_guest(seat)]:
        config = series_config(cli.db, seats, flags)
        if dry_run or config.report or config.cluster:
            raise InputError(
                f"--dry-run, --report and --cluster do not go with the seat {guests[0]}."
            )
        _with_guests(cli, config)
    else:
        with Display(cli) as display:
            run = Run(**display.arguments)
            _play(cli, run, [play.plan_series(run, seats, flags)], dry_run)


def _play(
    cli: Invocation, run: Run, plans: Sequence[TournamentPlan], dry_run: bool
) -> list[Standings]:
    """Print each one's standings when it ends, or one JSON value when all have."""
    if dry_run:
        with Store(run.db) as store:
            estimates = [estimate(store, plan) for plan in plans]
        in_words = "\n\n".join(map(_describe, estimates))
        cli.show(estimates if len(plans) > 1 else estimates[0], in_words)
        return []
    played = []
    for result in play.play_tournaments(run, plans):
        played.append(result)
        if not cli.as_json:
            _show(cli, result)
    if cli.as_json:
        print_json(played if len(plans) > 1 else played[0])
    return played


def _resume(cli: Invocation, name: str, flags: Flags, late: Sequence[str]) -> None:
    with Store(cli.db) as store:
        kind = get_tournament(store, name).kind
    if kind in ("compare", "tune", "grade", "contest"):
        words = ("serve",) if kind == "contest" else (kind, "--resume", name)
        raise InputError(f"{name!r} goes on with: {cli.command_line(*words)}")
    with Display(cli) as display:
        result = play.tournament(resume=name, add=late, **display.arguments, **flags)
    cli.show(result, lambda: _show(cli, result))


def _show(cli: Invocation, result: Standings) -> None:
    say()
    with Store(cli.db) as store:
        stored = get_tournament(store, result.name)
        print_standings(store, stored, result)
    if report := stored.config.report:
        say(f"The report: {Path(report, 'index.html')}")


def _describe(plan: Estimate) -> str:
    matches = counted(plan.most_matches, "match", "matches")
    if plan.fewest_matches < plan.most_matches:
        matches = f"{plan.fewest_matches:,} to {matches}"
    time = "No think times are stored for these bots in this game, so there is no estimate."
    if plan.seconds is not None:
        time = (
            f"About {duration(plan.seconds)} with {counted(plan.jobs, 'job')}, by the stored think "
            f"times of {plan.timed_bots:,} of the bots."
        )
    size = f"{counted(plan.bots, 'bot')}, {plan.series:,} series, {matches}."
    heading = f"{plan.name or plan.format}: {plan.game} {plan.setting}"
    return "\n".join([heading, size, f"Entrants: {'; '.join(plan.entrants)}", time])


def _with_guests(cli: Invocation, config: TournamentConfig) -> None:
    from rich.console import Console

    from referee.cli.authoring.guests import practise

    coloured = wants_colour(sys.stderr if cli.as_json else sys.stdout)
    console = Console(stderr=cli.as_json, color_system="auto" if coloured else None)
    if name := practise(cli.db, config, console):
        result = standings(name, db=cli.db)
        cli.show(result, lambda: _show(cli, result))
    else:
        cli.show(_UNPLAYED, "No match was finished, so none is stored.")


def _looks_like_a_bot(path: Path) -> bool:
    if str(path) in HOUSE_BOTS and not path.exists():
        return True
    return path.is_dir() or path.suffix.lower() in BOT_SUFFIXES or path.name == "bot.toml"


def _say_what_to_try(cli: Invocation, name: str) -> None:
    with Store(cli.db) as store:
        demo = get_tournament(store, name)
        # A bye or a short ladder can leave a bot without a match.
        found = chain(list_matches(store, demo, bot="expert"), list_matches(store, demo))
        match = next(found, None)
    game = [] if demo.setting.hooks.typed_messages else ["--game", demo.setting.game]
    rival = "greedy" if "greedy" in house_bots(demo.setting.rules) else "random"
    say("\nTry next:")
    if match:
        say(f"  Watch a match:  {cli.command_line('replay', match.id)}")
    say(f"  Write a bot:    {cli.command_line('bot', 'new', 'python', 'my-bot', *game)}")
    say(f"  Play it:        {cli.command_line('series', 'my-bot', rival, *game)}")


@command(
    "compare",
    without=play.NOT_IN_A_COMPARISON,
    usual="--game --against --elo0 --elo1 --max-matches --resume",
    texts={
        "--max-matches": "Stop after N matches, even if it is undecided.",
        "--deals": f"Stop after N deals, even if it is undecided. [default: {DEFAULT_DEALS}]",
        "--resume": "Go on with this comparison, if it was interrupted or is undecided.",
    },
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
    elo0: Elo0 = None,
    elo1: Elo1 = None,
    flags: Flags,
    resume: Resume = None,
) -> None:
    """Each deal is played from both sides. The test stops as soon as it can tell a gain of --elo1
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
    with Store(cli.db) as store:
        tournament = get_tournament(store, result.name)
        times = _think_times(store, tournament, result)
    deals = f"{counted(result.deals, 'deal')} of {tournament.setting.rules.title}"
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
    for bot, time in zip((new, old), times, strict=True):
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
        say(f"  {replay}  # deal {bad.deal}, {score}; paired with {twins}")
    if result.is_open():
        say(f"To play on: {cli.command_line('compare', '--resume', result.name)}")


def _think_times(store: Store, tournament: Tournament, result: Comparison) -> list[Thinking]:
    """NEW's and OLD's. They are no part of the result, which is the same on every run."""
    numbers = {entrant.label: entrant.number for entrant in list_entrants(store, tournament)}
    times = thinking(store, tournament, [0])
    return [times.get(numbers[label], Thinking()) for label in (result.new, result.old)]


@command(
    "tune",
    without=play.NOT_IN_A_COMPARISON,
    usual="--param --game --max-matches --against --restart --report --resume",
    groups={"The closing comparison": "--elo0 --elo1"},
    texts={
        "--max-matches": f"Tune for N matches. [default: {DEFAULT_MATCHES}]",
        "--deals": "Tune for N deals, in place of --max-matches.",
        "--report": "Write an HTML page here that shows how each parameter moved.",
        "--rating": "Rate the closing comparison by trueskill, openskill or trueskill-classic. "
        "[default: trueskill]",
    },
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
    elo0: Elo0 = None,
    elo1: Elo1 = None,
    flags: Flags,
    resume: Resume = None,
) -> None:
    """The tuning's matches are not rated. It ends by comparing the values that it found with the
    starting ones, on fresh deals.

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
