"""Showing matches and tournaments: frames from a replay, two players, and the report."""
