"""`referee game COMMAND`: one module a command, each with its `app`."""
