"""Loading modules quickly, which is most of the work of a short command or of a bot's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """For imports. The garbage collector would add a tenth to them, and find nothing to free."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # these two count all as old, and take no time
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
