"""Plays a match through an outside referee, which starts the bots and times them itself."""
