"""Making or undoing a ruling, and bringing the tournaments that it touches into line with it."""

from referee.errors import InputError
from referee.results.store import Store
from referee.results.store.ratings import mark_stale, refresh_ratings
from referee.results.store.rulings import Subject, add_ruling, ruled_out, undo_ruling
from referee.results.store.tournaments import Tournament, get_tournament, is_running
from referee.tournament.comparison import store_finding
from referee.tournament.schedule import follow_rulings


def rule(
    store: Store, subject: Subject, why: str | None, undo: bool = False
) -> tuple[int, list[Tournament]]:
    """Returns how many matches it takes out or restores, and the tournaments that change."""
    reason = (why or "").strip()
    if not reason and not undo:
        raise InputError('give the reason, as in --why "copied from another entry".')
    store.require_writable()
    with store.transaction():
        before = ruled_out(store)
        if undo:
            undo_ruling(store, subject, reason or None)
        else:
            add_ruling(store, subject, reason)
        changed = before ^ ruled_out(store)
        names = sorted({name for name, _, _ in changed})
        for name in names:
            tournament = get_tournament(store, name)
            (store_finding if tournament.kind == "compare" else follow_rulings)(store, tournament)
        tournaments = [get_tournament(store, name) for name in names]
        mark_stale(store, *tournaments)
    refresh_ratings(store, *tournaments)
    return sum(match is not None for _, match, _ in changed), tournaments


def awaits_resume(store: Store, tournament: Tournament) -> bool:
    is_open = tournament.kind == "tournament" and not tournament.finished_at
    return is_open and not is_running(store, tournament)
