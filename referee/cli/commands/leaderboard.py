"""`referee leaderboard`."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from referee.cli.options import DEFAULT_DB, Csv, Db, Excel, Json, game_names
from referee.cli.output import print_csv, print_json, print_table, require_one_format, say
from referee.cli.reader import open_reader
from referee.cli.server_options import ServerAccess, with_server
from referee.errors import InputError, suggest

if TYPE_CHECKING:
    from referee.results.store.order import Criterion
    from referee.results.store.ratings import Ranked

app = typer.Typer()


@app.command()
@with_server
def leaderboard(
    game: Annotated[
        str | None,
        typer.Option(
            "--game", metavar="GAME", help="Show only this game.", autocompletion=game_names
        ),
    ] = None,
    all_versions: Annotated[
        bool,
        typer.Option("--all-versions", "--all", help="Also show older versions and retired bots."),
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
    server: ServerAccess | None = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    as_csv: Csv = False,
    excel: Excel = False,
) -> None:
    """Rank the bots in each setting, by all their stored matches.

    Example: referee leaderboard --game gridsy --elo-against greedy
    """
    from msgspec.structs import asdict

    from referee.results.ratings import SYSTEMS

    require_one_format(as_json, as_csv, excel)
    system = rating and rating.lower()
    if system and system not in SYSTEMS:
        raise InputError(f"unknown rating {rating!r}. {suggest(system, SYSTEMS)}")
    with open_reader(db, server) as reader:
        board = reader.leaderboard(game, all_versions, system)
    elos = [None] * len(board) if elo_against is None else _elo_against(board, elo_against, db)
    rows = [
        asdict(row) | ({} if elo_against is None else {"elo": elo})
        for row, elo in zip(board, elos, strict=True)
    ]
    if as_json:
        print_json(rows)
    elif as_csv or excel:
        _print_csv(rows, with_elo=elo_against is not None, excel=excel)
    else:
        _print_tables(board, elos, elo_against)


def _elo_against(board: Sequence["Ranked"], bot: str, db: Path) -> list[float | None]:
    """None in a setting in which that bot has not played, and where payoffs count."""
    from referee.results.ratings.models import elo_difference
    from referee.results.store import Store
    from referee.results.store.bots import with_params
    from referee.results.store.ratings import draw_probability

    mu, names = {}, set()
    # The last match stands: the fewest parameters, and then the latest version.
    for row in sorted(board, key=lambda row: (-len(row.params), row.version)):
        plain = (row.bot, f"{row.bot}@{row.version}")
        names.add(row.bot)
        if bot in (*plain, *(with_params(name, row.params) for name in plain)):
            mu[row.game, row.setting] = row.mu
    if not mu:
        hint = (
            "For an older version, add --all-versions."
            if "@" in bot
            else suggest(bot, sorted(names))
        )
        raise InputError(f"--elo-against: {bot!r} is not on the leaderboard. {hint}")
    with Store(db) as store:
        draws = {key: draw_probability(store, *key) for key in mu}
    return [
        elo_difference(row.mu - base, draws[row.game, row.setting], row.rating)
        if (base := mu.get((row.game, row.setting))) is not None and row.payoff is None
        else None
        for row in board
    ]


def _print_csv(rows: Sequence[dict[str, Any]], *, with_elo: bool, excel: bool) -> None:
    from referee.results.store.bots import with_params
    from referee.results.store.ratings import Ranked

    columns = list(Ranked.__struct_fields__)
    if with_elo:
        columns.insert(columns.index("rating") + 1, "elo")
    print_csv(
        columns, (row | {"params": with_params("", row["params"])[1:]} for row in rows), excel
    )


def _print_tables(
    board: Sequence["Ranked"], elos: Sequence[float | None], elo_against: str | None
) -> None:
    from referee.cli.standings_table import PAYOFF_LEGEND, RATING_LEGEND, SET_ASIDE_LEGEND
    from referee.results.store.order import LOWEST_PAYOFF, PAYOFF, RATING, order_sentence
    from referee.results.store.standings import repeats_note

    if not board:
        say("No matches are rated yet. `referee tournament` plays some.")
        return
    with_set_aside, legends = any(row.set_aside for row in board), {}
    elo_of = iter(elos)
    for (game, setting), group in groupby(board, attrgetter("game", "setting")):
        rows = list(group)
        by_payoff = rows[0].payoff is not None
        payoff = LOWEST_PAYOFF if rows[0].lower_is_better else PAYOFF
        figure = (payoff if by_payoff else RATING).among(rows)
        legends[by_payoff] = PAYOFF_LEGEND if by_payoff else RATING_LEGEND
        lines = [_cells(row, figure, next(elo_of), with_set_aside) for row in rows]
        say(f"{game} {setting}")
        print_table(list(lines[0]), (list(line.values()) for line in lines), left=["bot"])
        say(order_sentence([figure]))
        if repeating := sum(row.repeats > 0 for row in rows):
            say(repeats_note(repeating))
        say()
    say("\n".join(legends.values()))
    if with_set_aside:
        say(SET_ASIDE_LEGEND)
    if elo_against is not None:
        unless = " A game of payoffs has none." * (True in legends)
        say(f"elo is the lead over {elo_against} that mu predicts, head to head.{unless}")


def _cells(
    row: "Ranked", figure: "Criterion", elo: float | None, with_set_aside: bool
) -> dict[str, object]:
    from referee.cli.standings_table import rank_range
    from referee.results.store.bots import with_params

    rating = {"mu": f"{row.mu:.2f}", "sigma": f"{row.sigma:.2f}"}
    return {
        "rank": row.rank,
        "bot": with_params(row.bot, row.params),
        "version": row.version,
        "matches": row.matches,
        figure.heading: figure.cell(row),
        **(rating if row.payoff is None else {"interval": figure.interval(row)}),
        "range": rank_range(row.best_rank, row.worst_rank),
        **({"aside": row.set_aside} if with_set_aside else {}),
        **({} if elo is None else {"elo": f"{round(elo):+}"}),
    }
