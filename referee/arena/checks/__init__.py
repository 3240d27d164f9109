"""Tries a bot or a game before it is trusted with a tournament."""
