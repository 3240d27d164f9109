"""What is kept of the matches, what they say of strength, and how they are shown."""
