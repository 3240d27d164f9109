"""`referee bot rerun`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.bot import SCHEDULE_FLAGS
from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, say
from referee.cli.reader import fetch_replay
from referee.cli.server_options import ServerAccess, with_server
from referee.errors import InputError
from referee.games import GAMES
from referee.text import counted

if TYPE_CHECKING:
    from referee.cli.authoring.rerun import RerunTurn
    from referee.match.actions import Action
    from referee.match.live import Failure
    from referee.match.record import Header
    from referee.results.viewer.source import Source

app = typer.Typer()

_SHOWN = 10

# What the match settles, and so no flag may.
RECORDED_FLAGS = (
    *SCHEDULE_FLAGS,
    *("game", "options", "players", "clock", "tick_ms", "bank_ms"),
    *("scoring", "opening_moves", "openings"),
)
BotArgument = Annotated[
    str, typer.Argument(metavar="BOT", help="A folder, a file or a stored bot.")
]
RecordedMatch = Annotated[
    str, typer.Argument(metavar="MATCH", help="A stored match's id, or a replay file.")
]
Seat = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="The seat to take, from 0. [default: where a bot of its name sat]"
    ),
]
Rules = Annotated[
    str | None,
    typer.Option(
        "--game",
        metavar="GAME",
        help="The rules of a game that is not built in. [default: those in the database]",
    ),
]


@app.command()
@with_server
@with_flags(without=RECORDED_FLAGS)
def rerun(
    *,
    bot: BotArgument,
    match: RecordedMatch,
    seat: Seat = None,
    every_turn: Annotated[bool, typer.Option("--all", help="Show every turn.")] = False,
    earlier: Annotated[
        bool,
        typer.Option("--earlier", help="First give it the matches that its process had before."),
    ] = False,
    save_input: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write what it reads as JSON lines, for gdb or perf."),
    ] = None,
    game: Rules = None,
    flags: Flags,
    server: ServerAccess | None = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Give a bot one seat's turns from a recorded match, and show where its answers differ.

    No opponent is needed. The deadline is the match's own, unless --move-ms sets another.

    Example: referee bot rerun ./my-bot 12 --seat 0
    """
    from referee.cli.authoring import rerun as rerunning
    from referee.cli.authoring.versions import find_single_bot
    from referee.cli.rules import find_rules, rules_to_read
    from referee.files import written_whole
    from referee.results.config import TournamentConfig
    from referee.tournament.read_config import flags_config

    source, header = fetch_turns(match, db, server)
    setting = header.setting
    is_in_its_files = setting.declaration and rerunning.bot_name(bot) in setting.rules.bots
    if game or is_in_its_files:
        setting, _ = find_rules(setting, game, flags, db)
    config = flags_config(flags)
    entrant, launching = find_single_bot(db, bot, config, setting.rules)
    name = name_at_the_table(entrant.label, match, server) if seat is None else entrant.label

    def read(source: "Source", seat: int | None) -> rerunning.Recording:
        with rules_to_read(source.text, source.name, db, game, flags) as rules:
            return rerunning.read_recording(source.text, source.name, seat, name, rules)

    recording = read(source, seat)
    before = _earlier_matches(match, recording.start.seat, db, server)
    if earlier and before is None:
        raise InputError("--earlier needs the id of a match in the local database. Leave it out.")

    def first() -> Iterator[rerunning.Recording]:
        for number, its_seat in before if earlier and before else ():
            yield read(fetch_replay(str(number), db, None), its_seat)

    move_ms = flags.get("move_ms") or recording.start.move_ms or TournamentConfig().move_ms
    if save_input:
        with written_whole(save_input) as partial, partial.open("wb") as file:
            for one in chain(first(), [recording]):
                file.writelines(rerunning.input_lines(entrant, one, move_ms))
        note(f"Wrote its input to {save_input}.")
    turns = rerunning.rerun(entrant, launching, recording, move_ms, first())
    differences = sum(turn.differs for turn in turns)
    if as_json:
        print_json(
            {
                "bot": entrant.label,
                "seat": recording.start.seat,
                "recorded_turns": len(recording.turns),
                "earlier_matches": None if before is None else [number for number, _ in before],
                "differences": differences,
                "turns": list(map(_as_json, turns)),
            }
        )
        return
    say(f"{entrant.label} in seat {recording.start.seat} of {source.name} ({recording.start.game})")
    _print_turns(turns, every_turn)
    say(_summary(turns, len(recording.turns)))
    if turns and turns[-1].is_fault_gone and not earlier and before != []:
        say(_about_earlier(before))


def fetch_turns(match: str, db: Path, server: ServerAccess | None) -> "tuple[Source, Header]":
    from referee.cli.authoring.rerun import as_input_error
    from referee.match.verify import read_header
    from referee.results.viewer.source import OutsideMatch

    try:
        source = fetch_replay(match, db, server)
    except OutsideMatch as outside:
        raise InputError(
            f"match {match} was played by the outside referee of {outside.game}, which deals and "
            "talks to the bots itself, so its turns are not recorded. `referee bot logs` shows "
            "what a bot printed, and `referee replay` that referee's own log."
        ) from None
    with as_input_error():
        return source, read_header(source.text, source.name, GAMES)


def name_at_the_table(label: str, match: str, server: ServerAccess | None) -> str:
    """In a server's matches, a student's bot sat under their alias."""
    from referee.results.viewer.source import match_id

    if not server or match_id(match) is None:
        return label
    with server.connect() as client:
        return client.contest().alias or label


def _earlier_matches(
    match: str, seat: int, db: Path, server: ServerAccess | None
) -> list[tuple[int, int]] | None:
    """None if there is no telling."""
    from referee.results.store import Store
    from referee.results.store.matches import earlier_matches
    from referee.results.viewer.source import match_id

    if server or (number := match_id(match)) is None:
        return None
    with Store(db) as store:
        return earlier_matches(store, number, seat)


def _about_earlier(before: list[tuple[int, int]] | None) -> str:
    cause = "If you have not mended it, the cause may lie in an earlier match of the same process."
    if before is None:
        return cause
    return f"{cause} --earlier replays {counted(len(before), 'such match', 'such matches')} first."


def _print_turns(turns: list["RerunTurn"], every_turn: bool) -> None:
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


def _summary(turns: list["RerunTurn"], recorded: int) -> str:
    from referee.match.live import Failure

    if not turns:
        return "\nThat seat was given no turn in this match."
    differences = sum(turn.differs for turn in turns)
    text = f"\n{counted(len(turns), 'turn')}, {differences or 'none'} answered differently."
    last = turns[-1]
    if isinstance(last.was, Failure) and not last.differs:
        return f"{text} The recorded fault ({last.was.kind}) happened again."
    if isinstance(last.was, Failure) and last.is_fault_gone:
        return f"{text} The recorded fault ({last.was.kind}) did not happen again."
    if len(turns) < recorded:
        return f"{text} It failed with {counted(recorded - len(turns), 'turn')} to go."
    return text


def _in_words(answer: "Action | Failure | None") -> str:
    from referee.match.live import Failure

    return f"{answer.kind}: {answer.detail}" if isinstance(answer, Failure) else str(answer)


def _as_json(turn: "RerunTurn") -> dict[str, object]:
    from referee.match.actions import action_to_json
    from referee.match.live import Failure

    was, now = (
        {"fault": each._asdict()} if isinstance(each, Failure) else each and action_to_json(each)
        for each in (turn.was, turn.now)
    )
    told = {"turn": turn.turn, "differs": turn.differs, "was": was, "now": now}
    return told | {"think_us": turn.think_us, "log": turn.log}
