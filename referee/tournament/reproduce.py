"""Making a game fail again as it did in a stored match."""

from contextlib import closing

from msgspec.structs import replace

from referee.arena.job import MatchJob
from referee.arena.script import opening_of
from referee.loaders.files import game_origin
from referee.process import check_confinement
from referee.rules.errors import GameError
from referee.store import Store
from referee.store.game_errors import get_game_error
from referee.store.tournaments import get_tournament
from referee.tournament import launch
from referee.tournament.entry.entrants import read_lineup


def reproduce(
    store: Store, error_id: int, sandbox: bool | None, note: launch.Note
) -> GameError | None:
    """The stored version of the game gets the same deal, and the answers that the bots gave."""
    name, broken = get_game_error(store, error_id)
    tournament = get_tournament(store, name)
    config = launch.resumed_config(tournament, {"jobs": 1, "sandbox": sandbox})
    lineup = read_lineup(store, tournament, config.sandbox)
    # Only an outside referee starts the bots again.
    started = [] if broken.script else [lineup.origins[number] for number in broken.entrants]
    check_confinement(
        config.hosting(store.path).sandbox,
        config.sandbox,
        [game_origin(config.declaration), *started],
    )
    job = MatchJob(
        series=broken.series,
        number=broken.number,
        setting=replace(lineup.setting, opening=opening_of(broken.script)),
        deal=broken.deal,
        seats=tuple(lineup.entrants[entrant] for entrant in broken.entrants),
        script=broken.script,
    )
    with closing(launch.open_executor(config, store.path, note)) as executor:
        executor.submit([job])
        while not (batches := executor.collect(1)):
            pass
    problem = batches[0][0].problem
    return GameError(lineup.setting.game, problem) if problem else None
