"""A tournament's openings: its book or its number of random moves, tried before play."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from referee.arena.checks.before_play import outcome_file, probe_game
from referee.arena.game_host import open_engine
from referee.bots.cache import writing_the_cache
from referee.bots.errors import GameBuildError
from referee.bots.game_files import game_origin
from referee.bots.process.start import check_confinement
from referee.errors import InputError, MachineError
from referee.match.actions import LONGEST_MOVE
from referee.match.conditions import Book, MatchConditions, Opening
from referee.match.engine import Engine
from referee.match.live import choose_opening
from referee.results.config import TournamentConfig
from referee.results.store import Store, tournaments
from referee.rules.game import GameError
from referee.rules.spec import MOST_OPENING_MOVES
from referee.text import counted, printable, read_text

BOOK_LIMIT_MIB = 4
MOST_OPENINGS = 50_000

_TRIED_DEALS = 3
_MANY_OPENINGS = 1000  # take long enough to check that the user should hear of it


def prepare_openings(config: TournamentConfig, database: Path, place: str) -> TournamentConfig:
    """It runs a game that is not built in, confined as in a match. `place` asked for openings."""
    rules, launching = config.setting.rules, config.launch_options(database)
    if rules.is_outside or not (rules.source or config.opening_moves or config.openings):
        return config
    lines = _read_book(Path(config.openings), database) if config.openings else {}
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


def _read_book(path: Path, database: Path) -> dict[Opening, str]:
    """Each different opening, with its place."""
    if not os.path.lexists(path) and (stored := _stored_book(path, database)):
        return {line: f"the stored {path.name}, opening {n}" for n, line in enumerate(stored, 1)}
    lines: dict[Opening, str] = {}
    for number, text in enumerate(read_text(path, BOOK_LIMIT_MIB).split("\n"), 1):
        # A mark of the byte order can begin any line, where files were joined.
        if (text := text.removeprefix("\ufeff").strip()) and not text.startswith("#"):
            place = f"{path}, line {number}"
            lines.setdefault(_read_line(text, place), place)
            if len(lines) > MOST_OPENINGS:
                raise InputError(f"{path}: more than the limit of {MOST_OPENINGS:,} openings.")
    if not lines:
        raise InputError(f"{path}: it has no openings. Write one on each line, as its moves.")
    return lines


def _stored_book(path: Path, database: Path) -> Sequence[Opening]:
    """The one with this digest, or that of a ladder which began with this file."""
    with Store(database) as store:
        if re.fullmatch("[0-9a-f]{12,64}", path.name):
            return tournaments.stored_book(store, path.name)
        for one in reversed(tournaments.list_tournaments(store)):
            if one.kind == "contest" and one.config.openings == str(path):
                return tournaments.stored_book(store, one.setting.book)
    return ()


def _read_line(text: str, place: str) -> Opening:
    moves: Sequence[str | int] = text.split()
    if text.startswith("["):
        try:
            moves = msgspec.json.decode(text.removesuffix(","), type=list[str | int])
        except (msgspec.DecodeError, UnicodeError):
            raise InputError(
                f'{place}: a line that starts with [ must be a JSON list of moves, such as ["a 1", '
                '"b 2"].'
            ) from None
    if len(moves) > MOST_OPENING_MOVES:
        raise InputError(f"{place}: more than the limit of {MOST_OPENING_MOVES:,} moves.")
    if any(len(str(move)) > LONGEST_MOVE for move in moves):
        raise InputError(f"{place}: a move has at most {LONGEST_MOVE:,} characters.")
    return tuple(map(str, moves))
