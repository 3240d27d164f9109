"""From the bots that a user names to a stored tournament with its entrants."""
