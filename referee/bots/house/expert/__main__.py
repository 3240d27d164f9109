from referee.kit import run

from . import play

run(play)
