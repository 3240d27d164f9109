import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from referee.games.registry import GAMES
from referee.games.tic.actions import View
from referee.games.tic.cards import DECK, Card
from referee.games.tic.drawing import HandsScene, draw_card
from referee.match.record import LogChunk
from referee.results.viewer.frames import play_back
from referee.results.viewer.terminal import TerminalPlayer
from tests.results.viewer.arranged import GOOD_REPLAYS, HOSTILE, with_hostile_text
from tests.support import REFEREE, REPLAYS, eventually


def player_of(replay, seat=None, logs=None):
    return TerminalPlayer(play_back(replay.read_text(), "", seat, logs))


def test_every_card_looks_different_without_colour():
    assert len({draw_card(card).plain for card in DECK}) == 125
    assert draw_card(Card(354)).plain == "3★O"


def test_a_view_shows_the_seats_own_cards_and_counts_the_others():
    view = View((Card(354), Card(111)), (Card(352),), (3, 2), frozen=(4, 0))
    scene = HandsScene(GAMES.conditions("times-a-ticking"), {1: view})
    lines = [" ".join(line.plain.split()) for line in scene.draw(["a", "b"], 80, 1)]
    assert lines[1] == "│3★C│"
    assert lines[3:] == ["0 a frozen 4 3 ▒▒▒", "▶1 b 2 1●V 3★O"]


@pytest.mark.parametrize("replay", GOOD_REPLAYS, ids=lambda path: path.stem)
def test_the_table_fits_a_standard_terminal_and_no_window_is_overrun(replay):
    player = player_of(replay)
    for key in ("home", "right", "page down", "end"):
        player.press(key)
        scene, shown = player.playback.frames[player.step].scene, player.screen(80, 24).plain
        assert all(draw_card(card).plain in shown for card in scene.zones())
        for width, height in ((80, 24), (30, 8), (1, 1)):
            lines = player.screen(width, height).plain.split("\n")
            assert len(lines) == height and max(map(len, lines)) <= width


def test_a_wrong_call_marks_each_nic():
    player = player_of(REPLAYS / "gridsy-solo-3.jsonl")
    player.press("end")
    player.press("left")
    assert player.screen(80, 24).plain.count("X") == 7


def test_play_stops_at_the_end_and_then_starts_over():
    player = player_of(REPLAYS / "gridsy-solo-3.jsonl")
    for key in ("left", " ", "+"):
        player.press(key)
    while player.playing:
        player.play_on()
    assert (player.step, player.speed) == (5, 2)
    player.press(" ")
    assert (player.step, player.playing) == (0, True)


def test_a_log_stays_text():
    player = player_of(REPLAYS / "gridsy-solo-3.jsonl", logs={0: [LogChunk(0, HOSTILE)]})
    shown = player.screen(200, 40).plain
    assert "\\x1b[2J" in shown and "[bold]" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("ending", "status"), [(b"q", 0), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_keys_drive_it_on_a_real_terminal_which_it_leaves_as_it_was(tmp_path, ending, status):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))
    before, seen = termios.tcgetattr(theirs), bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return text.encode() in seen

    command = [*REFEREE, "replay", with_hostile_text(tmp_path)]
    env = {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, cwd=tmp_path, env=env) as process:
        try:
            eventually(lambda: shows("step 0/12"))
            os.write(ours, b"\x1b[C\x1bOC")
            eventually(lambda: shows("step 2/12"))
            os.write(ours, b"++++ ")
            eventually(lambda: shows("step 12/12"))
            os.write(ours, ending) if ending == b"q" else process.send_signal(ending)
            eventually(lambda: shows("\x1b[?1049l"))
            assert process.wait(120) == status
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == before
    assert b"\x1b[2J" not in seen and b"\x1b]0;" not in seen
    os.close(ours)
    os.close(theirs)
