"""Contests and classes: the server, its pages, rosters, hand-ins and marks."""
