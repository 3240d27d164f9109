"""Following the manual as a reader would."""

import re
import shlex
import subprocess
import sys

from tests.clients.toolchains import dead_proxy
from tests.support import ROOT, referee


class Page:
    def __init__(self, name):
        self.text = (ROOT / "docs" / name).read_text(encoding="utf-8")

    def blocks(self, language):
        return re.findall(rf"^```{language}\n(.*?)^```$", self.text, re.DOTALL | re.MULTILINE)


def run_as_shown(commands, folder):
    """Series get long deadlines, for a busy machine, and proxy variables that lead nowhere."""
    for program, *arguments in map(shlex.split, commands.splitlines()):
        if program == "python":
            subprocess.run([sys.executable, *arguments], cwd=folder, check=True)
        elif arguments[0] == "series":
            with dead_proxy() as env:
                referee(*arguments, "--move-ms=60000", "--start-ms=120000", cwd=folder, env=env)
        else:
            referee(*arguments, cwd=folder)
