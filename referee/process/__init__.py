"""Starting a stranger's program so that it can be confined, and always ended."""

from referee.process.sandbox import Sandbox, search_path
from referee.process.start import require_sandbox, spawn
from referee.process.supervised import Supervised
from referee.process.trust import Origin, check_confinement, is_confined, sandbox_advice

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
