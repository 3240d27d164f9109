from referee.bots.house import expert, greedy
from referee.kit import run

run(lambda turn: (greedy if turn.id % 2 else expert).play(turn), transport="json")
