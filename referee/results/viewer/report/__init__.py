"""The report: a static site about the tournaments in a database, and the pages that it has."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from referee.bots.names import split_params
from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.verify import read_header
from referee.results.rows import Result
from referee.results.store import Store
from referee.results.store.bots import with_params
from referee.results.store.disclosure import Disclosure
from referee.results.store.games import game_reference
from referee.results.store.matches import kept_size, replay_text
from referee.results.store.report_queries import extent
from referee.results.store.tournaments import Tournament
from referee.results.viewer.folder import Page, check_paths, publish
from referee.results.viewer.frames import play_back_for_all
from referee.results.viewer.html import BackLink, design_digest, player_page, render
from referee.results.viewer.report.charts import chart
from referee.results.viewer.report.summary import TournamentSummary, bracket, swiss_rounds
from referee.results.viewer.source import stored
from referee.rules.spec import OPENSPIEL_PREFIX

# Replays are most of a report's cost, and one of ordinary length costs as much as it has seats.
_ORDINARY_STEPS = 150
# Pictures and views can make a short match a large one: to keep, or else to draw.
_KEPT_BYTES_A_SEAT, _TEXT_A_SEAT = 20_000, 500_000
_SEATS_A_TOURNAMENT = 600
_SEATS_A_SITE = 1200

# A list of what may be published: other keys give the organiser's paths and addresses.
# Only those that are set are shown. With `sandbox = false`, a reader would run these bots loose.
_PUBLIC = (
    *("bots", "players", "format", "best_of", "first_to", "deals", "rounds", "max_matches"),
    *("rank_by", "title"),
    *("clock", "move_ms", "bank_ms", "tc", "resign_at", "draw_at", "start_ms"),
    *("rating", "sandbox", "memory_mb"),
)
_FILE_ONLY = ("format", "rank_by", "title", "bots", "options")

_INDEX_STANDINGS = 50
_SERIES_A_PAGE = 120


class Report(Result, frozen=True):
    index: str
    tournaments: int
    matches: int
    replays: int


def write_report(
    store: Store,
    folder: Path,
    tournament: Tournament | None = None,
    *,
    logs: bool = False,
    secrets: bool = False,
    replays: int | None = None,
) -> Report:
    """Write the site for one tournament, or for all. It is safe to call again during a run.

    `logs` and `secrets` are as for `Disclosure`. `replays` caps the replays of each tournament.
    """
    check_paths(folder, ["index.html"])
    with store.snapshot():
        disclosure = Disclosure(store, logs=logs, secrets=secrets)
        if not (chosen := disclosure.tournaments(tournament)):
            raise InputError(f"{store.path} has no tournaments. `referee tournament` plays one.")
        caps = _default_caps(store, chosen) if replays is None else {t.id: replays for t in chosen}
        summaries = [
            TournamentSummary(store, one, disclosure, caps[one.id], may_exceed=replays is None)
            for one in chosen
        ]
        publish(folder, list(_pages(store, summaries)))
    matches = sum(summary.matches for summary in summaries)
    included = sum(len(summary.replays) for summary in summaries)
    return Report(str(folder / "index.html"), len(summaries), matches, included)


def _default_caps(store: Store, tournaments: list[Tournament]) -> dict[int, int]:
    """Equal shares of the site, and what a small tournament leaves goes to the larger ones."""
    costs, needs = {}, {}
    for one in tournaments:
        matches, mean_steps, match = extent(store, one)
        costs[one.id] = one.setting.players * max(mean_steps / _ORDINARY_STEPS, 1)
        has_positions = not (one.setting.hooks.recorded_deck or one.setting.rules.is_outside)
        if has_positions and match:
            kept, text = kept_size(store, match), len(replay_text(store, match))
            costs[one.id] = max(costs[one.id], kept / _KEPT_BYTES_A_SEAT, text / _TEXT_A_SEAT)
        needs[one.id] = costs[one.id] * matches
    caps, left = {}, float(_SEATS_A_SITE)
    for done, id_ in enumerate(sorted(needs, key=needs.__getitem__)):
        share = min(left / (len(needs) - done), _SEATS_A_TOURNAMENT)
        caps[id_] = max(int(share / costs[id_]), 1)
        left -= min(share, needs[id_])
    return caps


def _pages(store: Store, summaries: list[TournamentSummary]) -> Iterator[Page]:
    if len(summaries) == 1:
        yield from _tournament_pages(store, summaries[0], "")
        return
    places = [f"tournaments/{_slug(a.tournament.id, a.tournament.name)}/" for a in summaries]
    for summary, place in zip(summaries, places, strict=True):
        yield from _tournament_pages(store, summary, place)
    newest_first = list(zip(summaries, places, strict=True))[::-1]
    yield Page("index.html", partial(render, "overview.html", tournaments=newest_first))


def _tournament_pages(store: Store, summary: TournamentSummary, place: str) -> Iterator[Page]:
    """Those that are linked to come first, and the index last. `place` is their folder."""
    for match in sorted(summary.replays):
        yield Page(
            f"{place}replays/{match}.html",
            partial(_replay_page, store, summary, match),
            partial(_replay_inputs, store, summary, match),
        )
    links = _Links(summary)

    def page(path: str, template: str, **values: Any) -> Page:
        values |= {"summary": summary, "links": links, "nested": bool(place)}
        return Page(place + path, partial(render, template, top="../" * path.count("/"), **values))

    pages = range(0, len(summary.series), _SERIES_A_PAGE)
    for number, first in enumerate(pages, 1):
        shown = summary.series[first : first + _SERIES_A_PAGE]
        yield page(
            f"series/{number}.html", "series.html", shown=shown, page=number, pages=len(pages)
        )
    for row in summary.standing_of.values():
        over_time = chart(summary.history, [row])
        yield page(links.bots[row.entrant], "bot.html", bot=row, chart=over_time)
    if len(summary.standings) > _INDEX_STANDINGS:
        yield page("standings.html", "standings.html")
    tournament, leaders = summary.tournament, summary.standings[:_INDEX_STANDINGS]
    if tournament.kind == "tune":
        yield page("index.html", "tuning.html", rerun=_rerun(summary))
        return
    yield page(
        "index.html",
        "tournament.html",
        leaders=leaders,
        chart=chart(summary.history, leaders[:8]),
        bracket=bracket(summary.series) if tournament.format == "knockout" else [],
        swiss=swiss_rounds(summary.series, summary.ranks) if tournament.format == "swiss" else [],
        rerun=_rerun(summary),
    )


def _slug(number: int, name: str) -> str:
    """A file's name that is safe on any system. The number keeps it apart from others."""
    return "-".join([str(number), *re.findall("[a-z0-9]+", name.lower()[:40])])


