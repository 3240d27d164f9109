"""From what a user calls a game, or from a stored match, to a game that can be run."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from referee.arena.game_host import FoundGame, read_game
from referee.bots.game_files import prepare_game, snapshot_game
from referee.bots.process.start import Origin, check_confinement, is_confined
from referee.bots.program import Program
from referee.errors import InputError
from referee.games import loader, openspiel
from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.results.config import TournamentConfig
from referee.results.store import Store, games
from referee.results.store.contests import has_contestants
from referee.results.store.tournaments import list_tournaments
from referee.rules.spec import OPENSPIEL_PREFIX, GameSpec

_DEFAULTS = TournamentConfig()


def choose_game(
    store: Store,
    reference: str,
    folder: Path = Path(),
    config: TournamentConfig = _DEFAULTS,
    *,
    is_contest: bool = False,
) -> FoundGame:
    """The game that `locate_game` finds, or else the stored one of that name.

    Its files are then in the cache. Nothing is stored, so a new version is numbered 0.
    `config` says how its code is run, to learn what it declares.
    """
    found = loader.locate_game(reference, folder)
    if isinstance(found, type):
        game = FoundGame(loader.installed_spec(found), found.spec_with)
    # A folder of bots or results may well have the name of their game.
    elif not (found and _is_game(found)) and (stored := games.find_stored_game(store, reference)):
        game = _from_store(store, stored, config)
    elif found:
        is_contest = is_contest or has_contestants(store)
        beside = [store.path, Path(config.file or store.path)] if is_contest else []
        game = _read(store, snapshot_game(found, beside), found, config)
    else:
        raise loader.unknown_game(
            reference, folder, (one.name for one in games.stored_games(store))
        )
    return game._replace(declaration=games.as_stored(store, game.declaration))


def known_games(store: Store, note: Callable[[str], None]) -> list[GameSpec]:
    """Built in, installed, then stored: each as its bare name means it."""
    known = {name: game.declaration() for name, game in GAMES.items()}
    for name in sorted(loader.plugins()):
        try:
            known[name] = choose_game(store, name).declaration
        except InputError as error:
            note(f"Warning: {error}")
    stored = [game for game in games.stored_games(store) if game.name not in known]
    return [*known.values(), *stored]


def is_known(store: Store, name: str) -> bool:
    """Whether it is built in, installed or stored."""
    installed = name in GAMES or name in loader.plugins() or name.startswith(OPENSPIEL_PREFIX)
    return installed or games.find_stored_game(store, name) is not None


def require_fit_for_contestants(game: GameSpec) -> None:
    if game.is_outside:
        raise InputError(
            f"{game.name} has an outside referee, which runs the bots of a match in one sandbox, "
            "where each could read or stop the others. So it cannot play submitted bots. Write "
            "the game in Python or as a program, or play bots that you trust in a tournament."
        )
    if game.source and game.source.kind == "openspiel" and openspiel.has_small_seed(game.name):
        raise InputError(
            f"{game.name} draws its chance from a seed of 31 bits, so a bot could try every seed "
            "and find the deal. It cannot play submitted bots: choose another game."
        )


def recorded_game_origin(store: Store, game: GameSpec) -> Origin:
    """A replay chose it and not the user. If a tournament insisted on the sandbox, it had cause."""
    if not game.archive:
        return Origin.HOUSE
    played = (one for one in list_tournaments(store) if one.setting.game == game.name)
    return Origin.BULK if any(one.config.sandbox for one in played) else Origin.OWN


def runnable_setting(
    store: Store,
    setting: MatchConditions,
    reference: str | None = None,
    config: TournamentConfig = _DEFAULTS,
) -> MatchConditions:
    """The setting of a stored match or a replay, with rules that are ready to be run here.

    They are those that `reference` names, or else the stored version with the same content. A
    replay is anyone's text, so what it declares never chooses code from anywhere else.
    """
    if reference:
        game = choose_game(store, reference, config=config).declaration
        if game.name != setting.game:
            raise InputError(f"--game: this is a match of {setting.game}, not of {game.name}.")
        was = setting.rules.source
        if was and not game.archive and (installed := loader.find_installed(game.name, was.digest)):
            game = games.as_stored(
                store, loader.installed_spec(installed)
            )  # the edition that played it
    elif not setting.declaration:
        return setting
    elif game_id := games.game_id(store, setting.declaration):
        make_ready(store, game := games.game_by_id(store, game_id))
    else:
        raise InputError(
            f"{store.path} does not have this version of the game {setting.game}. Name its rules "
            "with --game, or the database that it was played in with --db."
        )
    return msgspec.structs.replace(setting, declaration=game if game.source else None)


def make_ready(store: Store, game: GameSpec) -> None:
    """See that a stored version can be run: its files are in the cache, or it is installed."""
    if game.archive:
        games.restore_game(store, game)
    elif game.source:
        loader.installed_class(game)


def _from_store(store: Store, game: GameSpec, config: TournamentConfig) -> FoundGame:
    if not game.archive:
        return FoundGame(game, loader.installed_class(game).spec_with)
    games.restore_game(store, game)
    label = Path(games.game_reference(game))
    return _read(store, game.archive, label, config)._replace(declaration=game)


def _read(store: Store, digest: str, place: Path, config: TournamentConfig) -> FoundGame:
    def build() -> Program:
        launching = config.launch_options(store.path)
        check_confinement(launching.sandbox, config.sandbox, [Origin.OWN])
        sandbox = launching.sandbox if is_confined(Origin.OWN, config.sandbox) else None
        return prepare_game(digest, sandbox=sandbox, wheelhouse=launching.wheelhouse)

    return read_game(digest, place, build)


def _is_game(path: Path) -> bool:
    return path.suffix.lower() == ".py" or os.path.isfile(path / loader.GAME_FILE)  # noqa: PTH113
