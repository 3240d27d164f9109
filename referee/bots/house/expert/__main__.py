from referee.kit import run

from . import play

run(play, transport="json")  # the quicker one, which counts in a race
