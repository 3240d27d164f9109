"""What a bot is: its manifest, its snapshot and its build."""
