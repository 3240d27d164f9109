"""A tournament's standings as text, JSON or CSV."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import msgspec

from referee.cli.commands.appeals import print_struck
from referee.cli.output import command_line, print_csv, print_table, say
from referee.results.store import Store
from referee.results.store.bots import with_params
from referee.results.store.disclosure import Disclosure
from referee.results.store.game_errors import count_set_aside
from referee.results.store.matches import count_matches
from referee.results.store.order import (
    PAYOFF,
    RATING,
    SERIES,
    SHARE,
    Criterion,
    order_sentence,
    ranked_by,
    standings_order,
)
from referee.results.store.standings import (
    AgainstPar,
    Standing,
    figure_notes,
    standings,
    still_playing,
)
from referee.results.store.tournaments import Tournament
from referee.text import counted

Columns = dict[str, Callable[[Standing], object]]

RATING_LEGEND = (
    "mu ± sigma is the skill rating; a bot's true rank is 95% likely to be in its range."
)
PAYOFF_LEGEND = (
    "Against these opponents, a bot's true payoff is 95% likely to be in its interval, "
    "and its rank in its range."
)
SET_ASIDE_LEGEND = "aside: deals left unrated because the game failed on this bot's move."


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}–{worst}"


def _table(store: Store, tournament: Tournament) -> list[Standing]:
    return still_playing(store, tournament, standings(store, tournament))


def standings_json(store: Store, tournament: Tournament) -> dict[str, Any]:
    with store.snapshot():
        is_over = Disclosure(store).permit(tournament).seed
        return {
            "name": tournament.name,
            "game": tournament.setting.game,
            "setting": tournament.setting.label(),
            "format": tournament.kind_or_format,
            "rating": tournament.config.rating,
            "rank_by": ranked_by(tournament),
            "order": [
                {"key": figure.key, "lower_is_better": figure.lower_is_better}
                for figure in standings_order(tournament)
            ],
            "finished": tournament.finished_at is not None,
            "seed": tournament.seed if is_over else None,
            "matches": count_matches(store, tournament, counted=True),
            "set_aside": count_set_aside(store, tournament),
            "standings": _table(store, tournament),
        }


def print_standings_csv(store: Store, tournament: Tournament, excel: bool) -> None:
    columns = [name for name in Standing.__struct_fields__ if name != "entrant"]
    solo = AgainstPar.__struct_fields__ if tournament.setting.players == 1 else ()
    place = columns.index("solo")
    columns[place : place + 1] = [f"solo_{name}" for name in solo]
    rows = []
    for standing in _table(store, tournament):
        row = msgspec.to_builtins(standing) | {"params": with_params("", standing.params)[1:]}
        rows.append(row | {f"solo_{key}": value for key, value in (row["solo"] or {}).items()})
    print_csv(columns, rows, excel)


def print_standings(store: Store, tournament: Tournament) -> None:
    with store.snapshot():
        table, matches = _table(store, tournament), count_matches(store, tournament, counted=True)
        uncounted = count_matches(store, tournament) - matches
        set_aside = count_set_aside(store, tournament)
    kind = "solo" if tournament.setting.players == 1 else tournament.kind_or_format
    if kind == "round-robin" and tournament.planned_series == 1:
        kind = "one series"
    so_far = "" if tournament.finished_at else " so far"
    played = counted(matches, "match", "matches") + so_far
    say(f"{tournament.name}: {tournament.setting.rules.title}, {kind}, {played}\n")
    columns = _columns(tournament, table, with_set_aside=set_aside > 0)
    rows = ([cell(standing) for cell in columns.values()] for standing in table)
    print_table(list(columns), rows, left=["bot"])
    say(f"\n{order_sentence(standings_order(tournament))}")
    if tournament.setting.by_payoff:
        say(PAYOFF_LEGEND)
    if not tournament.is_rated:
        say("It is not rated.")
    elif not tournament.setting.by_payoff:
        say(RATING_LEGEND)
    if "par" in columns:
        say("par: the best mean that there is, in the deals that it finished.")
    for note in figure_notes(store, tournament, table):
        say(note)
    if any(standing.faults for standing in table):
        listing = command_line(
            "matches", "--tournament", tournament.name, "--faults", db=store.path
        )
        say(f"To see the faults: {listing}")
    if any(standing.retired for standing in table):
        say("A retired bot's matches still count here. `referee exclude` takes them out.")
    if uncounted:
        listing = command_line("rulings", db=store.path)
        say(f"Rulings have taken out {counted(uncounted, 'match', 'matches')}. Why: {listing}")
    print_struck(store, tournament)
    if set_aside:
        listing = command_line(
            "matches", "--tournament", tournament.name, "--set-aside", db=store.path
        )
        say(f"The game failed in {counted(set_aside, 'deal')}. {SET_ASIDE_LEGEND}")
        say(f"To see them: {listing}")


def _columns(tournament: Tournament, table: list[Standing], *, with_set_aside: bool) -> Columns:
    """The figure that orders the table comes first, and tie-breaks follow the counts."""
    setting, order = tournament.setting, standings_order(tournament)
    columns: Columns = {"rank": lambda one: one.rank, "bot": _name}

    def show(*figures: Criterion) -> None:
        for figure in figures:
            columns[figure.heading] = (shown := figure.among(table)).cell
            if figure.key == PAYOFF.key:
                columns["interval"] = shown.interval

    keys = [figure.key for figure in order]
    show(*order[: keys.index(PAYOFF.key) + 1 if PAYOFF.key in keys else 1])
    if setting.by_payoff and PAYOFF.key not in keys:
        show(PAYOFF)
    if setting.players == 1:
        if not setting.is_open:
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
    show(*order[1:])
    if with_set_aside:
        columns["aside"] = lambda one: one.set_aside
    if not tournament.is_rated and not setting.by_payoff:
        return columns
    if RATING in order or not setting.by_payoff:
        columns |= {"mu": lambda one: f"{one.mu:.2f}", "sigma": lambda one: f"{one.sigma:.2f}"}
    return columns | {"range": lambda one: rank_range(one.best_rank, one.worst_rank)}


def _name(standing: Standing) -> str:
    return f"{standing.bot} (retired)" if standing.retired else standing.bot


def _finished(standing: Standing) -> str:
    return f"{standing.solo.finished if standing.solo else 0}/{standing.matches}"
