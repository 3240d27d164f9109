"""Loading code: modules, which are most of the work of a bot's start, and pickles."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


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


def unpickle(script: str, python: str, *packages: str) -> Any:
    """What lies beside the script of a pickled bot or game. Stored ones call it by this name.

    `packages` are further folders of installed packages.
    """
    import pickle
    from pathlib import Path

    if python != "{}.{}".format(*sys.version_info):  # whose bytecode could crash this one
        sys.exit(f"It was pickled under Python {python}. Use that Python, or enter it again.")
    sys.path += packages
    return pickle.loads(Path(script).with_suffix(".pickle").read_bytes())
