"""What results say about strength. Importing this is quick: numpy loads on first use."""

from collections.abc import Mapping

from referee.ratings.rating import SYSTEMS, Rating, Ratings
from referee.ratings.results import Results

__all__ = ["SYSTEMS", "Rating", "Ratings", "Results", "rate"]


def rate(
    results: Results,
    draw_probability: float,
    system: str = "trueskill",
    priors: Mapping[int, Rating] | None = None,
) -> Ratings:
    """Every player's rating given all the results at once, so that their order cannot matter."""
    from referee.ratings.fit import fit

    return fit(results, draw_probability, system, priors or {})
