"""What the commands for a bot's author do: keep versions, rerun a match, and seat a guest."""
