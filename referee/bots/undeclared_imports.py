"""Notes in a bot's log each package that it imports only because the referee happens to have it.

The kit shares a folder with the referee's other packages, so a bot can see them all. This module is
copied into each Python environment and runs in the bot's process, so it imports next to nothing.
"""

import os
import sys

NOTE = "referee: not in requirements.txt: "


class UndeclaredImports:
    """An import hook that finds nothing itself."""

    def __init__(self, referees_folders: list[str], provided: list[str]) -> None:
        self._referees_folders = referees_folders
        self._passed = {*provided, *sys.stdlib_module_names}
        self._bot_folder = os.getcwd() + os.sep  # noqa: PTH109

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if path is not None or name in self._passed or not self._is_bot_importing():
            return
        from importlib.machinery import PathFinder

        self._passed.add(name)
        own = [folder for folder in sys.path if folder not in self._referees_folders]
        if PathFinder.find_spec(name) and not PathFinder.find_spec(name, own):
            print(NOTE + name, file=sys.stderr, flush=True)

    def _is_bot_importing(self) -> bool:
        """And not a package, which may try for others that it can do without."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in _IMPORT_SYSTEM:
            frame = frame.f_back
        return frame.f_code.co_filename.startswith(self._bot_folder)


_IMPORT_SYSTEM = ("importlib", "importlib._bootstrap", "_frozen_importlib")
