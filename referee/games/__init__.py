"""Cards, the game interface and one module a game."""