class _Links:
    """Addresses, from the tournament's own folder."""

    def __init__(self, summary: TournamentSummary) -> None:
        self.bots = {n: f"bots/{_slug(n, row.bot)}.html" for n, row in summary.standing_of.items()}
        self.meetings = cache(partial(_meetings, summary))
        self._pages = {s.stored.number: at // _SERIES_A_PAGE for at, s in enumerate(summary.series)}

    def series(self, number: int) -> str:
        return f"series/{self._pages[number] + 1}.html#series-{number}"

    def meeting(self, entrant: int, opponent: int) -> str:
        """Of the series between two who have met; or if there are several, of the list of them."""
        only, *others = self.meetings(entrant)[opponent]
        return f"{self.bots[entrant]}#against-{opponent}" if others else self.series(only)


def _meetings(summary: TournamentSummary, entrant: int) -> dict[int, list[int]]:
    """By opponent, the numbers of the series in which they have played each other."""
    numbers = defaultdict(list)
    for one in summary.series_of[entrant]:
        for opponent in one.stored.entrants if one.played else ():
            numbers[opponent].append(one.stored.number)
    return numbers


def _replay_inputs(store: Store, summary: TournamentSummary, match: int) -> str:
    source = stored(store, match, summary.disclosure)
    printed = msgspec.json.encode(source.logs)
    return repr((design_digest(), summary.title, source.text, printed))


def _replay_page(store: Store, summary: TournamentSummary, match: int) -> str:
    source = stored(store, match, summary.disclosure)
    header = read_header(source.text, source.name, GAMES)
    if header.moves_only:  # only the game's code could show it
        return render("too_large.html", summary=summary, match=match, top="../", nested=False)
    playbacks = play_back_for_all(source.text, source.name, source.logs)
    return player_page(playbacks, source.name, BackLink(summary.title, "../index.html"))


def _rerun(summary: TournamentSummary) -> str:
    """A tournament file; or for a comparison, a tuning or a grading, which have none, a command."""
    tournament = summary.tournament
    setting, config = tournament.setting, tournament.config
    is_installed = setting.game.startswith(OPENSPIEL_PREFIX)  # so it needs no stored version
    keys: dict[str, Any] = {"game": setting.game if is_installed else game_reference(setting.rules)}
    keys |= {key: value for key in _PUBLIC if (value := getattr(config, key))}
    if config.tc:
        del keys["move_ms"]
    if tournament.kind in ("compare", "tune"):
        keys |= {"elo0": config.elo0, "elo1": config.elo1}
    keys |= {"seed": tournament.seed} if summary.permit.seed else {}
    if summary.set_aside or any(one.forfeit for one in summary.entrants.values()):
        keys["keep_going"] = True
    # Even where they are the game's own, since a later release may have other defaults.
    if setting.by_payoff or setting.declaration:
        keys["scoring"] = setting.scoring
    if setting.book:
        keys["openings"] = setting.book[:12]  # and not the organiser's path
    elif (
        setting.opening_moves
        or setting.rules.opening_moves
        or (setting.declaration and not (setting.rules.race or setting.rules.is_outside))
    ):
        keys["opening_moves"] = setting.opening_moves
    keys["options"] = setting.options
    if setting.clock == "race":
        keys["tick_ms"] = setting.tick_ms
    if tournament.kind == "compare":
        return _command(["referee", "compare", *keys["bots"][1::-1]], keys)
    if tune := config.tune:
        bot, fixed_params = split_params(config.bots[0])
        start = {name: str(value) for name, value in tune.start.items()}
        words = ["referee", "tune", with_params(bot, fixed_params | start)]
        words += [f"--param={name}={span}" for name, span in tune.ranges.items()]
        return _command(words + ["--restart"] * tune.restart, keys)
    if tournament.kind == "grade":
        fixed = ("sandbox", "rating", "keep_going")  # it has no such flags
        flags = {key: value for key, value in keys.items() if key not in fixed}
        return _command(["referee", "grade", "--name", "again"], flags, first_opponent=0)
    if tournament.kind == "contest":
        del keys["format"]
    options = keys.pop("options")
    lines = [f"{key} = {_toml(value)}" for key, value in keys.items()]
    lines += ["", "[options]"] if options else []
    return "\n".join([*lines, *(f"{_key(name)} = {_toml(options[name])}" for name in options)])


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    # JSON spells these strings, numbers and lists as TOML does.
    return json.dumps(value, ensure_ascii=False)


def _command(words: list[str], keys: dict[str, Any], first_opponent: int = 2) -> str:
    words += [f"--against={bot}" for bot in keys["bots"][first_opponent:]]
    words += [f"--option={name}={value}" for name, value in keys["options"].items()]
    for key, value in keys.items():
        if key not in _FILE_ONLY:
            words.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return " \\\n  ".join([shlex.join(words[:4]), *map(shlex.quote, words[4:])])
