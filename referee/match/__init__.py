"""One match of any game: its table, its messages, its record and its verification."""
