"""The libraries that only some users need, and so must ask for."""

import importlib.util

from referee.errors import InputError


def how_to_install(extra: str) -> str:
    return f'In a clone of referee, run: pip install ".[{extra}]"'


def require_extra(extra: str, module: str, what: str, otherwise: str = "") -> None:
    """`what` needs `module`, which `extra` brings. `otherwise` says how to do without it."""
    if not importlib.util.find_spec(module):
        advice = f"{how_to_install(extra)}  {otherwise}".rstrip()
        raise InputError(f"{what} needs a library that is not installed. {advice}")
