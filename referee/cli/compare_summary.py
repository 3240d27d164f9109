"""What `referee compare` prints when it ends."""

from pathlib import Path

from referee.cli.output import command_line, say
from referee.results.store import Store
from referee.results.store.report_queries import Thinking, thinking
from referee.results.store.tournaments import get_tournament, list_entrants
from referee.text import counted, figure_text, think_time_text
from referee.tournament.comparison_result import Comparison
from referee.tournament.series import MOST_SET_ASIDE


def print_comparison(result: Comparison, db: Path) -> None:
    (new, old), faults = result.names(), result.faults
    say(f"\n{result.headline()}\n{result.sentence()}\n")
    deals = counted(result.deals, "deal")
    if result.struck_deals:
        listing = command_line("rulings", db=db)
        say(f"Rulings have taken out {counted(result.struck_deals, 'deal')}. Why: {listing}")
    if not result.deals and result.struck_deals:
        return
    if result.against:
        say(f"Opponents: {'; '.join(result.against)}.")
    if result.payoff is not None:
        say(f"{new} scored {figure_text(result.payoff)} a match on average over {deals}.")
    elif result.against:
        gap = f"{abs(2 * result.score - 1):.1%} {'less' if result.score < 0.5 else 'more'}"
        say(f"{new} took {gap} of the points than {old} over {deals}.")
    else:
        say(f"{new} scored {result.score:.1%} over {deals}.")
    for bot, solo in zip((new, old), (result.solo or {}).values(), strict=False):
        mean = (
            "" if solo.mean_score is None else f" (mean {solo.score_name}: {solo.mean_score:.2f})"
        )
        say(f"{bot} finished {counted(solo.finished, 'deal')}{mean}.")
    for bot, time in zip((new, old), _think_times(result, db), strict=True):
        if time.moves:
            mean, slowest = map(think_time_text, (time.total_us / time.moves, time.slowest_us))
            say(f"{bot} thought for {mean} a move on average, and {slowest} at most.")
    others = f", opponents {faults['opponents']:,}" if result.against else ""
    say(f"Faults: {new} {faults['new']:,}, {old} {faults['old']:,}{others}.")
    if any(faults.values()):
        say(f"  {command_line('matches', '--tournament', result.name, '--faults', db=db)}")
    if (aside := result.set_aside)["all"]:
        say(
            f"The game failed in {counted(aside['all'], 'deal')}, set aside: {aside['new']} on "
            f"a move of {new}, {aside['old']} on one of {old}. {MOST_SET_ASIDE} end a comparison."
        )
        say(f"  {command_line('matches', '--tournament', result.name, '--set-aside', db=db)}")
    if result.deals:
        flawless = "won every deal" if result.payoff is None else "was behind in no deal"
        say(f"The deals where {new} did worst:" if result.worst_deals else f"{new} {flawless}.")
    for bad in result.worst_deals:
        twins = ", ".join(str(match) for match in bad.matches if match != bad.match)
        replay = command_line("replay", bad.match, db=db)
        behind = f"behind by {figure_text(-bad.score)} a match"
        score = f"scored {bad.score:.0%}" if result.payoff is None else behind
        say(f"  {replay}  # deal {bad.deal}, {score}; same deal in {twins}")
    if result.is_open():
        say(f"To play on: {command_line('compare', '--resume', result.name, db=db)}")


def _think_times(result: Comparison, db: Path) -> list[Thinking]:
    """NEW's and OLD's. They are no part of the result, which is the same on every run."""
    with Store(db) as store:
        tournament = get_tournament(store, result.name)
        numbers = {entrant.label: entrant.number for entrant in list_entrants(store, tournament)}
        times = thinking(store, tournament, [0])
    return [times.get(numbers[label], Thinking()) for label in (result.new, result.old)]
