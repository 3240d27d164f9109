"""`BOT,c=1.4,depth=3`: a bot, and the parameters that make it an entrant of its own."""

import os
import re
from pathlib import Path

from referee.errors import InputError
from referee.text import shortened

_LONGEST_PATH = 4096
_KEY = r"[^\W\d][\w.-]*"
PARAMETER = re.compile(rf",\s*({_KEY})\s*=")


def split_params(reference: str, folder: Path = Path()) -> tuple[str, dict[str, str]]:
    """The bot and its parameters. A path that exists, from `folder`, is never cut."""
    cuts = [found.start() for found in PARAMETER.finditer(reference)]
    if not cuts:
        return reference, {}
    ends = (cut for cut in [len(reference), *cuts[::-1]] if cut <= _LONGEST_PATH)
    paths = (cut for cut in ends if os.path.lexists(folder / reference[:cut]))
    cut = next(paths, cuts[0])
    _, *pieces = PARAMETER.split(reference[cut:])
    params: dict[str, str] = {}
    shown = shortened(reference)
    for key, value in zip(pieces[::2], pieces[1::2], strict=True):
        if key in params:
            raise InputError(f"{shown}: the parameter {key!r} is given twice. Remove one.")
        if bare := re.search(rf",\s*({_KEY})\s*(,|$)", value):
            raise InputError(f"{shown}: {bare[1]!r} has no value. Write {bare[1]}=VALUE.")
        params[key] = value.strip().removesuffix(",")
    return reference[:cut], params
