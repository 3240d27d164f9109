"""A belief about one bot's skill, on TrueSkill's usual scale."""

import msgspec

SYSTEMS = ("trueskill", "openskill")
BETA = 25 / 6  # the standard deviation of one match's performance about the skill


class Rating(msgspec.Struct, frozen=True):
    mu: float = 25.0
    sigma: float = 25 / 3

    @property
    def conservative(self) -> float:
        """A skill that the bot almost surely has: 0 for one that has not played."""
        return self.mu - 3 * self.sigma
