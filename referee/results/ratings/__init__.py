"""What results say about strength. Importing this is quick: numpy loads on first use."""

from referee.results.ratings.rating import CLASSIC, SYSTEMS, FittedRatings, Rating, Tally
from referee.results.ratings.tracker import RatingTracker, rate

__all__ = ["CLASSIC", "SYSTEMS", "FittedRatings", "Rating", "RatingTracker", "Tally", "rate"]
