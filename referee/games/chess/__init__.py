"""Chess, on python-chess. Only game.py can be imported without that library."""
