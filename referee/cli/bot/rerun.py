"""`referee bot rerun`."""

from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.bot import SCHEDULE_FLAGS
from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say
from referee.cli.records import Ca, Insecure, Server, Token, fetch_replay
from referee.text import counted

if TYPE_CHECKING:
    from referee.games.actions import Action
    from referee.match.live import Failure
    from referee.workshop.rerun import Comparison

app = typer.Typer()

_SHOWN = 10


@app.command()
@with_flags(without=(*SCHEDULE_FLAGS, "game", "options", "players", "clock", "tick_ms"))
def rerun(
    *,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A folder, a file or a stored bot.")],
    match: Annotated[
        str, typer.Argument(metavar="MATCH", help="A stored match's id, or a replay file.")
    ],
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", help="From 0. [default: where a bot of its name sat]"),
    ] = None,
    every_turn: Annotated[bool, typer.Option("--all", help="Show every turn.")] = False,
    flags: Flags,
    server: Server = None,
    token: Token = None,
    ca: Ca = None,
    insecure: Insecure = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Give a bot one seat's turns from a recorded match, and show where its answers differ.

    No opponent is needed. The deadline is the match's own, unless --move-ms sets another.

    Example: referee bot rerun ./my-bot 12 --seat 0
    """
    from referee.tournament.settings import Settings
    from referee.workshop import rerun as rerunning
    from referee.workshop.bench import on_the_bench

    entrant, hosting = on_the_bench(db, bot, flags)
    source = fetch_replay(match, db, server, token, ca, insecure)
    recording = rerunning.read_recording(source.text, source.name, seat, entrant.label)
    move_ms = flags.get("move_ms") or recording.start.move_ms or Settings().move_ms
    turns = rerunning.rerun(entrant, hosting, recording, move_ms)
    differences = sum(turn.differs for turn in turns)
    if as_json:
        print_json(
            {
                "bot": entrant.label,
                "seat": recording.start.seat,
                "recorded_turns": len(recording.turns),
                "differences": differences,
                "turns": list(map(_as_json, turns)),
            }
        )
        return
    say(f"{entrant.label} in seat {recording.start.seat} of {source.name} ({recording.start.game})")
    _print_turns(turns, every_turn)
    say(_summary(turns, len(recording.turns)))


def _print_turns(turns: list["Comparison"], every_turn: bool) -> None:
    from referee.match.live import Failure

    differing = [turn.turn for turn in turns if turn.differs]
    for turn in turns:
        faulty = isinstance(turn.was, Failure) or isinstance(turn.now, Failure)
        if every_turn or turn.turn in differing[:_SHOWN] or (faulty and turn is turns[-1]):
            say(f"\nturn {turn.turn}")
            if turn.differs:
                say(f"  was: {_in_words(turn.was).splitlines()[0]}")
            say(f"  now: {_in_words(turn.now)}".replace("\n", "\n     "))
            # The account of a crash or a timeout already ends with the log.
            if not isinstance(turn.now, Failure) or turn.now.kind == "illegal":
                for line in turn.log.splitlines():
                    say(f"  log: {line}")
    if len(differing) > _SHOWN and not every_turn:
        say(f"\nThese are the first {_SHOWN} differences; --all shows every turn.")


def _summary(turns: list["Comparison"], recorded: int) -> str:
    from referee.match.live import Failure

    if not turns:
        return "\nThat seat was given no turn in this match."
    differences = sum(turn.differs for turn in turns)
    text = f"\n{counted(len(turns), 'turn')}, {differences or 'none'} answered differently."
    last = turns[-1]
    if isinstance(last.was, Failure) and not last.differs:
        return f"{text} The recorded fault ({last.was.kind}) happened again."
    if isinstance(last.was, Failure) and not isinstance(last.now, Failure):
        return f"{text} The recorded fault ({last.was.kind}) did not happen again."
    if len(turns) < recorded:
        return f"{text} It failed with {counted(recorded - len(turns), 'turn')} to go."
    return text


def _in_words(answer: "Action | Failure | None") -> str:
    from referee.match.live import Failure

    return f"{answer.kind}: {answer.detail}" if isinstance(answer, Failure) else str(answer)


def _as_json(turn: "Comparison") -> dict[str, object]:
    from referee.games.actions import action_to_json
    from referee.match.live import Failure

    was, now = (
        {"fault": each._asdict()} if isinstance(each, Failure) else each and action_to_json(each)
        for each in (turn.was, turn.now)
    )
    told = {"turn": turn.turn, "differs": turn.differs, "was": was, "now": now}
    return told | {"think_us": turn.think_us, "log": turn.log}
