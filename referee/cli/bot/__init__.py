"""`referee bot COMMAND`: one module a command, each with its `app`."""

# The flags of `referee tournament` that mean nothing to a command that runs one bot.
SCHEDULE_FLAGS = (
    *("bots", "name", "format", "best_of", "first_to", "deals", "rounds", "max_matches"),
    *("seed", "rating", "jobs", "cluster", "keep_going", "report"),
)
