"""The `match` command of an outside referee, with its placeholders filled in."""

import json
import re
from collections.abc import Mapping, Sequence

from referee.rules.options import OptionValue

_PLACEHOLDER = re.compile(r"\{bots(?::([^{}]*))?\}|\{(bot\d+|seed|log)\}|(?<!\$)\{([^{}]+)\}")


def fill_in(
    words: Sequence[str],
    bots: Sequence[str],
    seed: int,
    log: str,
    options: Mapping[str, OptionValue],
) -> list[str]:
    """`{bots}` is several words where it stands alone. Within a word, spaces join them."""
    values = {
        name: each if isinstance(each, str) else json.dumps(each) for name, each in options.items()
    }
    values |= {f"bot{seat}": bot for seat, bot in enumerate(bots, 1)}
    values |= {"seed": str(seed), "log": log}

    def expand(found: re.Match[str]) -> list[str]:
        flag, name = found[1], found[2] or found[3]
        if name:
            return [values.get(name, found[0])]
        if not flag:
            return list(bots)
        return [word for seat, bot in enumerate(bots, 1) for word in (f"{flag}{seat}", bot)]

    filled = []
    for word in words:
        if whole := _PLACEHOLDER.fullmatch(word):
            filled += expand(whole)
        else:
            filled.append(_PLACEHOLDER.sub(lambda found: " ".join(expand(found)), word))
    return filled
