"""Finds source code that bots have in common."""
