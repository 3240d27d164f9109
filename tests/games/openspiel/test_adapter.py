import random
import re
import sys
from types import SimpleNamespace

import pytest

from referee.errors import InputError
from referee.games.openspiel import openspiel_game
from referee.games.registry import GAMES
from referee.kit import Simulation
from referee.match.engine import PythonEngine
from referee.match.live import Match, deal_header
from referee.match.wire.json_lines import encode_response
from referee.seeds import Seed
from tests.manual import Page
from tests.support import referee


def dealt(name, players=2, seed=0, move_ms=1000, params=(), **options):
    rules = openspiel_game(name)
    return Simulation.deal(rules, players, options, seed=seed, move_ms=move_ms, params=params)


def at_random(turn):
    return turn.random.choice(turn.legal)


def test_a_move_is_an_actions_name_and_the_state_has_its_number():
    match = dealt("openspiel:Chess")
    assert list(match.turns) == [1]  # white
    turn = match.turns[1]
    e4 = turn.state["action_ids"][[*map(str, turn.legal)].index("e4")]
    match.step({1: "e4"})
    turn = match.turns[0]
    assert str(turn.events[0].action) == "e4"
    assert turn.state["text"].startswith("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b")
    assert (turn.state["game"], turn.state["history"]) == ("chess()", [e4])
    assert "tensor" not in turn.state


def played(name, moves, **options):
    match = dealt(name, **options)
    for move in moves.split():
        match.step(dict.fromkeys(match.turns, move))
    return match


@pytest.mark.parametrize(
    ("name", "moves", "seat", "lines"),
    [
        ("chess", "e4", None, ["4  .  .  .  .  P  .  .  .", "   a  b  c  d  e  f  g  h"]),
        ("chess", "e4", 0, ["8  r  n  b  q  k  b  n  r", "b KQkq - 0 1"]),
        ("crazyhouse", "e4 d5 exd5", None, ["1  R  N  B  Q  K  B  N  R", "[P] b KQkq - 0 2"]),
        ("shogi", "7g7f 3c3d 8h2b+", None, ["b  .  r  .  .  .  .  . +B  ."]),
        ("dark_chess", "e4", 0, ["4  ?  ?  ?  ?  ?  ?  ?  ?"]),
    ],
)
def test_a_fen_is_drawn_as_a_board(name, moves, seat, lines):
    assert set(lines) <= set(played(name, moves).game.picture(seat).split("\n"))


@pytest.mark.parametrize("name", ["antichess", "rbc", "kriegspiel", "dark_chess", "shogi"])
def test_a_board_keeps_its_shape_all_through_a_match(name):
    match = dealt(name)
    for _ in range(80):
        if match.turns:
            match.step({}, at_random)
        for picture in [match.game.picture(), *filter(None, map(match.game.picture, (0, 1)))]:
            *rows, _, rest = picture.split("\n")
            assert {len(row) for row in rows} == {3 * len(rows) - 2} and "/" not in rest


@pytest.mark.parametrize(
    ("name", "moves", "reason"),
    [
        ("chess", "f3 e5 g4 Qh4#", "checkmate"),
        ("chess", "Nf3 Nf6 Ng1 Ng8 " * 2, "repetition"),
        ("shogi", "2h3h 8b7b 3h2h 7b8b " * 3, "repetition"),
        ("tic_tac_toe", "x(0,0) o(1,1) x(0,1) o(0,2) x(2,0) o(1,0) x(1,2) o(2,1) x(2,2)", "a draw"),
    ],
)
def test_a_match_says_why_it_ended(name, moves, reason):
    assert played(name, moves).result.reason == reason


