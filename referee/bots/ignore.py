"""`.refereeignore`: patterns as in `.gitignore`, from someone who may be a stranger."""

import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from referee.errors import InputError
from referee.text import printable, read_text, shortened

IGNORE_FILE = ".refereeignore"
_MAX_CHARACTERS = 16_000
_MAX_CPU_SECONDS = 3  # many patterns against many long paths can take hours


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
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about "[["
            rules = pathspec.GitIgnoreSpec.from_lines(text.splitlines(), backend="re2")
    except (ValueError, re.error, re2.error) as error:
        why = printable(shortened(str(error)))
        raise InputError(
            f"{label}/{IGNORE_FILE}: a line is not a usable pattern ({why}). "
            "Write each as in .gitignore."
        ) from None
    spent = 0.0

    def is_ignored(name: str) -> bool | None:
        nonlocal spent
        began = time.thread_time()
        verdict = rules.check_file(printable(name)).include
        spent += time.thread_time() - began
        if spent > _MAX_CPU_SECONDS:
            raise InputError(
                f"{label}/{IGNORE_FILE}: its patterns take too long to match. Use fewer and "
                "simpler ones, and name a folder in place of the files in it."
            )
        return verdict

    return is_ignored
