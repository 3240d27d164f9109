"""The commands that list results: tournaments, standings, the leaderboard and matches."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any

import typer

from referee.api import results
from referee.cli.command import Invocation, command
from referee.cli.options import OneTournament, Sandboxed, TournamentName, game_option
from referee.cli.output import (
    command_line,
    note,
    print_csv,
    print_json,
    print_json_list,
    print_table,
    say,
)
from referee.cli.rulings import print_struck
from referee.contest.server import Server
from referee.errors import RefereeError
from referee.results.store import Store, order
from referee.results.store.bots import with_params
from referee.results.store.game_errors import GameErrorSummary
from referee.results.store.matches import MatchSummary, count_matches
from referee.results.store.order import PAYOFF, RATING, SERIES, SHARE, Criterion
from referee.results.store.overview import Overview, overviews
from referee.results.store.ratings import Ranked
from referee.results.store.standings import AgainstPar, Standing, figure_notes, repeats_note
from referee.results.store.tournaments import Tournament, get_tournament
from referee.text import counted, printable
from referee.tournament import launch

Columns = dict[str, Callable[[Standing], object]]
_RATING_LEGEND = (
    "mu ± sigma is the skill rating; a bot's true rank is 95% likely to be in its range."
)
_PAYOFF_LEGEND = (
    "Against these opponents, a bot's true payoff is 95% likely to be in its interval, "
    "and its rank in its range."
)
_SET_ASIDE_LEGEND = "aside: deals left unrated because the game failed on this bot's move."


@command("tournaments", local=True)
def tournaments(cli: Invocation) -> None:
    """Example: referee tournaments"""
    with Store(cli.db) as store:
        found = overviews(store)
    counts = ["bots", "series", "matches"]
    header = ["name", "game", "format", *counts, "status", "started"]
    advice = f"{cli.db} has no tournaments yet. To play one: {cli.command_line('tournament')}"
    cli.show_table(found, header, map(_tournament_row, found), right=counts, if_none=advice)


def _tournament_row(one: Overview) -> list[object]:
    kind = "series" if one.is_series else one.format
    progress = f"{one.series}/{one.planned_series}"
    return [one.name, one.game, kind, one.bots, progress, one.matches, one.status, one.started_at]


@command("standings", local=True, csv=True)
def standings(cli: Invocation, name: TournamentName) -> None:
    """Example: referee standings friday --csv > friday.csv"""
    result = results.standings(name, db=cli.db)
    with Store(cli.db) as store:
        tournament = get_tournament(store, name)
        if cli.as_csv:
            _print_standings_csv(result, tournament.setting.players == 1, cli.excel)
        else:
            cli.show(result, lambda: print_standings(store, tournament, result))


def _print_standings_csv(result: results.Standings, is_solo: bool, excel: bool) -> None:
    columns = [name for name in Standing.__struct_fields__ if name != "entrant"]
    place = columns.index("solo")
    columns[place : place + 1] = [
        f"solo_{name}" for name in AgainstPar.__struct_fields__ if is_solo
    ]
    rows = (
        row | {f"solo_{key}": value for key, value in (row["solo"] or {}).items()}
        for row in result.rows()
    )
    print_csv(columns, map(_with_params_as_text, rows), excel)


def _with_params_as_text(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"params": with_params("", row["params"])[1:]}


def _rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}–{worst}"


def print_standings(store: Store, tournament: Tournament, result: results.Standings) -> None:
    table, set_aside = result.standings, result.set_aside
    with store.snapshot():
        counting = count_matches(store, tournament, counted=True)
        uncounted = count_matches(store, tournament) - counting
    kind = "solo" if tournament.setting.players == 1 else tournament.kind_or_format
    if kind == "round-robin" and tournament.planned_series == 1:
        kind = "one series"
    so_far = "" if result.finished else " so far"
    played = counted(result.matches, "match", "matches") + so_far
    say(f"{tournament.name}: {tournament.setting.rules.title}, {kind}, {played}\n")
    columns = _columns(tournament, table, with_set_aside=set_aside > 0)
    rows = ([cell(standing) for cell in columns.values()] for standing in table)
    print_table(list(columns), rows, right=columns.keys() - {"bot"})
    say(f"\n{order.order_sentence(order.standings_order(tournament))}")
    if tournament.setting.by_payoff:
        say(_PAYOFF_LEGEND)
    if not tournament.is_rated:
        say("It is not rated.")
    elif not tournament.setting.by_payoff:
        say(_RATING_LEGEND)
    if "par" in columns:
        say("par: the best mean that there is, in the deals that it finished.")
    for remark in figure_notes(store, tournament, table):
        say(remark)
    list_matches = partial(command_line, "matches", "--tournament", tournament.name, db=store.path)
    if any(standing.faults for standing in table):
        say(f"To see the faults: {list_matches('--faults')}")
    if any(standing.retired for standing in table):
        say("A retired bot's matches still count here. `referee exclude` takes them out.")
    if uncounted:
        listing = command_line("rulings", db=store.path)
        say(f"Rulings have taken out {counted(uncounted, 'match', 'matches')}. Why: {listing}")
    print_struck(store, tournament)
    if set_aside:
        say(f"The game failed in {counted(set_aside, 'deal')}. {_SET_ASIDE_LEGEND}")
        say(f"To see them: {list_matches('--set-aside')}")


def _columns(tournament: Tournament, table: list[Standing], *, with_set_aside: bool) -> Columns:
    """The figure that orders the table comes first, and tie-breaks follow the counts."""
    setting, figures = tournament.setting, order.standings_order(tournament)
    columns: Columns = {"rank": lambda one: one.rank, "bot": _name}

    def show(*chosen: Criterion) -> None:
        for figure in chosen:
            columns[figure.heading] = (shown := figure.among(table)).cell
            if figure.key == PAYOFF.key:
                columns["interval"] = shown.interval

    keys = [figure.key for figure in figures]
    show(*figures[: keys.index(PAYOFF.key) + 1 if PAYOFF.key in keys else 1])
    if setting.by_payoff and PAYOFF.key not in keys:
        show(PAYOFF)
    if setting.players == 1:
        if setting.has_par:
            columns["par"] = lambda one: one.solo and one.solo.mean_par
        columns["finished"] = _finished
    if not setting.by_payoff:  # where hands won, and ratings of them, would mislead
        if setting.players > 1 and tournament.kind != "compare":
            columns.setdefault(SERIES.heading, SERIES.cell)
        columns |= {name: attrgetter(name) for name in ("wins", "draws", "losses")}
    elif setting.players > 1:
        columns["matches"] = lambda one: one.matches
    columns["faults"] = lambda one: one.faults
    if setting.players > 1 and not setting.by_payoff:
        columns.setdefault(SHARE.heading, SHARE.cell)
    show(*figures[1:])
    if with_set_aside:
        columns["aside"] = lambda one: one.set_aside
    if not tournament.is_rated and not setting.by_payoff:
        return columns
    if RATING in figures or not setting.by_payoff:
        columns |= {"mu": lambda one: f"{one.mu:.2f}", "sigma": lambda one: f"{one.sigma:.2f}"}
    return columns | {"range": lambda one: _rank_range(one.best_rank, one.worst_rank)}


def _name(standing: Standing) -> str:
    return f"{standing.bot} (retired)" if standing.retired else standing.bot


def _finished(standing: Standing) -> str:
    return f"{standing.solo.finished if standing.solo else 0}/{standing.matches}"


@command("leaderboard", csv=True)
def leaderboard(
    cli: Invocation,
    game: Annotated[str | None, game_option("Show only this game.")] = None,
    all_versions: Annotated[
        bool,
        typer.Option("--all-versions", help="Also show older versions and retired bots."),
    ] = False,
    rating: Annotated[
        str | None,
        typer.Option(
            metavar="SYSTEM",
            help="Rate by trueskill, openskill or trueskill-classic. [default: as last played]",
        ),
    ] = None,
    elo_against: Annotated[
        str | None,
        typer.Option(
            metavar="BOT", help="Add each bot's lead in Elo over this NAME or NAME@VERSION."
        ),
    ] = None,
    server: Server | None = None,
) -> None:
    """Example: referee leaderboard --game gridsy --elo-against greedy"""
    board = results.leaderboard(
        game,
        all_versions=all_versions,
        rating=rating,
        elo_against=elo_against,
        server=server,
        db=cli.db,
    )
    if cli.as_csv:
        columns = list(Ranked.__struct_fields__)
        if elo_against is not None:
            columns.insert(columns.index("rating") + 1, "elo")
        print_csv(columns, map(_with_params_as_text, board.rows()), cli.excel)
    else:
        cli.show(board.rows(), lambda: _print_tables(board, elo_against))


def _print_tables(board: Sequence[Ranked], elo_against: str | None) -> None:
    if not board:
        say("No matches are rated yet. `referee tournament` plays some.")
        return
    with_set_aside, legends = any(row.set_aside for row in board), {}
    for (game, setting), group in groupby(board, attrgetter("game", "setting")):
        rows = list(group)
        by_payoff = rows[0].payoff is not None
        payoff = order.LOWEST_PAYOFF if rows[0].lower_is_better else PAYOFF
        figure = (payoff if by_payoff else RATING).among(rows)
        legends[by_payoff] = _PAYOFF_LEGEND if by_payoff else _RATING_LEGEND
        lines = [_cells(row, figure, with_set_aside) for row in rows]
        say(f"{game} {setting}")
        header = list(lines[0])
        print_table(header, (list(line.values()) for line in lines), right=set(header) - {"bot"})
        say(order.order_sentence([figure]))
        if repeating := sum(row.repeats > 0 for row in rows):
            say(repeats_note(repeating))
        say()
    say("\n".join(legends.values()))
    if with_set_aside:
        say(_SET_ASIDE_LEGEND)
    if elo_against is not None:
        unless = " A game of payoffs has none." * (True in legends)
        say(f"elo is the lead over {elo_against} that mu predicts, head to head.{unless}")


def _cells(row: Ranked, figure: Criterion, with_set_aside: bool) -> dict[str, object]:
    elo = row.elo if isinstance(row, results.RankedWithElo) else None
    rating = {"mu": f"{row.mu:.2f}", "sigma": f"{row.sigma:.2f}"}
    return {
        "rank": row.rank,
        "bot": with_params(row.bot, row.params),
        "version": row.version,
        "matches": row.matches,
        figure.heading: figure.cell(row),
        **(rating if row.payoff is None else {"interval": figure.interval(row)}),
        "range": _rank_range(row.best_rank, row.worst_rank),
        **({"aside": row.set_aside} if with_set_aside else {}),
        **({} if elo is None else {"elo": f"{round(elo):+}"}),
    }


@command("matches")
def matches(
    cli: Invocation,
    tournament: OneTournament = None,
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this bot's matches.")
    ] = None,
    game: Annotated[str | None, game_option("Only this game, as NAME or NAME@VERSION.")] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Show only the faults, with their details.")
    ] = False,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="List the matches in which the game itself failed.")
    ] = False,
    server: Server | None = None,
) -> None:
    """Example: referee matches --tournament friday --bot my-bot --faults"""
    found = results.find_matches(tournament, bot, game, faults, set_aside, server, cli.db)
    with closing(found):
        if cli.as_json:
            print_json_list(found)
        elif set_aside:
            _print_game_errors(cli, found)
        elif faults:
            _print_faults(found)
        elif rows := list(map(_match_row, found)):
            header = ["id", "tournament", "series", "game", "reason", "places (scores)"]
            print_table(header, rows, right=["id", "series"])
        else:
            say("No matches.")


def _print_faults(found: Iterable[MatchSummary]) -> None:
    match = None
    for match in found:
        for fault in match.faults:
            say(f"Match {match.id} of {match.tournament}: {match.bots[fault.seat]} ({fault.kind})")
            say("  " + fault.detail.replace("\n", "\n  "))
    if match is None:
        say("No faults.")


def _print_game_errors(cli: Invocation, errors: Iterable[GameErrorSummary]) -> None:
    error = None
    for error in errors:
        fate = "set aside" if error.set_aside else "stopped the run"
        say(f"{error.tournament}, series {error.series}: {' v '.join(error.bots)} ({fate})")
        for label, move in zip(error.bots, error.moves, strict=True):
            if move is not None:
                say(f"  on {label}'s move {move[:80]!r}")
        place = f"{error.place}: " if error.place else ""
        say(f"  {place}{error.message}".replace("\n", "\n  "))
        say(f"  {cli.command_line('reproduce', error.id)}")
    if error is None:
        say("No match was set aside.")


def _match_row(match: MatchSummary) -> list[object]:
    seats = sorted(zip(match.ranks, match.bots, match.scores, strict=True))
    places = "  ".join(f"{rank}. {bot} ({round(score, 6)})" for rank, bot, score in seats)
    faults = "".join(f"  [{match.bots[f.seat]}: {f.kind}]" for f in match.faults)
    faults += "" if match.counts else "  [not counted]"
    return [match.id, match.tournament, match.series, match.game, match.reason, places + faults]


@command("reproduce")
def reproduce(
    cli: Invocation,
    error: Annotated[
        int, typer.Argument(metavar="ID", help="A failure's id, from `matches --set-aside`.")
    ],
    sandbox: Sandboxed = None,
) -> None:
    """The stored version of the game gets the same deal, and the moves that the bots made. The exit
    status is 1 if it fails again.

    Example: referee reproduce 3
    """
    with Store(cli.db) as store:
        failure = launch.reproduce(store, error, sandbox, note)
    if cli.as_json:
        print_json({"id": error, "problem": failure and failure.problem})
    if failure:
        raise RefereeError(printable(f"{failure}\n{failure.problem.trace}".rstrip()))
    if not cli.as_json:
        say("The game did not fail this time, so it depends on more than its seed and the moves.")