@pytest.mark.parametrize(
    ("fen", "move", "reason"),
    [
        ("7k/8/8/6Q1/8/8/8/K7 w - - 0 1", "Qg6", "a stalemate"),
        ("7k/8/8/8/8/8/1r6/K7 w - - 0 1", "Kxb2", "insufficient material"),
        ("7k/8/8/8/8/8/1R6/K7 w - - 99 80", "Rb3", "the fifty-move rule"),
    ],
)
def test_a_draw_at_chess_has_its_rule(fen, move, reason):
    game = dealt("chess").game
    game.state = game.game.new_initial_state(fen)
    game.state.apply_action(game.state.string_to_action(move))
    assert game.state.is_terminal() and game.reason() == reason


@pytest.mark.parametrize(
    ("name", "players", "options", "check"),
    [
        ("kuhn_poker", 2, {}, "Pass"),
        ("kuhn_poker", 3, {}, "Pass"),
        ("leduc_poker", 2, {}, "Call"),
        ("leduc_poker", 3, {"suit_isomorphism": True}, "Call"),
    ],
)
def test_cards_have_the_names_that_win_a_showdown_and_a_seat_sees_its_own(
    name, players, options, check
):
    for seed in range(20):
        match = dealt(name, players, seed, **options)
        scores = match.finish(lambda turn: check).scores
        cards = re.search("Cards.*: (.*)", match.game.picture())[1].split()
        public, hands = cards[:-players], cards[-players:]
        pairs = [card[0] for card in public]
        worth = [(card[0] in pairs, "TJQK".index(card[0])) for card in hands]
        assert [score == max(scores) for score in scores] == [one == max(worth) for one in worth]
        for seat, hand in enumerate(hands):
            seen = match.game.picture(seat)
            assert re.findall(r"\b[TJQK]\b[♠♥]?", seen) == [hand, *public]
            assert f": {check}, {check}" in seen


def test_a_position_of_bare_numbers_has_the_names_of_its_deal():
    game = dealt("liars_dice").game
    assert re.fullmatch(r"(\d) (\d) ?\nChance: Roll \1, Roll \2", game.picture())
    assert game.picture(0) is None


def test_actions_that_share_a_name_are_told_apart():
    from referee.games.openspiel.adapter import named_actions

    names = {3: "pass", 5: " bid\n2 ", 8: "pass", 9: ""}
    state = SimpleNamespace(
        legal_actions=lambda _: [*names], action_to_string=lambda _, n: names[n]
    )
    assert named_actions(state, 0) == {"pass #3": 3, "bid 2": 5, "pass #8": 8, "#9": 9}


def test_options_and_seats_are_its_parameters():
    assert len(dealt("hex", board_size=4).turns[0].legal) == 16
    assert len(dealt("kuhn_poker", 3).finish(at_random).scores) == 3
    assert dealt("kuhn_poker", tensor=True).turns[0].state["tensor"][:2] == [1, 0]


@pytest.mark.parametrize(("name", "options"), [("backgammon", {}), ("goofspiel", {"num_cards": 9})])
def test_with_nothing_hidden_a_bot_can_rebuild_the_position(name, options):
    import pyspiel

    match = dealt(name, **options)
    for _ in range(6):
        match.step({}, at_random)
    state = next(iter(match.turns.values())).state
    position, history = pyspiel.load_game(state["game"]).new_initial_state(), state["history"]
    while len(position.history()) < len(history):
        rest = history[len(position.history()) :]
        joint = position.is_simultaneous_node()
        position.apply_actions(rest[:2]) if joint else position.apply_action(rest[0])
    assert str(position) == match.game.picture()


def test_an_option_that_hides_information_hides_the_moves_and_the_history():
    match = dealt("goofspiel", imp_info=True)
    match.step({}, at_random)
    assert match.turns[0].state.keys() == {"text", "action_ids"}
    assert [event.seat for event in match.turns[0].events] == [0]


@pytest.mark.parametrize(("name", "players"), [("hearts", 4), ("tarok", 3), ("negotiation", 2)])
def test_deals_differ_from_match_to_match_and_repeat_from_the_seed(name, players):
    deals = [dealt(name, players, seed).game.picture() for seed in (1, 2, 3, 1, 2, 3)]
    assert deals[:3] == deals[3:] and len(set(deals)) == 3


