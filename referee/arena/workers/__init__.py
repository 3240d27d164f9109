"""Plays batches of matches in worker processes on this machine."""
