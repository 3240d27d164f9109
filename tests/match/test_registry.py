"""What follows from a game's place among the built-in ones."""

import pytest

from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.conditions import GameRegistry
from referee.match.live import Match, deal_header
from referee.match.replay_file import write_replay
from referee.match.verify import verify
from referee.seeds import Seed
from tests.match.open_games import Nim, first_move, open_match, play_out


def test_to_be_listed_is_all_that_a_game_needs_to_be_played_and_verified_by_name():
    games, deal = GameRegistry(*GAMES.values(), Nim), Seed(b"")
    match = Match(deal_header(games.conditions("NIM"), deal, ["a", "b"]), deal)
    play_out(match, first_move)
    text = write_replay(match.record()).decode()
    assert verify(text, "", games).result == match.record().result
    with pytest.raises(InputError, match="needs the rules of nim"):
        verify(text, "", GAMES)


def test_only_a_built_in_game_can_change_the_ways_of_the_table():
    class Claiming(Nim):
        applies_on_landing = True
        recorded_deck = (1, 2, 3)

        @classmethod
        def skips_forced_turns(cls, options):
            return True

    claiming, plain = (play_out(open_match(rules), first_move) for rules in (Claiming, Nim))
    assert claiming == plain


def test_no_other_game_may_take_the_name_of_one_with_typed_messages():
    class Impostor(Nim):
        name = "gridsy"

    with pytest.raises(InputError, match="gridsy is the name of a built-in game"):
        GAMES.conditions(Impostor)
