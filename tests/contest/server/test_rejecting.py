"""What a rejection tells its owner, and what it leaves in place."""

from referee.bots.snapshot import has_archive, take_snapshot
from referee.contest.admission import discard_if_unwanted
from referee.contest.checks import check_submission
from referee.files import cache_folder
from referee.results.store import Store, submissions
from referee.results.store.games import add_game
from referee.tournament.read_config import read_config
from tests.bots.making import folder_of
from tests.bots.process.running import working_sandbox


def test_a_game_that_is_sent_as_a_bot_stays_stored(tmp_path):
    files = {"game.toml": 'name = "both"\nrun = "true"\nseats = 2', "bot.toml": 'run = "true"'}
    folder = folder_of(tmp_path / "both", files)
    with Store(tmp_path / "referee.db", create=True) as store:
        game = add_game(store, read_config(None, {"game": str(folder)}, store.path).setting.rules)
        digest = take_snapshot(folder).digest
        assert digest == game.archive

        submissions.reject(store, submissions.add_submission(store, "al", "al", digest, 1), "no")
        discard_if_unwanted(store, digest)

        assert store.value("SELECT count(*) FROM snapshots") == 1 and has_archive(digest)


def test_a_traceback_names_the_bots_files_and_not_the_servers_folders(tmp_path):
    working_sandbox()
    files = {"bot.py": "import lib.plan", "lib/plan.py": "raise ValueError('no plan')"}
    digest = take_snapshot(folder_of(tmp_path / "bot", files)).digest
    config = read_config(None, {"sandbox": True, "start_ms": 60_000}, db := tmp_path / "referee.db")
    told = []

    found = check_submission(
        "bot", digest, [config.setting], config.launch_options(db), told.append
    )

    for text in (found.reason, told[-1]):
        assert 'File "lib/plan.py", line 1' in text and str(cache_folder()) not in text
