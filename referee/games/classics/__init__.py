"""War, Memory and Old Maid, with the TIC cards."""

from referee.rules.game import Strategy


def house_strategies(game: str) -> dict[str, Strategy]:
    """For a game's `bots`: the functions greedy_GAME and expert_GAME in strategies.py."""
    return {
        bot: Strategy(f"{__name__}.strategies", f"{bot}_{game}") for bot in ("greedy", "expert")
    }