def test_a_game_with_its_own_generator_does_not_show_its_seed():
    assert dealt("stones_and_gems", 1).turns[0].state.keys() == {"text", "action_ids"}


def messages(name, players, chance, seat, turns):
    """What a seat is sent up to its last turn, if chance has these outcomes. Also the position."""
    outcomes = iter(chance)

    class Rigged(openspiel_game(name)):
        def setup(self):
            self.random.choices = lambda actions, weights: [next(outcomes)]
            super().setup()

    setting = GAMES.conditions(Rigged, players, {"tensor": True})
    engine = PythonEngine(Rigged)
    match = Match(deal_header(setting, Seed(b""), [""] * players), Seed(b""), engine=engine)
    sent = [match.table.start(seat)]
    while len(sent) <= turns:
        ((mover, turn),) = match.next_turns().items()
        sent += [turn] * (mover == seat)
        match.answer(mover, turn.legal[0])
    return [*map(encode_response, sent), engine.game.picture(seat)], engine.game.picture()


def hearts_deal(seed):
    """No passing. Seat 0 holds the two of clubs, and so leads; the others' cards vary."""
    others = random.Random(seed).sample(range(13, 52), 39)
    return [0, *(card for n in range(13) for card in (n, *others[3 * n : 3 * n + 3]))]


@pytest.mark.parametrize(
    ("name", "players", "seat", "turns", "deal", "looks_the_same", "looks_different"),
    [
        ("kuhn_poker", 2, 1, 1, [0, 1], [2, 1], [0, 2]),
        ("leduc_poker", 2, 0, 2, [0, 2, 5], [0, 4, 5], [0, 2, 4]),
        ("liars_dice", 2, 1, 4, [0, 3], [5, 3], [0, 4]),
        ("hearts", 4, 0, 1, hearts_deal(1), hearts_deal(2), [1, *hearts_deal(1)[1:]]),
        ("hearts", 4, 0, 3, [1, *hearts_deal(1)[1:]], [1, *hearts_deal(2)[1:]], [2, *range(52)]),
    ],
)
def test_deals_that_differ_only_in_what_a_seat_cannot_see_give_it_the_same_messages(
    name, players, seat, turns, deal, looks_the_same, looks_different
):
    (sent, position), (same, other_position), (different, _) = (
        messages(name, players, chance, seat, turns)
        for chance in (deal, looks_the_same, looks_different)
    )
    assert position != other_position
    assert sent == same != different


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("mfg_garnet", "mean-field"),
        ("crossword", "does not list its legal actions"),
        ("misere", "built from another game"),
        ("hanabi", "cooperative"),
        ("ches", "Did you mean 'chess'"),
        ("go(board_size=9)", "with --option"),
    ],
)
def test_a_game_that_does_not_fit_is_refused_with_the_reason(name, reason):
    with pytest.raises(InputError, match=reason):
        openspiel_game(name)


@pytest.mark.parametrize(
    ("name", "players", "options", "reason"),
    [
        ("snake", 3, {}, "supports 2 or 4 players"),  # it raises
        ("universal_poker", 3, {}, "need 3"),  # it exits
        ("connect_four", 2, {"rows": 0}, "rows=0: it crashed"),
        # It only complains, and its trial takes seconds.
        pytest.param("dark_chess", 2, {"fen": "x"}, "Invalid FEN", marks=pytest.mark.slow),
        ("pathfinding", 2, {}, "seats 1 player, not 2"),
        ("tarok", 3, {"rng_seed": 1}, "no option 'rng_seed'"),
    ],
)
def test_parameters_that_openspiel_cannot_use_are_refused(name, players, options, reason):
    with pytest.raises(InputError, match=reason):
        openspiel_game(name).complete_options(players, options)


def test_without_the_library_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(InputError, match=r'pip install "\.\[openspiel\]"'):
        openspiel_game("chess")


