import random

import pytest

from referee.contest.server.ladder import GameFailureCounts


def ever_proven(bots, chance_of_failing, *, sealed=False):
    """Over 3,000 matches at tables of two. The chance is by the bot that moves."""
    chance, breakers, proven = random.Random(1), GameFailureCounts(), set()
    for _ in range(3000):
        table = chance.sample(sorted(set(range(bots)) - proven), 2)
        if movers := [bot for bot in table if chance.random() < chance_of_failing(bot)]:
            breakers.add_failure(table, table if sealed else movers[:1])
        else:
            breakers.add_match(table)
        proven.update(breakers.proven())
    return proven


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("rate", [0.02, 0.3, 1])
def test_nobody_is_blamed_for_a_game_that_fails_for_all_alike(rate, sealed):
    assert ever_proven(6, lambda _: rate, sealed=sealed) == set()


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize(("bots", "culprits"), [(3, {0}), (10, {0, 1})])
def test_those_that_keep_causing_it_are_found(bots, culprits, sealed):
    assert ever_proven(bots, lambda bot: 0.5 * (bot in culprits), sealed=sealed) == culprits
