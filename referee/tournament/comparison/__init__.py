"""`referee compare`: one long series, which a sequential test ends."""
