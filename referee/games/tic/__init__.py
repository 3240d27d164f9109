"""The TIC cards and their four games."""
