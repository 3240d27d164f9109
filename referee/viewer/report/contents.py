"""Which pages a tournament has, and what each is given."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec

from referee.store import Store
from referee.store.standings import Standing
from referee.viewer.frames import Playback, play_back_for_all
from referee.viewer.html import BackLink, player_page
from referee.viewer.pages import design_digest, render
from referee.viewer.report import history, rounds
from referee.viewer.report.account import THINK_BANDS_US, Account
from referee.viewer.report.folder import Page
from referee.viewer.report.rerun import rerun
from referee.viewer.source import stored

_INDEX_STANDINGS = 50
_SERIES_A_PAGE = 120


def slug(number: int, name: str) -> str:
    """A file's name that is safe on any system. The number keeps it apart from others."""
    return "-".join([str(number), *re.findall("[a-z0-9]+", name.lower()[:40])])


def overview_page(accounts: Sequence[Account], places: Sequence[str]) -> Page:
    newest_first = list(zip(accounts, places, strict=True))[::-1]
    return Page("index.html", partial(render, "overview.html", tournaments=newest_first))


def tournament_pages(store: Store, account: Account, place: str) -> Iterator[Page]:
    """Those that are linked to come first, and the index last. `place` is their folder."""
    for match in sorted(account.replays):
        yield Page(
            f"{place}replays/{match}.html",
            partial(_replay_page, store, account, match),
            partial(_replay_inputs, store, account, match),
        )
    links = _Links(account)

    def page(path: str, template: str, **values: Any) -> Page:
        values |= {"account": account, "links": links, "nested": bool(place)}
        return Page(place + path, partial(render, template, top="../" * path.count("/"), **values))

    pages = range(0, len(account.series), _SERIES_A_PAGE)
    for number, first in enumerate(pages, 1):
        shown = account.series[first : first + _SERIES_A_PAGE]
        yield page(
            f"series/{number}.html", "series.html", shown=shown, page=number, pages=len(pages)
        )
    for row in account.standing_of.values():
        yield page(links.bots[row.entrant], "bot.html", bot=row, **_bot_values(account, row))
    if len(account.standings) > _INDEX_STANDINGS:
        yield page("standings.html", "standings.html", scale=history.bar_scale(account.standings))
    yield page("index.html", "tournament.html", **_index_values(account))


class _Links:
    """Addresses, from the tournament's own folder."""

    def __init__(self, account: Account) -> None:
        self.bots = {n: f"bots/{slug(n, row.bot)}.html" for n, row in account.standing_of.items()}
        self._series_of = account.series_of
        self._pages = {s.stored.number: at // _SERIES_A_PAGE for at, s in enumerate(account.series)}

    def series(self, number: int) -> str:
        return f"series/{self._pages[number] + 1}.html#series-{number}"

    def meeting(self, entrant: int, opponent: int) -> str:
        """Of the first series between two who have met."""
        met = (s.stored for s in self._series_of[entrant] if opponent in s.stored.entrants)
        return self.series(next(met).number)


def _index_values(account: Account) -> dict[str, Any]:
    tournament, leaders = account.tournament, account.standings[:_INDEX_STANDINGS]
    drawn = account.series if account.has_rounds else []
    return {
        "leaders": leaders,
        "scale": history.bar_scale(leaders),
        "chart": history.chart(account.history, leaders[:8]),
        "bracket": rounds.bracket(drawn) if tournament.format == "knockout" else [],
        "swiss": rounds.swiss_rounds(drawn, account.ranks) if tournament.format == "swiss" else [],
        "rerun": rerun(tournament, with_seed=account.disclosure.seed),
    }


def _bot_values(account: Account, row: Standing) -> dict[str, Any]:
    met = account.by_opponent.get(row.entrant, {})
    return {
        "chart": history.chart(account.history, [row]),
        "opponents": [bot for bot in account.standing_of if bot in met],
        "bands": THINK_BANDS_US,
    }


def _replay_inputs(store: Store, account: Account, match: int) -> str:
    logs = account.disclosure.logs
    source = stored(store, match, with_logs=logs)
    printed = msgspec.json.encode(source.logs)
    return repr((design_digest(), account.tournament.name, logs, source.text, printed))


def _replay_page(store: Store, account: Account, match: int) -> str:
    source = stored(store, match, with_logs=account.disclosure.logs)
    playbacks = play_back_for_all(source.text, source.name, source.logs)
    for playback in playbacks:
        _edit_faults(playback, account, match)
    return player_page(playbacks, source.name, BackLink(account.tournament.name, "../index.html"))


def _edit_faults(playback: Playback, account: Account, match: int) -> None:
    for frame in playback.frames:
        if frame.move and (fault := frame.move.fault):
            detail = account.fault_detail(match, fault.detail)
            edited = msgspec.structs.replace(fault, detail=detail)
            frame.move = msgspec.structs.replace(frame.move, fault=edited)
