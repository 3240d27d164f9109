"""Tournaments, comparisons and tunings, and the one loop that plays and stores their matches."""
