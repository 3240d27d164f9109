"""The house bot `expert` as a function. Its strategies lie with their games."""

from referee.bots.house import house_function

play = house_function("expert")
