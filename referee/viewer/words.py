"""What every player says about a match, in the same words."""

from referee.games.actions import Action, Call
from referee.games.cards import DECK, Card
from referee.match.record import Header, Result
from referee.text import counted, printable
from referee.viewer.frames import Move

LONGEST_NAME = 80

_CARDS = {str(card): card for card in DECK}
_REASONS = {
    "out": "a hand is empty",
    "gridsy": "a grid stands",
    "deck_out": "the stock ran out",
    "stalemate": "nobody could or would go on",
    "limit": "the step limit was reached",
    "fault": "a fault ended it",
}


def one_line(text: str, longest: int) -> str:
    """A user's text, safe to print and unable to pass for a line of ours."""
    cut = text if len(text) <= longest else text[: longest - 1] + "…"
    return printable(cut).replace("\n", "\\n").replace("\t", "\\t")


def seat_names(header: Header) -> list[str]:
    """With versions where that tells two seats apart."""
    names = [one_line(name, LONGEST_NAME) for name in header.bots]
    if len(set(zip(names, header.versions, strict=False))) <= len(set(names)):
        return names
    return [f"{name}@{version}" for name, version in zip(names, header.versions, strict=True)]


def conditions(header: Header) -> list[str]:
    """The setting, without a deadline that the file does not state."""
    return [part for part in header.setting.label().split() if part != "move_ms=0"]


def action_words(action: Action) -> list[str | Card]:
    """The action as it is spoken, with its cards apart, so that they can be drawn."""
    if isinstance(action, Call):
        return ["call a grid"]
    words: list[str | Card] = []
    for word in str(action).split():
        if word in _CARDS:
            words.append(_CARDS[word])
        elif words and isinstance(words[-1], str):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def remark(move: Move) -> str:
    """What the move's cards have in common."""
    if move.grid:
        return counted(len(move.grid.nics), "Nic") if move.grid.nics else "no Nic"
    return str(move.link or "")


def duration(microseconds: float) -> str:
    if microseconds < 1000:
        return f"{microseconds:.0f} µs"
    if microseconds < 1_000_000:
        return f"{microseconds / 1000:.1f} ms"
    return f"{microseconds / 1_000_000:,.2f} s"


def reach(sigma: float) -> float:
    """What follows a rating's ±: its true value is 95% likely to be that near."""
    return 1.96 * sigma


def verdict(header: Header, result: Result) -> str:
    """One sentence on how the match ended."""
    why = _REASONS.get(result.reason, result.reason)
    names = seat_names(header)
    first = [
        name if names.count(name) == 1 else f"{name} (seat {seat})"
        for seat, name in enumerate(names)
        if result.ranks[seat] == 1
    ]
    if len(names) == 1:
        return f"{why.capitalize()}; {header.setting.rules.score_name(1)}: {result.scores[0]}."
    if len(first) == 1:
        return f"{first[0]} wins: {why}."
    if len(first) == len(names):
        return f"No winner: {why}."
    return f"{', '.join(first[:-1])} and {first[-1]} share first place: {why}."
