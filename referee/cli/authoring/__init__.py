"""A bot author's tools: start a bot, check it, and run it again on a recorded match."""
