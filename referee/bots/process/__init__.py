"""Starting a stranger's program so that it can be confined, and always ended."""
