"""The rules of a recorded match, for a command that must run them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from referee.arena.game.host import open_engine
from referee.arena.job import Hosting
from referee.match.engine import Engine
from referee.match.setting import Setting
from referee.match.verify import read_header
from referee.process import Sandbox
from referee.store import Store
from referee.tournament.settings.game_choice import runnable_setting, was_sandboxed


def find_rules(
    setting: Setting, game: str | None, confine: bool, db: Path
) -> tuple[Setting, Hosting]:
    """A game that was played in a sandbox runs in one here too."""
    sandbox = Sandbox(hidden=(str(db.resolve()),))
    with Store(db) as store:
        confine = confine or (not game and was_sandboxed(store, setting.game))
        runnable = runnable_setting(store, setting, game, sandbox if confine else None)
    return runnable, Hosting(sandbox=sandbox, sandbox_game=confine)


@contextmanager
def open_rules(setting: Setting, game: str | None, confine: bool, db: Path) -> Iterator[Engine]:
    runnable, hosting = find_rules(setting, game, confine, db)
    with open_engine(runnable.rules, hosting) as engine:
        yield engine


@contextmanager
def rules_to_read(
    text: str, source: str, db: Path, game: str | None = None, confine: bool = False
) -> Iterator[Engine | None]:
    """None unless the replay keeps only the moves, and so cannot be read without them."""
    header = read_header(text, source)
    if header.moves_only and header.setting.declaration:
        with open_rules(header.setting, game, confine, db) as engine:
            yield engine
    else:
        yield None
