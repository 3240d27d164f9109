"""Run by `read_game` in a Python game's folder, to say what its class declares."""

import os
import sys
from pathlib import Path
from typing import Any

import msgspec

from referee.errors import InputError
from referee.loaders.run_python import load_rules
from referee.match.engine import describe_error
from referee.rules import Game
from referee.rules.spec import GameSpec

QUESTION_FILE, ANSWER_FILE = "question.json", "answer.json"


class ClassQuestion(msgspec.Struct):
    file: str
    players: int = 0  # if there are any, the class is to check them with these options
    options: dict[str, Any] = {}


class ClassAnswer(msgspec.Struct):
    declaration: GameSpec | None = None
    checks_options: bool = False
    problem: str = ""


def answer(question: ClassQuestion) -> ClassAnswer:
    try:
        game = load_rules(Path(), question.file)
        if question.players:
            game.settle_options(question.players, question.options)
    except InputError as error:
        return ClassAnswer(problem=str(error))
    except Exception as error:
        problem = describe_error(error)
        return ClassAnswer(problem=f"{question.file}: {problem.message}")
    checks = any("check_options" in vars(base) for base in game.__mro__ if base is not Game)
    return ClassAnswer(game.declaration(), checks)


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    asked = msgspec.json.decode((exchange / QUESTION_FILE).read_bytes(), type=ClassQuestion)
    (exchange / ANSWER_FILE).write_bytes(msgspec.json.encode(answer(asked)))
    os._exit(0)  # whatever threads the game has started
