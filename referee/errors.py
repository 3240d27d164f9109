"""The failures that reach a user as a message, never as a traceback."""

from collections.abc import Iterable


class RefereeError(Exception):
    """A command could not do its job. The message says what happened and what to do."""

    exit_code = 1


class InputError(RefereeError):
    """What the user gave us is wrong, and nothing has been changed."""

    exit_code = 2


class MachineError(RefereeError):
    """The referee or its machine failed (disk full, a dead worker). Never a bot's loss."""


def not_utf8(error: UnicodeEncodeError) -> InputError:
    """For an argument's stray bytes, which fail on their way to be stored."""
    text = error.object[max(0, error.start - 40) : error.end + 40]
    return InputError(f"{text!r} is not UTF-8. Retype it, or rename what it names.")


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to follow "unknown WORD.": the nearest known name, or else all of them."""
    import difflib

    names = list(known)
    by_lower_case = {name.lower(): name for name in names}
    if close := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else ''}."


def how_to_install(extra: str) -> str:
    return f'In a clone of referee, run: pip install ".[{extra}]"'


def require_extra(extra: str, module: str, what: str, otherwise: str = "") -> None:
    """`what` needs `module`, which `extra` brings. `otherwise` says how to do without it."""
    from importlib.util import find_spec  # not above, since every Python bot loads this module

    if not find_spec(module):
        advice = f"{how_to_install(extra)}  {otherwise}".rstrip()
        raise InputError(f"{what} needs a library that is not installed. {advice}")
