"""Public names that tell nothing of their bearers."""

import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from itertools import count, product

from referee.classroom.spelling import plain
from referee.store import Store, bots, roster, submissions
from referee.store.renaming import rename_bot

_ADJECTIVES = """agile airy arctic bold breezy bronze calm cheery clever cobalt cosmic crisp dapper
deft dusky eager fabled fleet frosty gentle gilded hardy hazy humble jaunty jolly keen lively lofty
lucid lunar mellow merry mighty nimble plucky polar proud quick quiet rapid rustic snowy solar spry
steady sunny tidy vivid witty zesty"""
_ANIMALS = """alpaca badger beaver bison camel caribou cheetah condor cougar coyote dingo dolphin
egret ferret gazelle gecko gibbon giraffe heron ibex iguana impala jackal jaguar koala lemur llama
lynx magpie marmot meerkat moose narwhal ocelot osprey otter panda pelican penguin puffin quokka
raccoon tapir toucan turtle walrus wombat yak zebra"""


def unused_aliases(store: Store, real_names: Iterable[str]) -> Iterator[str]:
    return new_aliases(
        {name.casefold() for name, _ in submissions.claimed_names(store)}, real_names
    )


def take_alias(store: Store, owner: str, unused: Iterator[str]) -> str:
    """Make all that an owner has sent one bot, and leave no match under a name of their own."""
    with store.transaction():
        if not (alias := roster.alias_of(store, owner)):
            roster.add_unclaimed(store, owner, alias := next(unused))
        sent = reversed(submissions.list_submissions(store, owner))
        names = dict.fromkeys(one.name for one in sent if one.name not in ("", alias))
        for name in sorted(names, key=lambda name: bots.is_retired(store, name)):
            # Two bots that have played, perhaps each other, cannot become one in hindsight.
            rename_bot(store, owner, name, next(unused) if bots.find_bot(store, alias) else alias)
        if names:
            submissions.move_to_name(store, owner, alias)
        return alias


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
