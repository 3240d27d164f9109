"""`.refereeignore`: patterns as in `.gitignore`, from someone who may be a stranger."""

import re
from collections.abc import Callable
from pathlib import Path

from referee.errors import InputError
from referee.text import printable, read_text

IGNORE_FILE = ".refereeignore"
_MAX_CHARACTERS = 16_000


def ignore_rules(folder: Path, label: str) -> Callable[[str], bool | None]:
    """For a path in the folder: True if it is ignored, False if a `!` asks for it, else None."""
    if not (folder / IGNORE_FILE).is_file():
        return lambda _: None
    import pathspec
    import re2

    text = read_text(folder / IGNORE_FILE, limit_mib=1)
    if len(text) > _MAX_CHARACTERS:
        raise InputError(
            f"{label}/{IGNORE_FILE}: over the limit of {_MAX_CHARACTERS:,} characters."
        )
    try:
        # Python's own matcher backtracks: a pattern with a dozen stars would keep it for days.
        rules = pathspec.GitIgnoreSpec.from_lines(text.splitlines(), backend="re2")
    except (ValueError, re.error, re2.error) as error:
        raise InputError(
            f"{label}/{IGNORE_FILE}: a line is not a usable pattern ({printable(str(error))}). "
            "Write each as in .gitignore."
        ) from None
    return lambda name: rules.check_file(printable(name)).include
