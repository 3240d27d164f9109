"""A tournament's standings as text, JSON or CSV."""

from collections.abc import Callable
from typing import Any

import msgspec

from referee.cli.output import command_line, print_csv, print_table, say
from referee.store import Store
from referee.store.bots import with_params
from referee.store.disclosure import Disclosure
from referee.store.game_errors import count_set_aside
from referee.store.matches import count_matches
from referee.store.standings import AgainstPar, Standing, ranked_by, standings, still_playing
from referee.store.tournaments import UNRATED, Tournament
from referee.text import counted

Columns = dict[str, Callable[[Standing], object]]

RATING_LEGEND = (
    "mu ± sigma is the skill rating; a bot's true rank is 95% likely to be in its range."
)
SET_ASIDE_LEGEND = "aside: deals left unrated because the game failed on this bot's move."
_ORDERS = {"score": "score, their share of the match points", "rating": "mu − 3 sigma"}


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
            "format": tournament.format,
            "rating": tournament.config["rating"],
            "rank_by": ranked_by(tournament),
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
    kind = "solo" if tournament.setting.players == 1 else tournament.format
    if kind == "round-robin" and tournament.planned_series == 1:
        kind = "one series"
    so_far = "" if tournament.finished_at else " so far"
    played = counted(matches, "match", "matches") + so_far
    say(f"{tournament.name}: {tournament.setting.rules.title}, {kind}, {played}\n")
    columns = _columns(tournament, with_set_aside=set_aside > 0)
    rows = ([cell(standing) for cell in columns.values()] for standing in table)
    print_table(list(columns), rows, left=["bot"])
    say(f"\n{'It is not rated.' if tournament.format in UNRATED else RATING_LEGEND}")
    if tournament.setting.players == 1:
        measure = tournament.setting.rules.score_name(1)
        par = "; par: the fewest that those allow" if "par" in columns else ""
        say(f"mean: {measure} in the deals that it finished{par}.")
    if order := _ORDERS.get(ranked_by(tournament)):
        first = "how far they got, and then by " if tournament.format == "knockout" else ""
        say(f"Bots are ranked by {first}{order}.")
    if tournament.format == "gauntlet" and ranked_by(tournament) == "score":
        say("The bot that played all the others stands below those that outscored it.")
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
    if set_aside:
        listing = command_line(
            "matches", "--tournament", tournament.name, "--set-aside", db=store.path
        )
        say(f"The game failed in {counted(set_aside, 'deal')}. {SET_ASIDE_LEGEND}")
        say(f"To see them: {listing}")


def _columns(tournament: Tournament, *, with_set_aside: bool) -> Columns:
    columns: Columns = {"rank": lambda one: one.rank, "bot": _name}
    if tournament.setting.players == 1:
        columns |= {"finished": _finished, "mean": _mean_score}
        if not tournament.setting.is_open:
            columns["par"] = _mean_par
    else:
        columns["series"] = lambda one: one.series_won
    columns |= {
        "wins": lambda one: one.wins,
        "draws": lambda one: one.draws,
        "losses": lambda one: one.losses,
        "faults": lambda one: one.faults,
        "score": lambda one: f"{one.score / one.matches:.0%}" if one.matches else "-",
    }
    if with_set_aside:
        columns["aside"] = lambda one: one.set_aside
    if tournament.format == "swiss":
        columns["buchholz"] = lambda one: f"{one.tie_break:g}"
    if tournament.format in UNRATED:
        return columns
    return columns | {
        "mu": lambda one: f"{one.mu:.2f}",
        "sigma": lambda one: f"{one.sigma:.2f}",
        "range": lambda one: rank_range(one.best_rank, one.worst_rank),
    }


def _name(standing: Standing) -> str:
    return f"{standing.bot} (retired)" if standing.retired else standing.bot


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
