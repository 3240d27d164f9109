"""`referee bot similar`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.command import Invocation, command
from referee.cli.output import note, print_json_list, print_table, say
from referee.contest.classroom import similarity
from referee.contest.classroom.similarity import ComparedBot, LineRange, Pair, Passage
from referee.results.store import Store
from referee.text import counted, shortened

_SHOWN = 20
_CAUTION = "A match is a lead and no proof."


@command("bot similar")
def similar(
    cli: Invocation,
    show: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Print the passages that these two bots share."),
    ] = None,
    ignore: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A file or folder of code that everyone was given."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"At most this many pairs or passages ({_SHOWN}; --json: all)."
        ),
    ] = None,
) -> None:
    """Names, comments and layout make no difference. Starters, kits, vendored libraries and code
    that most bots have are ignored. A match is a lead and no proof.

    Example: referee bot similar
    """
    with Store(cli.db) as store, store.snapshot():
        bots = similarity.find_compared(store, show or (), note)
    comparison = similarity.compare_sources(bots, ignore or (), note)
    limit = limit or (None if cli.as_json else _SHOWN)
    if show:
        pair = similarity.named_pair(bots, comparison)
        passages = comparison.passages(pair.a, pair.b)
        told = [_row(bots, pair) | {"passages": passages[:limit]}]
        cli.show(told, lambda: _print_passages(bots, pair, passages, limit))
    elif cli.as_json:
        print_json_list(_row(bots, pair) for pair in comparison.pairs()[:limit])
    elif pairs := [pair for pair in comparison.pairs()[:limit] if pair.similarity]:
        _print_pairs(bots, pairs, comparison)
        words = ["--show", bots[pairs[0].a].reference, bots[pairs[0].b].reference]
        words += [f"--ignore={path}" for path in ignore or ()]
        say(f"\n{_CAUTION} Read the passages: {cli.command_line('bot', 'similar', *words)}")
    else:
        say(f"No two owners share any code of their own, among {counted(len(bots), 'stored bot')}.")


def _row(bots: Sequence[ComparedBot], pair: Pair) -> dict[str, object]:
    a, b = bots[pair.a], bots[pair.b]
    return {
        "a": a.name,
        "b": b.name,
        "similarity": round(pair.similarity, 4),
        "versions": [a.version, b.version],
        "owners": [a.owner, b.owner],
        "students": [a.students, b.students],
    }


def _print_pairs(
    bots: Sequence[ComparedBot], pairs: Sequence[Pair], comparison: similarity.SourceComparison
) -> None:
    rows = []
    for a, b, shared in pairs:
        longest = comparison.passages(a, b)[0]
        places = f"{_place(longest.a)} and {_place(longest.b)}"
        rows.append((f"{shared:.0%}", _label(bots[a]), _label(bots[b]), places))
    header = ["shared", "bot", "other bot", "longest passage"]
    print_table(header, rows, right=["shared"])


def _print_passages(
    bots: Sequence[ComparedBot], pair: Pair, passages: Sequence[Passage], limit: int | None
) -> None:
    a, b = bots[pair.a], bots[pair.b]
    found = counted(len(passages), "passage")
    say(f"{_label(a)} and {_label(b)} share {pair.similarity:.0%}, in {found}. {_CAUTION}")
    sources = [{path: text.split("\n") for path, text in bot.sources().items()} for bot in (a, b)]
    shown = passages[:limit]
    for count, passage in enumerate(shown, 1):
        for bot, files, lines in zip((a, b), sources, (passage.a, passage.b), strict=True):
            say(f"\nPassage {count}, in {bot.reference}: {_place(lines)}")
            text = files[lines.file][lines.first_line - 1 : lines.last_line]
            for number, line in enumerate(text, lines.first_line):
                say(f"{number:6} | {shortened(line)}")
    if len(shown) < len(passages):
        say(f"\nFor the shorter ones too, add --limit {len(passages)}.")


def _label(bot: ComparedBot) -> str:
    return f"{bot.reference}: {bot.who}" if bot.who else bot.reference


def _place(lines: LineRange) -> str:
    file = shortened(lines.file, 60).replace("\n", " ")
    return f"{file}:{lines.first_line}-{lines.last_line}"
