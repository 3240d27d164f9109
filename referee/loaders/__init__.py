"""Games that are not built in: finding them, reading what they declare, and running their code."""
