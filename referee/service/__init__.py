"""The contest server, its client, and a class's hand-ins. The client runs on any system."""
