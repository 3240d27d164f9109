"""The rules of a recorded match, for a command that must run them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from referee.arena.game_host import open_engine
from referee.arena.job import LaunchOptions
from referee.bots.game_files import game_origin
from referee.cli.authoring.versions import game_launch_options
from referee.cli.flags import Flags
from referee.games import GAMES
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine
from referee.match.verify import read_header
from referee.results.store import Store
from referee.tournament.game_choice import recorded_game_origin, runnable_setting
from referee.tournament.read_config import flags_config


def find_rules(
    setting: MatchConditions, game: str | None, flags: Flags, db: Path
) -> tuple[MatchConditions, LaunchOptions]:
    config = flags_config(flags)
    with Store(db) as store:
        runnable = runnable_setting(store, setting, game, config)
        rules = runnable.rules
        origin = game_origin(rules) if game else recorded_game_origin(store, rules)
    return runnable, game_launch_options(db, config, [origin] if rules.source else [])


@contextmanager
def open_rules(
    setting: MatchConditions, game: str | None, flags: Flags, db: Path
) -> Iterator[Engine]:
    runnable, launching = find_rules(setting, game, flags, db)
    with open_engine(runnable.rules, launching) as engine:
        yield engine


@contextmanager
def rules_to_read(
    text: str, source: str, db: Path, game: str | None, flags: Flags
) -> Iterator[Engine | None]:
    """None unless the replay keeps only the moves, and so cannot be read without them."""
    header = read_header(text, source, GAMES)
    if header.moves_only and header.setting.declaration:
        with open_rules(header.setting, game, flags, db) as engine:
            yield engine
    else:
        yield None