def test_expert_never_loses_at_tic_tac_toe_and_repeats_its_matches():
    expert = openspiel_game("tic_tac_toe").bots["expert"]
    matches = [dealt("tic_tac_toe", seed=seed % 10, move_ms=0) for seed in range(20)]
    scores = [match.finish([at_random, expert]).scores[1] for match in matches]
    boards = [match.game.picture() for match in matches]
    assert min(scores) >= 0 and sum(scores) > 10
    assert boards[:10] == boards[10:]


@pytest.mark.parametrize("conditions", [{"move_ms": 8}, {"params": [{"simulations": 1}] * 2}])
def test_expert_moves_legally_however_little_it_may_search(conditions):
    match = dealt("backgammon", **conditions)
    for _ in range(4):
        match.step({}, openspiel_game("backgammon").bots["expert"])


@pytest.mark.parametrize("name", ["kuhn_poker", "goofspiel", "2048"])
def test_there_is_no_expert_where_mcts_does_not_fit(name):
    declaration = openspiel_game(name).declaration()
    assert declaration.bots == () and "no expert" in declaration.rules_text


def test_the_manuals_bot_takes_a_win():
    example = {}
    exec(Page("other-games.md").block("import pyspiel").replace("run(play)", ""), example)
    match = dealt("tic_tac_toe")
    for move in ("x(0,0)", "o(1,0)", "x(0,1)", "o(1,1)"):
        match.step(dict.fromkeys(match.turns, move))
    assert str(example["play"](match.turns[0])) == "x(0,2)"


@pytest.mark.parametrize("game", ["negotiation", "tarok", "stones_and_gems"])
def test_a_game_whose_seed_a_bot_could_find_is_refused_in_a_contest(game, tmp_path):
    for words in (["serve", "--listen=127.0.0.1:0"], ["grade", "--against=random"]):
        said = referee(*words, f"--game=openspiel:{game}", cwd=tmp_path, status=2).stderr
        assert "seed of 31 bits" in said


@pytest.mark.parametrize(
    ("name", "options", "moves"),
    [
        ("hex", {"board_size": 5, "num_rows": 11}, 55),
        ("hex", {}, 121),
        ("dark_hex", {"board_size": 4, "num_cols": 3}, 12),
        ("quoridor", {"wall_count": 0}, 3),
    ],
)
def test_an_option_counts_even_if_it_is_the_default_that_openspiel_lists(name, options, moves):
    assert len(dealt(name, **options).turns[0].legal) == moves


@pytest.mark.parametrize(("piles", "moves"), [("9", 9), ("2;3", 5)])
def test_a_text_option_that_spells_a_number_reaches_expert(piles, moves):
    match = dealt("nim", move_ms=0, params=[{"simulations": 10}] * 2, pile_sizes=piles)
    assert len(match.turns[0].legal) == moves
    assert sorted(match.finish(openspiel_game("nim").bots["expert"]).scores) == [-1, 1]


@pytest.mark.parametrize(("name", "players"), [("dou_dizhu", 3), ("crazy_eights", 3)])
def test_without_an_information_state_a_seat_gets_each_observation_that_it_had(name, players):
    match, got = dealt(name, players), [[] for _ in range(players)]
    position = match.game.state.clone()
    while match.turns:
        for seat, turn in match.turns.items():
            got[seat] += [event.tell["text"] for event in turn.events if not event.action]
            got[seat].append(turn.state["text"])
            last = len(match.game.state.history())
        match.step({}, at_random)
    had = [[position.observation_string(seat)] for seat in range(players)]
    for action in match.game.state.history()[len(position.history()) : last]:
        position.apply_action(action)
        for seat in range(players):
            had[seat].append(position.observation_string(seat))
    assert got[position.current_player()] == had[position.current_player()]
    assert all(
        len(one) > 10 and one == all_[: len(one)] for one, all_ in zip(got, had, strict=True)
    )


@pytest.mark.slow
def test_the_manuals_series_prints_what_it_shows(tmp_path):
    Page("other-games.md", stop="## A game as a program").follow(tmp_path)
