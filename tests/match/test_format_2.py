import json

import pytest

from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match import replay_file, table
from referee.match.actions import Move
from referee.match.engine import PythonEngine
from referee.match.replay_file import BadReplay, write_replay
from referee.match.tick_update import TickUpdate
from referee.match.verify import Replay, read_header, verify
from tests.manual import Page
from tests.match.open_games import Auction, Nim, Words, first_move, open_match, play_out
from tests.match.playing import new_match


def replay_of(match, answer=first_move):
    play_out(match, answer)
    return write_replay(match.record()).decode()


def edited(text, number, **changes):
    lines = [json.loads(line) for line in text.splitlines()]
    next(iter(lines[number - 1].values())).update(changes)
    return "\n".join(map(json.dumps, lines))


NIM = replay_of(open_match(Nim, options={"stones": 3}))


def test_a_replay_can_be_watched_without_the_games_code():
    replay = Replay(replay_of(open_match(Auction)), "", GAMES)
    pictures = [replay.table.position.picture for _ in replay.play()]
    assert replay.header.setting.rules == Auction.declaration()
    assert all(picture.startswith("The lot is worth") for picture in pictures)


def test_a_file_never_chooses_the_rules_that_check_it():
    with pytest.raises(InputError, match="needs the rules of nim"):
        verify(NIM, "nim.jsonl", GAMES)
    with pytest.raises(InputError, match="a match of nim, not of words"):
        verify(NIM, "nim.jsonl", GAMES, PythonEngine(Words))


def test_a_forged_declaration_does_not_turn_the_result_round():
    declared = json.loads(NIM.splitlines()[0])["header"]["declaration"]
    forged = edited(edited(NIM, 1, declaration={**declared, "lower_wins": True}), 9, ranks=[2, 1])
    with pytest.raises(BadReplay, match="line 9: the ranks should be"):
        verify(forged, "", GAMES, PythonEngine(Nim))


@pytest.mark.parametrize(
    ("number", "changes", "line", "says"),
    [
        (1, {"options": {"stones": 4}}, 2, "turns should be"),
        (1, {"game_seed": "x"}, 1, "game_seed"),
        (3, {"action": {"move": "4"}}, 3, "may not"),
        (3, {"action": {"move": "2"}}, 4, "turns should be"),
        (3, {"outcome": "too_slow"}, 3, "the outcome"),
        (3, {"seat": 1}, 3, "no turn to answer"),
        (3, {"think_us": 1_000_001}, 3, "past the deadline"),
        (4, {"picture": "<svg/>"}, 4, "picture should be"),
        (4, {"scores": [1]}, 4, "the position is wrong"),
        (9, {"scores": [2, 0]}, 9, "the scores should be"),
    ],
)
def test_a_changed_replay_is_refused_at_its_first_bad_line(number, changes, line, says):
    with pytest.raises(BadReplay, match=says) as caught:
        verify(edited(NIM, number, **changes), "", GAMES, PythonEngine(Nim))
    assert caught.value.line == line


@pytest.mark.parametrize("index", range(9))
@pytest.mark.parametrize("copies", [0, 2])
def test_a_line_too_few_or_too_many_is_refused_with_or_without_the_rules(index, copies):
    lines = NIM.splitlines()
    lines[index : index + 1] = [lines[index]] * copies
    for rules in (None, PythonEngine(Nim)):
        with pytest.raises(BadReplay):
            list(Replay("\n".join(lines), "", GAMES, rules).play())


def test_a_free_move_that_the_game_refuses_is_refused_at_its_step():
    text = edited(replay_of(open_match(Words)), 3, action={"move": "NO"})
    with pytest.raises(BadReplay, match="line 3: the game refuses the move: a word has"):
        verify(text, "", GAMES, PythonEngine(Words))


def test_a_replay_whose_whole_numbers_a_data_tool_made_real_verifies():
    lines = [json.dumps(json.loads(line, parse_int=float)) for line in NIM.splitlines()]
    assert verify("\n".join(lines), "", GAMES, PythonEngine(Nim)).result.ranks == (1, 2)


@pytest.mark.parametrize("module", [table, replay_file])
def test_a_replay_past_the_limit_keeps_the_moves_alone(module, monkeypatch):
    monkeypatch.setattr(module, "REPLAY_LIMIT", 1500)
    text = replay_of(open_match(Auction))
    assert read_header(text, "", GAMES).moves_only
    record = verify(text, "", GAMES, PythonEngine(Auction))
    assert len(record.steps) == 8
    assert not any(isinstance(entry, TickUpdate) for entry in record.entries)
    with pytest.raises(InputError, match="keeps only the moves"):
        Replay(text, "", GAMES)


def test_a_tic_game_is_in_format_2_only_with_a_bank_which_its_think_times_must_fit():
    def answer(seat, turn):
        return turn.legal[0], 30_000 if turn.id == 1 else 10_000

    assert '"format":1' in replay_of(new_match("go-ticking"))
    text = replay_of(new_match("go-ticking", move_ms=10, bank_ms=20), answer)
    assert '"format":2' in text
    assert verify(text, "", GAMES).header.setting.bank_ms == 20
    with pytest.raises(BadReplay, match=r"line 2: .* past the deadline"):
        verify(edited(text, 1, bank_ms=19), "", GAMES)


def test_a_moves_text_cannot_break_a_line():
    said = "a\u2028\r\n\x85b"

    class Anything(Words):
        def apply(self, seat, move):
            self.said[seat].append(move)

    text = replay_of(open_match(Anything), lambda *_: (Move(said), 0))
    assert verify(text, "", GAMES, PythonEngine(Anything)).steps[0].action == Move(said)


def test_the_manuals_example_verifies():
    example = Page("reference.md").block('{"header"')
    assert verify(example, "", GAMES, PythonEngine(Nim)).result.ranks == (1, 2)
