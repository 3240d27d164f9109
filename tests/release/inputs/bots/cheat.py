"""Plays Nim perfectly, so that it reaches the final before it is excluded."""

from referee.kit import Move, run

run(lambda turn: Move(str(turn.state["stones"] % 4 or 1)), transport="json")
