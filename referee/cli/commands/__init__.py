"""`referee COMMAND`: one module a command or group, each with its `app`."""
