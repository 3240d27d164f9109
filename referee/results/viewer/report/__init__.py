"""The report: a static site about the tournaments in a database."""

from collections.abc import Iterator
from pathlib import Path

from referee.errors import InputError
from referee.results.rows import Result
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure
from referee.results.store.matches import count_matches, replay_text
from referee.results.store.report_queries import first_match, mean_steps
from referee.results.store.tournaments import Tournament
from referee.results.viewer.report.contents import overview_page, slug, tournament_pages
from referee.results.viewer.report.folder import Page, check_paths, publish
from referee.results.viewer.report.summary import TournamentSummary

# Replays are most of a report's cost, and one of ordinary length costs as much as it has seats.
_ORDINARY_STEPS = 150
_BYTES_A_SEAT = 80_000  # an open game's pictures and views can make a short match a large one
_SEATS_A_TOURNAMENT = 600
_SEATS_A_SITE = 1200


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
        caps = _default_caps(store, chosen)
        summaries = [
            TournamentSummary(store, one, disclosure, caps[one.id] if replays is None else replays)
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
        costs[one.id] = one.setting.players * max(mean_steps(store, one) / _ORDINARY_STEPS, 1)
        has_positions = not (one.setting.hooks.recorded_deck or one.setting.rules.is_outside)
        if has_positions and (match := first_match(store, one)):
            costs[one.id] = max(costs[one.id], len(replay_text(store, match)) / _BYTES_A_SEAT)
        needs[one.id] = costs[one.id] * count_matches(store, one)
    caps, left = {}, float(_SEATS_A_SITE)
    for done, id_ in enumerate(sorted(needs, key=needs.__getitem__)):
        share = min(left / (len(needs) - done), _SEATS_A_TOURNAMENT)
        caps[id_] = max(int(share / costs[id_]), 1)
        left -= min(share, needs[id_])
    return caps


def _pages(store: Store, summaries: list[TournamentSummary]) -> Iterator[Page]:
    if len(summaries) == 1:
        yield from tournament_pages(store, summaries[0], "")
        return
    places = [f"tournaments/{slug(a.tournament.id, a.tournament.name)}/" for a in summaries]
    for summary, place in zip(summaries, places, strict=True):
        yield from tournament_pages(store, summary, place)
    yield overview_page(summaries, places)
