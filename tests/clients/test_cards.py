"""Each kit's card helpers, built alone with no download, against the referee's own cards."""

import random
import shutil
import subprocess

import pytest

from referee.games.tic.cards import DECK, Card
from tests.clients.toolchains import PROBES, require_kit, words
from tests.support import ROOT

# The kit's file and its folder, the probe and its name, and the commands that build and run it.
BUILDS = {
    "javascript": ("kit/cards.js", ".", "cards.mjs", "probe.mjs", ["node probe.mjs"]),
    "go": ("kit/cards.go", "kit", "cards.go", "probe.go", ["go mod init bot", "go run probe.go"]),
    "java": (
        "kit/src/main/java/referee/kit/Cards.java",
        ".",
        "cards.java",
        "Probe.java",
        ["javac -d . Cards.java Probe.java", "java -cp . Probe"],
    ),
    "rust": (
        "kit/src/cards.rs",
        ".",
        "cards.rs",
        "probe.rs",
        ["rustc --edition 2021 probe.rs", "./probe"],
    ),
    "cpp": (
        "kit/cards.hpp",
        ".",
        "cards.cpp",
        "probe.cpp",
        ["c++ -std=c++17 probe.cpp", "./a.out"],
    ),
}


def run_probe(language, folder, cards):
    helpers, place, probe, name, commands = BUILDS[language]
    (folder / place).mkdir(exist_ok=True)
    shutil.copy(ROOT / "clients" / language / helpers, folder / place)
    shutil.copy(PROBES / probe, folder / name)
    (folder / "package.json").write_text('{"type": "module"}')
    *build, run = [command.split() for command in commands]
    for command in build:
        subprocess.run(command, cwd=folder, check=True)
    output = subprocess.check_output(
        [*run, *(str(int(card)) for card in cards)], cwd=folder, text=True
    )
    return [words(line) for line in output.splitlines()]


def facts(card, others):
    numbers = [trait in card.traits for trait in ("3", "star", "red")]
    for other in others:
        numbers += [
            card.shared(other),
            card.is_tic(other),
            card.is_single(other),
            card.is_nic(other),
        ]
    return [str(card), *card.traits, *(str(int(number)) for number in numbers)]


@pytest.mark.slow
@pytest.mark.parametrize("language", BUILDS)
def test_card_helpers_agree_with_the_rules(language, tmp_path):
    require_kit(language)
    cards = random.Random(1).sample(DECK, len(DECK))

    *lines, found, from_too_few = run_probe(language, tmp_path, cards)

    assert lines == [facts(card, cards) for card in cards]
    grid = [Card(word) for word in found[1:]]
    assert len(grid) == len(set(grid) & set(DECK)) == 16
    assert not any(grid[cell].is_nic(grid[cell - 1]) for cell in range(16) if cell % 4)
    assert not any(grid[cell].is_nic(grid[cell - 4]) for cell in range(4, 16))
    assert from_too_few == ["grid"]
