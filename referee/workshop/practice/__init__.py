"""A series with a person at the terminal, or with a bot that is started by hand."""
