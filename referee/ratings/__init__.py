"""What results say about strength. Importing this is quick: numpy loads on first use."""

from collections.abc import Mapping, Sequence

from referee.ratings.rating import SYSTEMS, Rating, Ratings
from referee.ratings.results import Results

__all__ = ["SYSTEMS", "Rating", "Ratings", "Results", "rank_ranges", "rate"]


def rate(
    results: Results,
    draw_probability: float,
    system: str = "trueskill",
    priors: Mapping[int, Rating] | None = None,
) -> Ratings:
    """Every player's rating given all the results at once, so that their order cannot matter."""
    from referee.ratings.fit import fit

    return fit(results, draw_probability, system, priors or {})


def rank_ranges(ratings: Sequence[Rating]) -> list[tuple[int, int]]:
    """`Ratings.rank_ranges` for bare ratings, which do not tell who met whom."""
    from referee.ratings.ranks import plausible_ranks

    return plausible_ranks(ratings, range(len(ratings)), None)
