"""What `report`, `export` and `replay --html` hold back, and that they agree."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.cli.bots import write_bot, write_field
from tests.results.viewer.in_page import unpacked
from tests.support import PATIENT, referee, referee_json

QUICK = ["--jobs=1", "--clock=lockstep", *PATIENT]
SOLO = ["--game=gridsy", "--option=size=3", "--players=1", "--deals=3", *QUICK]


def change(folder, script):
    with closing(sqlite3.connect(folder / "referee.db")) as database:
        database.executescript(f"PRAGMA foreign_keys = ON; {script}")


def published(folder, name, *flags):
    """The ids of the matches that each way of publishing gives out."""
    out = folder / "-".join(["out", name, *flags])
    chosen = ("--tournament", name, *flags)
    referee("report", out / "site", *chosen, cwd=folder)
    referee("export", out / "files", *chosen, cwd=folder)
    turns = referee("export", "--turns", *chosen, cwd=folder).stdout.splitlines()
    ids = {int(path.stem) for path in out.glob("site/replays/*")}
    assert {int(path.stem) for path in out.glob("files/*")} == ids
    assert {json.loads(line)["match"] for line in turns} == ids
    return ids


def decks(folder, name):
    referee("export", out := folder / f"all-{name}", "--tournament", name, "--secrets", cwd=folder)
    headers = (json.loads(path.read_text().partition("\n")[0])["header"] for path in out.iterdir())
    return {tuple(header["deck"]) for header in headers}


def test_a_deal_that_a_bot_has_still_to_play_is_published_in_no_way(tmp_path):
    for name in ("first", "solo"):
        words = ("--bot=greedy", "--bot=greedy", f"--name={name}", "--seed=1", *SOLO)
        referee("tournament", *words, cwd=tmp_path)
    change(
        tmp_path,
        """UPDATE tournaments SET finished_at = NULL WHERE name = 'solo';
        DELETE FROM matches WHERE tournament_id = 2 AND series = 2 AND number > 1""",
    )
    left = referee_json("matches", "--tournament=solo", cwd=tmp_path)
    closed = {match["id"] for match in left if match["number"] == 1}
    open_deal = next(match["id"] for match in left if match["id"] not in closed)

    assert (len(left), len(closed), published(tmp_path, "solo")) == (4, 2, closed)
    assert published(tmp_path, "first") == set()  # its seed gives the same deals
    assert len(published(tmp_path, "solo", "--secrets")) == 4
    page = ("replay", open_deal, "--html=page.html")
    assert "may be played again" in referee(*page, cwd=tmp_path, status=2).stderr
    referee(*page, "--secrets", cwd=tmp_path)


def test_logs_and_the_rest_of_a_fault_leave_only_when_asked_for(tmp_path):
    write_bot(tmp_path, "talker", then="print('mut' + 'tered', file=sys.stderr); sys.exit(3)")
    referee("series", "talker", "random", "--game=tic-a-long", "--best-of=1", *QUICK, cwd=tmp_path)
    referee("export", "whole", "--logs", cwd=tmp_path)
    for flags in ([], ["--logs"]):
        out = tmp_path / f"out{len(flags)}"
        referee("export", out, *flags, cwd=tmp_path)
        referee("replay", 1, "--html", out / "stored.html", *flags, cwd=tmp_path)
        referee("replay", "whole/1.jsonl", "--html", out / "file.html", *flags, cwd=tmp_path)
        texts = [unpacked(one.read_text()) for one in out.iterdir()]
        assert all("exit status 3" in text for text in texts)
        assert ["muttered" in text for text in texts] == [bool(flags)] * 3
    referee("replay", "out0/1.jsonl", "--verify", cwd=tmp_path)


def test_the_published_seed_says_nothing_of_a_late_entrants_deals(tmp_path):
    field = [*write_field(tmp_path, "ab"), "--game=tic-a-long", "--deals=2", *QUICK]
    write_bot(tmp_path, "late", choice="-1")
    seed = referee_json("tournament", *field, "--name=final", cwd=tmp_path)["seed"]
    rehearsal = ("--bot=./a", "--bot=./b", "--name=guess", f"--seed={seed}")
    referee("tournament", *field, *rehearsal, cwd=tmp_path)

    referee("tournament", "--resume=final", "--add=./late", cwd=tmp_path)

    guessed, final = decks(tmp_path, "guess"), decks(tmp_path, "final")
    assert (len(final), len(final & guessed)) == (6, 2)  # those of the series before it came


@pytest.mark.parametrize(("bot", "status"), [("./late", 2), ("random", 0)])
def test_solo_play_takes_no_late_bot_that_could_know_its_deals(tmp_path, bot, status):
    write_bot(tmp_path, "late")
    referee("tournament", "--bot=greedy", "--name=solo", *SOLO, cwd=tmp_path)
    said = referee("tournament", "--resume=solo", "--add", bot, cwd=tmp_path, status=status).stderr
    assert ("may have been published" in said) == bool(status)
