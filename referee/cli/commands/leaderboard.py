"""`referee leaderboard`."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Csv, Db, Json, game_names
from referee.cli.output import print_csv, print_json, print_table, require_one_format, say
from referee.cli.records import Ca, Insecure, Server, Token, open_records

if TYPE_CHECKING:
    from referee.store.ratings import Ranked

app = typer.Typer()


@app.command()
def leaderboard(
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="Only this game.", autocompletion=game_names),
    ] = None,
    all_versions: Annotated[
        bool, typer.Option("--all-versions", "--all", help="Also older versions and retired bots.")
    ] = False,
    rating: Annotated[
        str | None,
        typer.Option(metavar="SYSTEM", help="trueskill or openskill. [default: as last played]"),
    ] = None,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    insecure: Insecure = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Rank the bots in each setting, by all their stored matches.

    Example: referee leaderboard --game gridsy
    """
    from referee.errors import InputError, suggest
    from referee.games import find_game
    from referee.ratings import SYSTEMS

    require_one_format(as_json, as_csv)
    game = game and find_game(game).name
    system = rating and rating.lower()
    if system and system not in SYSTEMS:
        raise InputError(f"unknown rating {rating!r}. {suggest(system, SYSTEMS)}")
    with open_records(db, server, token, ca, insecure) as records:
        board = records.leaderboard(game, all_versions, system)
    if as_json:
        print_json(board)
    else:
        (_print_csv if as_csv else _print_tables)(board)


def _print_csv(board: Sequence["Ranked"]) -> None:
    from msgspec.structs import asdict

    from referee.store.bots import with_params
    from referee.store.ratings import Ranked

    rows = (asdict(row) | {"params": with_params("", row.params)[1:]} for row in board)
    print_csv(Ranked.__struct_fields__, rows)


def _print_tables(board: Sequence["Ranked"]) -> None:
    from referee.cli.standings_table import RATING_LEGEND, rank_range
    from referee.store.bots import with_params

    if not board:
        say("No matches are rated yet. `referee tournament` plays some.")
        return
    for (game, setting), rows in groupby(board, lambda row: (row.game, row.setting)):
        say(f"{game} {setting}")
        print_table(
            ["rank", "bot", "version", "matches", "mu", "sigma", "conservative", "range"],
            (
                [
                    *(row.rank, with_params(row.bot, row.params), row.version, row.matches),
                    *(f"{figure:.2f}" for figure in (row.mu, row.sigma, row.conservative)),
                    rank_range(row.best_rank, row.worst_rank),
                ]
                for row in rows
            ),
            left=["bot"],
        )
        say()
    say(RATING_LEGEND)
    say("Bots are ranked by the conservative score, mu − 3 sigma.")
