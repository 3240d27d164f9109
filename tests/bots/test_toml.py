import pytest

from referee.bots.archive import Member
from referee.bots.game_files import snapshot_game
from referee.bots.snapshot import cache_archive, manifest_of, take_snapshot
from referee.errors import InputError
from referee.toml import parse_toml


@pytest.mark.parametrize(
    "line",
    [
        "a." * 3_000 + "a = 1",
        "b = " + "[" * 3_000,
        "b = " + "{a = " * 1_000,
        "b = 0x" + "f" * 5_000,
        "b = " + "1" * 5_000,
    ],
    ids=lambda line: line[:12],
)
def test_a_value_that_python_cannot_print_is_refused(line):
    with pytest.raises(InputError, match=r"^mine: a value is nested too deeply, or a number"):
        parse_toml(line, "mine")


def test_a_windows_path_in_double_quotes_is_named_as_the_cause():
    with pytest.raises(InputError, match=r"line 1.*a path with backslashes in single quotes"):
        parse_toml(r'run = "C:\Users\me\bot.exe"', "mine")


def test_the_key_that_is_set_twice_is_named():
    with pytest.raises(InputError, match="'run' is set twice"):
        parse_toml("Name = 1\nRun = 1\nrun = 1", "mine")


@pytest.mark.parametrize(
    ("file", "kib", "snapshot"), [("bot.toml", 8, take_snapshot), ("game.toml", 16, snapshot_game)]
)
def test_a_strangers_file_is_refused_unread_if_it_is_large(tmp_path, file, kib, snapshot):
    (tmp_path / file).write_text("#" * (kib * 1024 + 1))
    with pytest.raises(InputError, match=f"{file}: larger than the limit of {kib} KiB"):
        snapshot(tmp_path)


def test_a_stored_manifest_opens_whatever_its_size_quotes_and_comments():
    text = "run = \u201c./bot\u201d\n" + "# Мой первый бот, который играет в карты\n" * 1000
    stored = cache_archive([Member.holding("bot.toml", text.encode("cp1251"))], "stored")
    assert manifest_of(stored).run == ("./bot",)
