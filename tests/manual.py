"""Reading the manual's Markdown, and following it as a reader would.

A `console` block has commands after `$`, each with lines that it prints. An `sh` block has only
commands. Both are run. A `shell` block needs what a test lacks, such as root or another machine.
"""

import os
import re
import shlex
import subprocess
import sys
from unittest.mock import patch

from referee.cli import app
from tests.clients.toolchains import dead_proxy
from tests.support import PATIENT, ROOT, referee

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
STEP = re.compile(
    rf"(?:[Ss]ave\s+(?:this|it)\s+(?:as|over)\s+`(\S+)`:\n\n)?{FENCED.pattern}", FENCED.flags
)
BY_THE_MACHINE = r"[\d,.]+ [µm]s|(replay|paired with) \d+"  # times, and the order of storing
BY_CHANCE = (
    rf"{BY_THE_MACHINE}|[+-]?\d[\d,.–]*|\b[a-z]+-[a-z]+\b"  # also figures, and students' aliases
)


class Page:
    """A page, by its path from docs/. With `start` or `stop`, the part between those phrases."""

    def __init__(self, name, start="", stop=None):
        self.path = (ROOT / "docs" / name).resolve()
        text = self.path.read_text(encoding="utf-8")
        self.text = text[text.index(start) : text.index(stop) if stop else None]

    def blocks(self, language):
        return [code for marked, code in FENCED.findall(self.text) if marked == language]

    def block(self, phrase):
        """The first that has it."""
        return next(code for _, code in FENCED.findall(self.text) if phrase in code)

    def follow(self, folder, failing=None):
        """Save its files and run its commands, in order. Those with the phrase `failing` exit 1."""
        steps = [
            step for step in STEP.findall(self.text) if step[0] or step[1] in ("sh", "console")
        ]
        assert steps
        for name, _, code in steps:
            if name:
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(code, encoding="utf-8")
            else:
                run_as_shown(code, folder, failing)

    def links(self):
        """The path and the anchor of each link within the project; either may be empty."""
        return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", self.text))

    def anchors(self):
        headings = re.findall(r"^#+ (.*)", FENCED.sub("", self.text), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


COMMANDS = {words: app.load_command(words) for module in app.COMMANDS.values() for words in module}


def flags_of(command):
    return {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}


def examples(block):
    """Each command, with the output that is shown for it."""
    block = block.replace("\\\n", "")
    if block.startswith("$ "):
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    return [(line, "") for line in block.splitlines()]


def script(block):
    """Its commands alone."""
    return "".join(f"{command}\n" for command, _ in examples(block))


def not_printed(shown, printed, is_seeded):
    """The lines of `shown` that `printed` lacks. An ellipsis stands for any text."""

    def plain(text):
        text = re.sub(BY_THE_MACHINE if is_seeded else BY_CHANCE, "N", text)
        return [" ".join(line.split()) for line in text.splitlines()]

    patterns = [".*".join(map(re.escape, line.split("…"))) for line in plain(shown) if line]
    lines = plain(printed)
    return [one for one in patterns if not any(re.fullmatch(one, line) for line in lines)]


def run_as_shown(block, folder, failing=None):
    """Commands that start bots get long deadlines, and proxy variables that lead nowhere."""
    assert examples(block)
    for line, shown in examples(block):
        line, _, file = line.partition(" > ")
        program, *words = shlex.split(line, comments=True)
        if program == "python":
            subprocess.run([sys.executable, *words], cwd=folder, check=True)
            continue
        assert program == "referee"
        command = COMMANDS.get(words[0]) or COMMANDS[" ".join(words[:2])]
        patient = PATIENT if "--move-ms" in flags_of(command) else PATIENT[2:]
        plays = "--start-ms" in flags_of(command) and "--resume" not in words
        status = int(bool(failing and failing in line))
        with dead_proxy() as env, patch.dict(os.environ, env if plays else {}):
            done = referee(*words, *patient * plays, cwd=folder, status=status)
        printed = done.stdout + done.stderr
        assert not_printed(shown, printed, "--seed" in words) == [], printed
        if file:
            (folder / file).write_text(done.stdout, encoding="utf-8")
