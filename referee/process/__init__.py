"""Starting a stranger's program so that it can be confined, and always ended."""

from referee.process.sandbox import Sandbox, search_path
from referee.process.start import require_sandbox, spawn
from referee.process.supervised import Supervised

__all__ = ["Sandbox", "Supervised", "require_sandbox", "search_path", "spawn"]
