"""A tournament's standings as text, JSON or CSV."""

from collections.abc import Callable
from typing import Any

import msgspec

from referee.cli.output import command_line, print_csv, print_table, say
from referee.store import Store
from referee.store.bots import with_params
from referee.store.matches import count_matches
from referee.store.standings import AgainstPar, Standing, standings, still_playing
from referee.store.tournaments import PRACTICE, Tournament
from referee.text import counted

Columns = dict[str, Callable[[Standing], object]]

RATING_LEGEND = (
    "mu ± sigma is the skill rating; a bot's true rank is 95% likely to be in its range."
)


def rank_range(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}–{worst}"


def _table(store: Store, tournament: Tournament) -> list[Standing]:
    return still_playing(store, tournament, standings(store, tournament))


def standings_json(store: Store, tournament: Tournament) -> dict[str, Any]:
    with store.snapshot():
        return {
            "name": tournament.name,
            "game": tournament.setting.game,
            "setting": tournament.setting.label(),
            "format": tournament.format,
            "rating": tournament.config["rating"],
            "finished": tournament.finished_at is not None,
            "seed": tournament.seed if tournament.finished_at else None,
            "matches": count_matches(store, tournament),
            "standings": _table(store, tournament),
        }


def print_standings_csv(store: Store, tournament: Tournament) -> None:
    columns = [name for name in Standing.__struct_fields__ if name not in ("entrant", "solo")]
    if tournament.setting.players == 1:
        columns += [f"solo_{name}" for name in AgainstPar.__struct_fields__]
    rows = []
    for standing in _table(store, tournament):
        row = msgspec.to_builtins(standing) | {"params": with_params("", standing.params)[1:]}
        rows.append(row | {f"solo_{key}": value for key, value in (row["solo"] or {}).items()})
    print_csv(columns, rows)


def print_standings(store: Store, tournament: Tournament) -> None:
    with store.snapshot():
        table, matches = _table(store, tournament), count_matches(store, tournament)
    kind = "solo" if tournament.setting.players == 1 else tournament.format
    if kind == "round-robin" and tournament.planned_series == 1:
        kind = "one series"
    so_far = "" if tournament.finished_at else " so far"
    played = counted(matches, "match", "matches") + so_far
    say(f"{tournament.name}: {tournament.setting.rules.title}, {kind}, {played}\n")
    columns = _columns(tournament)
    rows = ([cell(standing) for cell in columns.values()] for standing in table)
    print_table(list(columns), rows, left=["bot"])
    say(f"\n{'It is not rated.' if tournament.format == PRACTICE else RATING_LEGEND}")
    if tournament.setting.players == 1:
        measure = tournament.setting.rules.score_name(1)
        say(f"mean: {measure} in the deals that it finished; par: the fewest that those allow.")
    if any(standing.faults for standing in table):
        listing = command_line(
            "matches", "--tournament", tournament.name, "--faults", db=store.path
        )
        say(f"To see the faults: {listing}")


def _columns(tournament: Tournament) -> Columns:
    columns: Columns = {"rank": lambda one: one.rank, "bot": lambda one: one.bot}
    if tournament.setting.players == 1:
        columns |= {"finished": _finished, "mean": _mean_score, "par": _mean_par}
    else:
        columns["series"] = lambda one: one.series_won
    columns |= {
        "wins": lambda one: one.wins,
        "draws": lambda one: one.draws,
        "losses": lambda one: one.losses,
        "faults": lambda one: one.faults,
        "score": lambda one: f"{one.score / one.matches:.0%}" if one.matches else "-",
    }
    if tournament.format == "swiss":
        columns["buchholz"] = lambda one: f"{one.tie_break:g}"
    if tournament.format == PRACTICE:
        return columns
    return columns | {
        "mu": lambda one: f"{one.mu:.2f}",
        "sigma": lambda one: f"{one.sigma:.2f}",
        "range": lambda one: rank_range(one.best_rank, one.worst_rank),
    }


def _finished(standing: Standing) -> str:
    return f"{standing.solo.finished if standing.solo else 0}/{standing.matches}"


def _mean_score(standing: Standing) -> str:
    solo = standing.solo
    return f"{solo.score / solo.finished:.2f}" if solo and solo.finished else "-"


def _mean_par(standing: Standing) -> str:
    solo = standing.solo
    if not solo or not solo.finished:
        return "-"
    return f"{'' if solo.par_is_exact else '≥'}{solo.par / solo.finished:.2f}"
