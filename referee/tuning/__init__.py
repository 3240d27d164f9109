"""Finding good values for a bot's parameters by playing."""
