"""The SQLite database: `Store` is a connection, and each module queries one topic."""

from referee.results.store.database import Store

__all__ = ["Store"]
