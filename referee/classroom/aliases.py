"""Public names that tell nothing of their bearers."""

import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from itertools import count, product

from referee.classroom.spelling import plain

_ADJECTIVES = """agile airy arctic bold breezy bronze calm cheery clever cobalt cosmic crisp dapper
deft dusky eager fabled fleet frosty gentle gilded hardy hazy humble jaunty jolly keen lively lofty
lucid lunar mellow merry mighty nimble plucky polar proud quick quiet rapid rustic snowy solar spry
steady sunny tidy vivid witty zesty"""
_ANIMALS = """alpaca badger beaver bison camel caribou cheetah condor cougar coyote dingo dolphin
egret ferret gazelle gecko gibbon giraffe heron ibex iguana impala jackal jaguar koala lemur llama
lynx magpie marmot meerkat moose narwhal ocelot osprey otter panda pelican penguin puffin quokka
raccoon tapir toucan turtle walrus wombat yak zebra"""


def new_aliases(taken: Collection[str], real_names: Iterable[str]) -> Iterator[str]:
    """Endless, and in an order that nobody can work out. None holds a part of a real name."""
    words = {plain(word) for name in real_names for word in re.split(r"[\W_]+", name)}
    parts = [word for word in words if len(word) > 2]
    adjectives, animals = (
        [word for word in text.split() if not any(part in word for part in parts)] or ["bot"]
        for text in (_ADJECTIVES, _ANIMALS)
    )
    pairs = list(map("-".join, product(adjectives, animals)))
    for turn in count(1):
        secrets.SystemRandom().shuffle(pairs)
        names = (pair if turn == 1 else f"{pair}-{turn}" for pair in pairs)
        yield from (name for name in names if name not in taken)
