"""Reading the manual's Markdown, and following it as a reader would."""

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


class Page:
    """A page, by its path from docs/."""

    def __init__(self, name):
        self.path = (ROOT / "docs" / name).resolve()
        self.text = self.path.read_text(encoding="utf-8")

    def blocks(self, language):
        return [code for marked, code in FENCED.findall(self.text) if marked == language]

    def script(self):
        """All its shell examples, in order."""
        return "".join(self.blocks("sh"))

    def links(self):
        """The path and the anchor of each link within the project; either may be empty."""
        return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", self.text))

    def anchors(self):
        headings = re.findall(r"^#+ (.*)", FENCED.sub("", self.text), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


COMMANDS = {words: app.load_command(words) for module in app.COMMANDS.values() for words in module}


def flags_of(command):
    return {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}


def run_as_shown(script, folder):
    """Commands that start bots get long deadlines, and proxy variables that lead nowhere."""
    lines = [shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines()]
    assert any(lines)
    for program, *words in filter(None, lines):
        if program == "python":
            subprocess.run([sys.executable, *words], cwd=folder, check=True)
            continue
        assert program == "referee"
        command = COMMANDS.get(words[0]) or COMMANDS[" ".join(words[:2])]
        plays = "--start-ms" in flags_of(command) and "--resume" not in words
        with dead_proxy() as env, patch.dict(os.environ, env if plays else {}):
            referee(*words, *PATIENT * plays, cwd=folder)
