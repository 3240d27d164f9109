"""Starting a stranger's program so that it can be confined, and always ended."""

from referee.bots.process.sandbox import Sandbox, search_path
from referee.bots.process.start import (
    Origin,
    check_confinement,
    is_confined,
    require_sandbox,
    sandbox_advice,
    spawn,
)
from referee.bots.process.supervised import Supervised

__all__ = [
    "Origin",
    "Sandbox",
    "Supervised",
    "check_confinement",
    "is_confined",
    "require_sandbox",
    "sandbox_advice",
    "search_path",
    "spawn",
]
