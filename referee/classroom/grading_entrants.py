"""A grading's entrants. Each run adds those that are new, and none is ever taken out."""

from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

from referee.errors import InputError
from referee.store import Store, bots, tournaments
from referee.store.tournaments import Tournament


class Baseline(NamedTuple):
    label: str
    copies: tuple[int, ...]  # an entrant for each seat that it fills


def too_late(grading: str, versions: Sequence[str]) -> InputError:
    return InputError(
        f"{grading!r} has been released, so its deals are known and it takes no more bots, such as "
        f"{versions[0]}. Grade everyone afresh under another --name, or print its marks with "
        "--resume."
    )


class GradingEntrants:
    """Use it in a transaction, and store `copies` as the grading's key `baselines`."""

    def __init__(self, store: Store, grading: Tournament) -> None:
        self._store, self._grading = store, grading
        self.copies: dict[str, list[int]] = dict(grading.config.get("baselines", {}))  # by player
        stored = tournaments.list_entrants(store, grading)
        baselines = set(chain(*self.copies.values()))
        self._graded = {one.player_id: one.number for one in stored if one.number not in baselines}
        self._labels = {one.label: one.number for one in stored}

    def graded_versions(self) -> list[bots.StoredBot]:
        """In the order in which they were entered."""
        sql = "SELECT bot_id FROM players WHERE id = ?"
        return [bots.bot_by_id(self._store, self._store.value(sql, id_)) for id_ in self._graded]

    def graded(self, bot: bots.StoredBot) -> int:
        player = bots.player_id(self._store, bot, {})
        if player not in self._graded:
            self._graded[player] = self._enter(bot, {})
        return self._graded[player]

    def baseline(self, bot: bots.StoredBot, params: dict[str, str]) -> tuple[int, ...]:
        player = str(bots.player_id(self._store, bot, params))
        if player not in self.copies:
            seats = max(1, self._grading.setting.players - 1)
            self.copies[player] = [self._enter(bot, params) for _ in range(seats)]
        return tuple(self.copies[player])

    def _enter(self, bot: bots.StoredBot, params: dict[str, str]) -> int:
        exact = bots.with_params(f"{bot.name}@{bot.version}", params)
        if self._grading.released_at:
            raise too_late(self._grading.name, [exact])
        labels = chain(
            [bots.with_params(bot.name, params), exact], (f"{exact}#{n}" for n in count(2))
        )
        label = next(label for label in labels if label not in self._labels)
        number = self._labels[label] = len(self._labels)
        player = bots.player_id(self._store, bot, params)
        tournaments.add_entrant(
            self._store, self._grading, number, label, player, entry_order=number
        )
        return number
