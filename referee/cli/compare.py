"""`referee compare` and `tune`."""

import shlex
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec
import typer

from referee.cli import play
from referee.cli.flags import Flags, PlayingCommand, Resume, with_flags
from referee.cli.options import Db, Json
from referee.cli.output import command_line, note, print_json, print_table, say
from referee.cli.play import check_report, follow, update_report
from referee.cli.progress import Display
from referee.errors import InputError
from referee.files import DEFAULT_DB
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.report_queries import Thinking, thinking
from referee.results.store.tournaments import Tournament, get_tournament, list_entrants
from referee.text import counted, figure_text, think_time_text
from referee.tournament import launch
from referee.tournament.comparison import Question, play_comparison
from referee.tournament.comparison_result import Comparison
from referee.tournament.series import MOST_SET_ASIDE
from referee.tournament.tuning import (
    Tuned,
    TuneRequest,
    conclude,
    find_check,
    plan_check,
    plan_tuning,
    play_tuning,
)

app = typer.Typer()


class _CompareCommand(PlayingCommand):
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


@app.command(cls=_CompareCommand)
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
        result = play.new_comparison(db, Question(**given), flags)
    else:
        result = play.resume_comparison(db, resume, flags)
    if result.same_bot:
        note("Warning: NEW and OLD have the same files and parameters, so any difference is luck.")
    if as_json:
        print_json(result)
    else:
        _print_comparison(result, db)


def _print_comparison(result: Comparison, db: Path) -> None:
    (new, old), faults = result.names(), result.faults
    say(f"\n{result.headline()}\n{result.sentence()}\n")
    deals = counted(result.deals, "deal")
    if result.struck_deals:
        listing = command_line("rulings", db=db)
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
    for bot, time in zip((new, old), _think_times(result, db), strict=True):
        if time.moves:
            mean, slowest = map(think_time_text, (time.total_us / time.moves, time.slowest_us))
            say(f"{bot} thought for {mean} a move on average, and {slowest} at most.")
    others = f", opponents {faults['opponents']:,}" if result.against else ""
    say(f"Faults: {new} {faults['new']:,}, {old} {faults['old']:,}{others}.")
    if any(faults.values()):
        say(f"  {command_line('matches', '--tournament', result.name, '--faults', db=db)}")
    if (aside := result.set_aside)["all"]:
        say(
            f"The game failed in {counted(aside['all'], 'deal')}, set aside: {aside['new']} on "
            f"a move of {new}, {aside['old']} on one of {old}. {MOST_SET_ASIDE} end a comparison."
        )
        say(f"  {command_line('matches', '--tournament', result.name, '--set-aside', db=db)}")
    if result.deals:
        flawless = "won every deal" if result.payoff is None else "was behind in no deal"
        say(f"The deals where {new} did worst:" if result.worst_deals else f"{new} {flawless}.")
    for bad in result.worst_deals:
        twins = ", ".join(str(match) for match in bad.matches if match != bad.match)
        replay = command_line("replay", bad.match, db=db)
        behind = f"behind by {figure_text(-bad.score)} a match"
        score = f"scored {bad.score:.0%}" if result.payoff is None else behind
        say(f"  {replay}  # deal {bad.deal}, {score}; same deal in {twins}")
    if result.is_open():
        say(f"To play on: {command_line('compare', '--resume', result.name, db=db)}")


def _think_times(result: Comparison, db: Path) -> list[Thinking]:
    """NEW's and OLD's. They are no part of the result, which is the same on every run."""
    with Store(db) as store:
        tournament = get_tournament(store, result.name)
        numbers = {entrant.label: entrant.number for entrant in list_entrants(store, tournament)}
        times = thinking(store, tournament, [0])
    return [times.get(numbers[label], Thinking()) for label in (result.new, result.old)]


class _TuneCommand(_CompareCommand):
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
        result = new_tuning(db, TuneRequest(**given), flags)
    else:
        result = resume_tuning(db, resume, flags)
    if as_json:
        print_json(result)
    else:
        _print_tuned(result, db)


def new_tuning(db: Path, request: TuneRequest, flags: Flags) -> Tuned:
    with Display(db, "tune") as display:
        with Store(db) as store:
            plan = plan_tuning(store, request, flags, display.note)
        check_report(plan.config)
        with launch.start(db, plan, display.note) as runner:
            name = follow(runner, plan.config, play_tuning, display).name
    changeable = {key: flags[key] for key in launch.RESUME_KEYS if key in flags}
    return resume_tuning(db, name, changeable)


def resume_tuning(db: Path, name: str, flags: Flags) -> Tuned:
    """Whatever is left of the tuning, and then of its closing comparison."""
    with Display(db, "tune") as display, Store(db) as store:
        tuning = get_tournament(store, name)
        if tuning.kind != "tune":
            raise InputError(
                f"{name!r} is a {tuning.kind_or_format}, not a tuning. "
                "`referee tournaments` lists them."
            )
        config = launch.resumed_config(tuning, flags)
        check_report(config)
        if not tuning.finished_at:
            with launch.resume(store, tuning, config, display.note) as runner:
                tuning = follow(runner, config, play_tuning, display)
        display.resume_as = name
        result = conclude(store, tuning, _check(store, tuning, config, display))
        update_report(store, tuning, config)
        return result


def _check(
    store: Store, tuning: Tournament, config: TournamentConfig, display: Display
) -> Tournament:
    if check := find_check(store, tuning):
        if check.finished_at:
            return check
        config = msgspec.structs.replace(config, max_matches=None, report=None)
        running = launch.resume(store, check, config, display.note)
    else:
        plan = plan_check(store, tuning, config, display.note)
        config, running = plan.config, launch.start(store.path, plan, display.note)
    display.note("Comparing the tuned values with the start, on fresh deals.")
    with running as runner:
        return follow(runner, config, play_comparison, display)


def _print_tuned(result: Tuned, db: Path) -> None:
    say(f"\n{result.name}, after {counted(result.matches, 'match', 'matches')}:")
    rows = [[name, str(result.start[name]), str(value)] for name, value in result.params.items()]
    print_table(["parameter", "start", "tuned"], rows, left={"parameter"})
    say(f"\n{result.check.headline()}\n{result.check.sentence()}")
    if result.check.is_open():
        say(f"To compare further: {command_line('compare', '--resume', result.check.name, db=db)}")
    for text in result.notes:
        say(f"\n{text}")
    say(f"\nThe tuned entrant: {shlex.quote(result.entrant)}")
