"""Runs the rules of a game that is not built in: in the worker, or as a program."""
