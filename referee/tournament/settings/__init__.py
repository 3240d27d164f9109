"""What a tournament is asked to be: its keys, its file and flags, and its game."""
