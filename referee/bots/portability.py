"""What lets a bot from Windows or macOS run here. It changes the copy, never the snapshot."""

import codecs
import contextlib
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from referee.bots.archive import name_of_file, system_spelling
from referee.bots.manifest import Manifest
from referee.text import MIB

_SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}
# Between double quotes TOML has read the `\b` of `src\bot.py` as a control character.
_AS_PATH = str.maketrans({"\\": "/", "\b": "/b", "\t": "/t", "\n": "/n", "\f": "/f", "\r": "/r"})


def adapt_files(folder: Path, manifest: Manifest) -> None:
    """Of a bot just unpacked, which therefore holds no links."""
    scripts = {
        folder / word
        for command in (manifest.run, manifest.build)
        if command and Path(command[0]).name in _SHELLS
        for word in local_words(command[1:], folder)
    }
    for path in list(folder.rglob("*")):
        if path.is_file():
            _mend_script(path, is_for_shell=path in scripts or path.suffix in (".sh", ".bash"))
        _add_composed_name(path)


def local_words(words: Sequence[str], folder: Path) -> list[str]:
    """A command as this system takes it, with slashes in the paths of the bot's own files."""

    def local(word: str) -> str:
        path = word.translate(_AS_PATH)
        is_own = path != word and path[0] != "/" and os.path.lexists(folder / path)
        return path if is_own else word

    return [local(system_spelling(word)) for word in words]


def _mend_script(path: Path, is_for_shell: bool) -> None:
    """A shell takes the CR of a CRLF for part of a word, and a byte-order mark hides the #!."""
    with path.open("rb") as file:
        start = file.read(5)
        if not (is_for_shell or start.removeprefix(codecs.BOM_UTF8).startswith(b"#!")):
            return
        saved = start + file.read(MIB)
    if len(saved) > MIB or b"\0" in saved:  # it carries data, which must stay as it is
        return
    script = saved.removeprefix(codecs.BOM_UTF8)
    if script.partition(b"\n")[0].endswith(b"\r"):
        script = script.replace(b"\r\n", b"\n")
    if script != saved:
        path.write_bytes(script)


def _add_composed_name(path: Path) -> None:
    """macOS stores "é" as two characters, and opens the file by either spelling."""
    name = name_of_file(path)
    if (composed := unicodedata.normalize("NFC", name)) != name:
        with contextlib.suppress(OSError):  # it is there already
            (path.parent / system_spelling(composed)).symlink_to(path.name)
