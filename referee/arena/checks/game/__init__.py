"""`referee game check`: seeded random matches of a game, each played more than once."""
