"""One seat's process, and the two transports that reach it."""
