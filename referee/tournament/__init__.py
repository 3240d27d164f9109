"""Settings, series, and the loop that hands out matches and stores their results."""
