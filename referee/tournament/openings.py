"""A tournament's openings: its book or its number of random moves, tried before play."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import msgspec
from msgspec.structs import replace

from referee.arena.checks.before_play import outcome_file, probe_game
from referee.arena.game_host import open_engine
from referee.bots.cache import writing_the_cache
from referee.bots.errors import GameBuildError
from referee.bots.game_files import game_origin
from referee.bots.process.start import check_confinement
from referee.errors import InputError, MachineError
from referee.files import written_whole
from referee.games.books import book_lines, read_moves
from referee.match.conditions import Book, MatchConditions, Opening
from referee.match.engine import Engine
from referee.match.live import choose_opening
from referee.results.config import TournamentConfig
from referee.results.store import Store, tournaments
from referee.rules.game import GameError
from referee.text import counted, printable, read_text

BOOK_LIMIT_MIB = 16

_TRIED_DEALS = 3
_MANY_OPENINGS = 1000  # take long enough to check that the user should hear of it
_LONG_BOOK = 500_000  # characters, likewise


def prepare_openings(config: TournamentConfig, database: Path, place: str) -> TournamentConfig:
    """It runs a game that is not built in, confined as in a match. `place` asked for openings."""
    rules, launching = config.setting.rules, config.launch_options(database)
    is_asked = config.opening_moves or config.openings or rules.opening_moves
    if rules.is_outside or not (rules.source or is_asked):
        return config
    lines = _read_book(Path(config.openings), config.setting, database) if config.openings else {}
    if lines and config.setting.hooks.book_reader:  # which has checked them
        return replace(config, book=Book.of(lines))
    if lines:
        config = replace(config, book=Book.of(lines))
    elif config.opening_moves is None:
        config = replace(config, opening_moves=rules.opening_moves)
        place = f"the opening_moves of {rules.name}"
    try:
        check_confinement(launching.sandbox, config.sandbox, [game_origin(config.declaration)])
        suitable = probe_game(config.setting, launching) if rules.source else 0
    except (InputError, MachineError, GameBuildError) as error:
        if not config.cluster:
            raise
        if config.openings or (config.opening_moves is None and not rules.simultaneous):
            raise type(error)(
                f"{error}\nThe game must run on this machine too, to try its openings. If only "
                "the cluster can run it, give --opening-moves, such as 0 or 4."
            ) from None
        return config
    if config.opening_moves is None and not lines:
        if suitable is None and not rules.simultaneous:
            logging.getLogger(__name__).warning(
                "%s failed in a random match, so it gets no opening moves. `referee game check` "
                "shows why.",
                rules.name,
            )
        return replace(config, opening_moves=suitable or 0)
    if lines or config.opening_moves:
        with open_engine(rules, launching) as engine:
            if lines:
                _try_book(engine, config.setting, lines)
            else:
                _require_room(engine, config.setting, place)
    return config


def _require_room(engine: Engine, setting: MatchConditions, place: str) -> None:
    longest = 0
    for deal in range(_TRIED_DEALS):
        if not (tried := choose_opening(engine, setting, f"{deal:032x}")).problem:
            return
        longest = max(longest, len(tried.moves))
    raise InputError(
        f"{place}: an opening must not end the match, and no random match of {setting.game} went "
        f"on after more than {counted(longest, 'move')}. Use fewer."
    )


def _try_book(engine: Engine, setting: MatchConditions, lines: dict[Opening, str]) -> None:
    if (passed := outcome_file(setting, setting.book)).exists():
        return
    if len(lines) > _MANY_OPENINGS:
        logging.getLogger(__name__).warning("Checking %s, once.", counted(len(lines), "opening"))
    for deal, (line, place) in enumerate(lines.items()):
        try:
            tried = choose_opening(engine, replace(setting, opening=line), f"{deal:032x}")
        except GameError as error:
            raise InputError(f"{place}: {error}") from None
        if problem := tried.problem:
            stop = "" if problem.endswith((".", "?")) else "."
            raise InputError(printable(f"{place}: {problem}{stop} Correct or remove the line."))
    with writing_the_cache():
        passed.touch()


def _read_book(path: Path, setting: MatchConditions, database: Path) -> dict[Opening, str]:
    """Each different opening, with its place."""
    if not os.path.lexists(path) and (stored := _stored_book(path, setting, database)):
        return {line: f"the stored {path.name}, opening {n}" for n, line in enumerate(stored, 1)}
    text = read_text(path, BOOK_LIMIT_MIB)
    lines: dict[Opening, str] = {}
    if reader := setting.hooks.book_reader:
        lines = dict.fromkeys(_read_by_game(resolve_name(reader), text, path, setting), str(path))
    else:
        for place, line in book_lines(text, str(path)):
            lines.setdefault(read_moves(line, place), place)
    if not lines:
        raise InputError(f"{path}: it has no openings. Write one on each line, as its moves.")
    return lines


def _read_by_game(
    reader: Callable[..., list[Opening]], text: str, path: Path, setting: MatchConditions
) -> list[Opening]:
    """A large book is slow to check, so the cache remembers what it came to."""
    remembered = outcome_file(setting, hashlib.sha256(text.encode()).hexdigest())
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(remembered.read_bytes(), type=list[Opening])
    if len(text) > _LONG_BOOK:
        logging.getLogger(__name__).warning("Checking the openings of %s, once.", path.name)
    lines = reader(text, str(path), setting.options)
    with written_whole(remembered) as partial:
        partial.write_bytes(msgspec.json.encode(lines))
    return lines


def _stored_book(path: Path, setting: MatchConditions, database: Path) -> Sequence[Opening]:
    """The one with this digest, or that of a ladder which began with this file."""
    is_digest = re.fullmatch("[0-9a-f]{12,64}", path.name)
    with Store(database) as store:
        for one in reversed(tournaments.list_tournaments(store)):
            book = one.setting.book or ""
            is_named = is_digest and book.startswith(path.name)
            is_ladders = one.kind == "contest" and one.config.openings == str(path)
            is_alike = one.setting.hooks.book_reader == setting.hooks.book_reader
            if is_alike and (is_named or is_ladders):
                return tournaments.stored_book(store, book)
    return ()
