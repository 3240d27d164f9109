"""Which pages a tournament has, and what each is given."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import msgspec

from referee.match.verify import read_header
from referee.store import Store
from referee.store.standings import Standing
from referee.store.tournaments import TUNE
from referee.viewer.frames import play_back_for_all
from referee.viewer.html import BackLink, player_page
from referee.viewer.pages import design_digest, render
from referee.viewer.report import history, rounds
from referee.viewer.report.account import THINK_BANDS_US, Account, ReportedSeries
from referee.viewer.report.folder import Page
from referee.viewer.report.rerun import rerun
from referee.viewer.report.tuning import parameter_charts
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
        scale = history.bar_scale(account.bars, account.standings)
        yield page("standings.html", "standings.html", scale=scale)
    if account.tournament.format == TUNE:
        charts = parameter_charts(store, account.tournament)
        yield page("index.html", "tuning.html", charts=charts, **_index_values(account))
    else:
        yield page("index.html", "tournament.html", **_index_values(account))


class _Links:
    """Addresses, from the tournament's own folder."""

    def __init__(self, account: Account) -> None:
        self.bots = {n: f"bots/{slug(n, row.bot)}.html" for n, row in account.standing_of.items()}
        self._meetings = cache(lambda entrant: _meetings(account.series_of[entrant]))
        self._pages = {s.stored.number: at // _SERIES_A_PAGE for at, s in enumerate(account.series)}

    def series(self, number: int) -> str:
        return f"series/{self._pages[number] + 1}.html#series-{number}"

    def meeting(self, entrant: int, opponent: int) -> str:
        """Of the series between two who have met; or if there are several, of the list of them."""
        only, *others = self._meetings(entrant)[opponent]
        return f"{self.bots[entrant]}#against-{opponent}" if others else self.series(only)


def _meetings(series: Sequence[ReportedSeries]) -> dict[int, list[int]]:
    """By entrant, the numbers of those of these series in which it has played."""
    numbers = defaultdict(list)
    for one in series:
        for entrant in one.stored.entrants if one.played else ():
            numbers[entrant].append(one.stored.number)
    return numbers


def _index_values(account: Account) -> dict[str, Any]:
    tournament, leaders = account.tournament, account.standings[:_INDEX_STANDINGS]
    kept_going = bool(account.set_aside) or any(one.forfeit for one in account.entrants.values())
    drawn = account.series if account.has_rounds else []
    return {
        "leaders": leaders,
        "scale": history.bar_scale(account.bars, leaders),
        "chart": history.chart(account.history, leaders[:8]),
        "bracket": rounds.bracket(drawn) if tournament.format == "knockout" else [],
        "swiss": rounds.swiss_rounds(drawn, account.ranks) if tournament.format == "swiss" else [],
        "rerun": rerun(tournament, with_seed=account.permit.seed, keep_going=kept_going),
    }


def _bot_values(account: Account, row: Standing) -> dict[str, Any]:
    met = account.by_opponent.get(row.entrant, {})
    return {
        "chart": history.chart(account.history, [row]),
        "opponents": [bot for bot in account.standing_of if bot in met],
        "meetings": _meetings(account.series_of.get(row.entrant, [])),
        "bands": THINK_BANDS_US,
    }


def _replay_inputs(store: Store, account: Account, match: int) -> str:
    source = stored(store, match, account.disclosure)
    printed = msgspec.json.encode(source.logs)
    return repr((design_digest(), account.title, source.text, printed))


def _replay_page(store: Store, account: Account, match: int) -> str:
    source = stored(store, match, account.disclosure)
    if read_header(source.text, source.name).moves_only:  # only the game's code could show it
        return render("too_large.html", account=account, match=match, top="../", nested=False)
    playbacks = play_back_for_all(source.text, source.name, source.logs)
    return player_page(playbacks, source.name, BackLink(account.title, "../index.html"))
