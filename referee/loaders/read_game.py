"""What a game declares. One in Python is asked in a process of its own, which may be confined."""

import stat
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from referee.bots.cache import scratch_folder, without_cache
from referee.bots.errors import BuildError, with_output
from referee.bots.manifest import PYTHON
from referee.bots.names import built_in_game
from referee.bots.process import sandbox_advice
from referee.bots.program import Program
from referee.errors import InputError
from referee.games import openspiel
from referee.loaders.files import game_manifest
from referee.loaders.inspect_class import ANSWER_FILE, QUESTION_FILE, ClassAnswer, ClassQuestion
from referee.loaders.manifest import GAME_FILE, GameManifest
from referee.loaders.manifest_keys import read_declaration
from referee.rules import Game
from referee.rules.options import OptionValue
from referee.rules.spec import GameSource, GameSpec, ScoreRange, Scoring
from referee.text import MIB, printable

LOAD_SECONDS = 20

_ANSWER_LIMIT = MIB


class FoundGame(NamedTuple):
    declaration: GameSpec  # with a source, unless the game is built in
    check_options: Callable[[int, Mapping[str, OptionValue]], object] = lambda *_: None
    """Raises `InputError` if the game's own code refuses these players and options."""
    score_range: Callable[[int, Mapping[str, OptionValue]], ScoreRange | None] = lambda *_: None
    """For these players and options, where the declaration has none for all of them."""
    scoring: Callable[[int, Mapping[str, OptionValue]], Scoring | None] = lambda *_: None
    """For these players and options, where that may differ from the declaration's."""
    is_solo: Callable[[int, Mapping[str, OptionValue]], bool] = lambda *_: False
    """Whether these options leave room for one seat only, if asked for these players."""

    @classmethod
    def of_class(cls, game: type[Game], declaration: GameSpec | None = None) -> "FoundGame":
        found = cls(declaration or game.declaration(), game.settle_options)
        if game.name.startswith(openspiel.PREFIX):
            hooks = ("score_range", "scoring", "is_solo")
            return found._replace(**{hook: getattr(game, f"{hook}_with") for hook in hooks})
        return found


def read_game(digest: str, place: Path, build: Callable[[], Program]) -> FoundGame:
    """Of a snapshot, which is built only if it must be asked. Errors speak of `place`."""
    manifest = game_manifest(digest)
    beside = place if place.is_dir() else place.parent

    def ask(players: int = 0, options: Mapping[str, OptionValue] | None = None) -> ClassAnswer:
        question = ClassQuestion(manifest.python, players, dict(options or {}))
        try:
            answer = _ask(program := build(), question)
        except BuildError as error:
            raise InputError(f"{place}: the game cannot be loaded. {error}") from None
        if problem := without_cache(answer.problem):
            if problem.startswith(manifest.python):
                problem = f"{beside / manifest.python}{problem.removeprefix(manifest.python)}"
            raise InputError(printable(problem + sandbox_advice(program.sandbox, answer.problem)))
        return answer

    answer = ClassAnswer(manifest.declaration) if manifest.declaration else ask()
    assert answer.declaration
    _check_declared(answer.declaration, manifest, place)
    source = GameSource(manifest.kind, digest)
    declaration = msgspec.structs.replace(answer.declaration, source=source)
    return FoundGame(declaration, ask) if answer.checks_options else FoundGame(declaration)


def _check_declared(game: GameSpec, manifest: GameManifest, place: Path) -> None:
    name = game.name
    if built_in_game(name):
        raise InputError(f"{place}: {name} is a built-in game. Choose a name such as my-{name}.")
    if ":" in name:
        raise InputError(f"{place}: a colon marks a library's games. Take it out of the name.")
    stated = read_declaration({"name": name, **manifest.stated}, f"{place}/{GAME_FILE}")
    for key in manifest.stated:
        if getattr(stated, key) != getattr(game, key):
            raise InputError(
                f"{place}: {GAME_FILE} and the class in {manifest.python} differ on {key}. Remove "
                f"it from {GAME_FILE}."
            )


def _ask(program: Program, question: ClassQuestion) -> ClassAnswer:
    with scratch_folder() as exchange:
        (exchange / QUESTION_FILE).write_bytes(msgspec.json.encode(question))
        words = [PYTHON, "-P", "-B", "-m", "referee.loaders.inspect_class", str(exchange)]
        failure, output = program.run(words, LOAD_SECONDS, writable=exchange)
        if not failure and (answer := _read_answer(exchange / ANSWER_FILE)):
            return answer
    raise BuildError(
        with_output(
            f"Running {question.file} gave no game: {failure or 'it ended early'}. Outside its "
            "class, the file should only import and define things."
            + sandbox_advice(program.sandbox, f"{failure} {output}"),
            output,
        )
    )


def _read_answer(path: Path) -> ClassAnswer | None:
    """The game's code could have put anything there, such as a link or a pipe."""
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_size > _ANSWER_LIMIT:
            return ClassAnswer(problem="the game's rules and options are over the limit of 1 MiB.")
        answer = msgspec.json.decode(path.read_bytes(), type=ClassAnswer)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    return answer if answer.declaration or answer.problem else None
