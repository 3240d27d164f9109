"""What results say about strength. Importing this is quick: numpy loads on first use."""

from referee.ratings.rating import CLASSIC, SYSTEMS, FittedRatings, Rating
from referee.ratings.results import Tally
from referee.ratings.tracker import RatingTracker, rate

__all__ = ["CLASSIC", "SYSTEMS", "FittedRatings", "Rating", "RatingTracker", "Tally", "rate"]
