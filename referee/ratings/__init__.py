"""What results say about strength. Importing this is quick: numpy loads on first use."""

from collections.abc import Mapping, Sequence

from referee.ratings.rating import SYSTEMS, Rating
from referee.ratings.results import Results

__all__ = ["SYSTEMS", "Rating", "Results", "rank_ranges", "rate"]


def rate(
    results: Results,
    draw_probability: float,
    system: str = "trueskill",
    priors: Mapping[int, Rating] | None = None,
) -> dict[int, Rating]:
    """Every player's rating given all the results at once, so that their order cannot matter."""
    from referee.ratings.fit import fit

    return fit(results, draw_probability, system, priors or {})


def rank_ranges(ratings: Sequence[Rating]) -> list[tuple[int, int]]:
    """For each rating, the best and worst rank between which its true rank is 95% likely to be."""
    from referee.ratings.ranks import plausible_ranks

    return plausible_ranks(ratings)
