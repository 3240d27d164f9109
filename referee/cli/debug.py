"""`referee bot logs`, `rerun` and `play`: finding out what a bot did in a match."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from referee.cli.authoring import rerun
from referee.cli.authoring.rerun import Recording, RerunTurn
from referee.cli.authoring.versions import find_single_bot, stored_name
from referee.cli.command import SCHEDULE_FLAGS, Flags, Invocation, command
from referee.cli.options import OneBot, RecordedGame
from referee.cli.output import note, print_json, say
from referee.cli.replay import fetch_replay, find_rules, open_replay
from referee.contest.server import Server
from referee.errors import InputError
from referee.files import written_whole
from referee.games.registry import GAMES
from referee.match.actions import Action, action_to_json
from referee.match.live import Failure
from referee.match.record import Header
from referee.match.replay_file import BadReplay, decompress
from referee.match.verify import read_header
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.matches import earlier_matches
from referee.results.store.overview import SeatLog, bot_logs
from referee.results.viewer.source import OutsideMatch, Source, match_id
from referee.results.viewer.words import verdict
from referee.text import counted, score_text
from referee.tournament.read_config import flags_config

_SHOWN = 10
# What the match settles, and so no flag may.
_RECORDED_FLAGS = (
    *SCHEDULE_FLAGS,
    *("game", "options", "players", "clock", "tick_ms", "bank_ms", "tc"),
    *("resign_at", "draw_at", "scoring", "opening_moves", "openings"),
)
RecordedMatch = Annotated[
    str, typer.Argument(metavar="MATCH", help="A stored match's id, or a replay file.")
]
Seat = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="The seat to take, from 0. [default: where a bot of its name sat]"
    ),
]


@command("bot logs")
def logs(
    cli: Invocation,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A stored bot, or NAME@VERSION for one version.")
    ],
    match: Annotated[int | None, typer.Option(metavar="ID", help="Only this match.")] = None,
    last: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=10_000, help="Show the latest N logs."),
    ] = 20,
    server: Server | None = None,
) -> None:
    """Example: referee bot logs my-bot --match 3"""
    if server:
        with server.connect() as client:
            found = client.logs(name, match, last)
    else:
        with Store(cli.db) as store, store.snapshot():
            found = bot_logs(store, stored_name(store, name), match, last)
    if cli.as_json:
        print_json(found)
    elif not found:
        say(f"{name} has printed nothing in any stored match, and has had no fault.")
    else:
        _print_logs(found)
        if match is None and len(found) == last:
            note(f"These are its last {last}. For others, use --last N or --match ID.")


def _print_logs(seats: Sequence[SeatLog]) -> None:
    # Every line of the bot's has a prefix, so that none can pass for one of ours.
    for seat in seats:
        who = f"{seat.bot}@{seat.version} in seat {seat.seat}"
        say(f"Match {seat.match}: {who} at {seat.game} ({seat.tournament})")
        lines = [
            (f"turn {chunk.turn}" if chunk.turn else "start", line)
            for chunk in seat.log
            for line in chunk.text.splitlines()
        ]
        lines += [
            (seat.fault, line) for line in (seat.fault_detail or "").splitlines() if seat.fault
        ]
        for label, line in lines:
            say(f"  {label:>9} | {line}")
        if not lines:
            say("  It printed nothing.")


@command(
    "bot rerun",
    without=_RECORDED_FLAGS,
    usual="--seat --all --earlier --save-input",
    texts={"--move-ms": "How long the bot may think about a move. [default: as recorded]"},
)
def rerun_bot(
    cli: Invocation,
    *,
    bot: OneBot,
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
    game: RecordedGame = None,
    flags: Flags,
    server: Server | None = None,
) -> None:
    """No opponent is needed. The deadline is the match's own, unless --move-ms sets another.

    Example: referee bot rerun ./my-bot 12 --seat 0
    """
    source, header = _fetch_turns(match, cli.db, server)
    setting = header.setting
    is_in_its_files = setting.declaration and rerun.bot_name(bot) in setting.rules.bots
    if game or is_in_its_files:
        setting, _ = find_rules(setting, game, flags, cli.db)
    config = flags_config(flags)
    entrant = find_single_bot(cli.db, bot, config, setting.rules)
    seat = _choose_seat(header, seat, entrant.label, match, server)

    def read(source: Source, seat: int) -> Recording:
        with _as_input_error(), open_replay(source, cli.db, game, flags) as replay:
            return rerun.read_recording(replay, source.name, seat)

    recording = read(source, seat)
    before = _earlier_matches(match, seat, cli.db, server)
    if earlier and before is None:
        raise InputError("--earlier needs the id of a match in the local database. Leave it out.")

    def first() -> Iterator[Recording]:
        for number, its_seat in before if earlier and before else ():
            yield read(fetch_replay(str(number), cli.db, None), its_seat)

    move_ms = flags.get("move_ms") or recording.start.move_ms or TournamentConfig().move_ms
    if save_input:
        with written_whole(save_input) as partial, partial.open("wb") as file:
            for one in chain(first(), [recording]):
                file.writelines(rerun.input_lines(entrant, one, move_ms))
        note(f"Wrote its input to {save_input}.")
    turns = rerun.rerun_turns(entrant, config.launch_options(cli.db), recording, move_ms, first())
    differences = sum(turn.differs for turn in turns)
    if cli.as_json:
        print_json(
            {
                "bot": entrant.label,
                "seat": seat,
                "recorded_turns": len(recording.turns),
                "earlier_matches": None if before is None else [number for number, _ in before],
                "differences": differences,
                "turns": list(map(_as_json, turns)),
            }
        )
        return
    say(f"{entrant.label} in seat {seat} of {source.name} ({recording.start.game})")
    _print_turns(turns, every_turn)
    say(_summary(turns, len(recording.turns)))
    if turns and turns[-1].is_fault_gone and not earlier and before != []:
        say(_about_earlier(before))


@command("bot play", without=(*_RECORDED_FLAGS, "move_ms"), usual="--seat --step --against --out")
def play(
    cli: Invocation,
    *,
    bot: OneBot,
    match: RecordedMatch,
    seat: Seat = None,
    step: Annotated[
        int, typer.Option(metavar="N", min=0, help="Keep the match up to this step, and play on.")
    ] = 0,
    against: Annotated[
        str | None,
        typer.Option(metavar="BOT", help="The bot for the other seats. [default: as recorded]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the new match as a replay file.")
    ] = None,
    game: RecordedGame = None,
    flags: Flags,
    server: Server | None = None,
) -> None:
    """Example: referee bot play ./my-bot 12 --step 30 --out again.jsonl"""
    source, header = _fetch_turns(match, cli.db, server)
    with _as_input_error(), open_replay(source, cli.db, game, flags) as replay:
        kept = rerun.read_kept_steps(replay, step)
    setting, launching = find_rules(header.setting, game, flags, cli.db)
    config = flags_config(flags)
    own = find_single_bot(cli.db, bot, config, setting.rules)
    seat = _choose_seat(header, seat, own.label, match, server)
    seats = []
    for number in range(setting.players):
        entrant = own
        if number != seat:
            with Store(cli.db) as store:
                reference = against or rerun.recorded_bot(store, header, number, setting)
            entrant = find_single_bot(cli.db, reference, config, setting.rules)
        if header.params and (number == seat or not against):
            entrant = replace(entrant, params=entrant.params or header.params[number])
        seats.append(entrant)
    played = rerun.play_on(kept, setting, seats, launching)
    if out:
        with written_whole(out) as partial:
            partial.write_bytes(decompress(played.replay).encode())
    was, now, names = kept.record.result, played.result, tuple(one.label for one in seats)
    if cli.as_json:
        told = {"bot": own.label, "seat": seat, "step": step, "bots": names}
        print_json(told | {"was": was, "now": now, "faults": played.faults})
        return
    say(f"{own.label} in seat {seat} of {source.name} ({setting.game}), from step {step}")
    for word, heading, result in ("was", header, was), ("now", replace(header, bots=names), now):
        scores = ", ".join(map(score_text, result.scores))
        say(f"  {word}: {verdict(heading, result)} Scores: {scores}.")
    for fault in played.faults:
        say(f"Fault by {names[fault.seat]} ({fault.kind}): {fault.detail}")
    if out:
        say(f"To watch it: {cli.command_line('replay', out)}")


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except BadReplay as damage:
        raise InputError(str(damage)) from None


def _fetch_turns(match: str, db: Path, server: Server | None) -> tuple[Source, Header]:
    try:
        source = fetch_replay(match, db, server)
    except OutsideMatch as outside:
        raise InputError(
            f"match {match} was played by the outside referee of {outside.game}, which deals and "
            "talks to the bots itself, so its turns are not recorded. `referee bot logs` shows "
            "what a bot printed, and `referee replay` that referee's own log."
        ) from None
    with _as_input_error():
        return source, read_header(source.text, source.name, GAMES)


def _choose_seat(
    header: Header, seat: int | None, name: str, match: str, server: Server | None
) -> int:
    """Without a `seat`, the one that the bot called `name` had."""
    if seat is None and server and match_id(match) is not None:
        with server.connect() as client:  # there, a student's bot sat under their alias
            name = client.contest().alias or name
    names = [rerun.bot_name(label) for label in header.bots]
    if seat is None and len(names) == 1:
        return 0
    if seat is None and names.count(name) == 1:
        return names.index(name)
    if seat is None or not 0 <= seat < len(header.bots):
        seats = ", ".join(f"{number} ({bot})" for number, bot in enumerate(header.bots))
        had = "several seats" if name in names else "no seat"
        why = f"{name} had {had}, so " if seat is None else ""
        raise InputError(f"{why}choose a seat of this match with --seat: {seats}.")
    return seat


def _earlier_matches(
    match: str, seat: int, db: Path, server: Server | None
) -> list[tuple[int, int]] | None:
    """None if there is no telling."""
    if server or (number := match_id(match)) is None:
        return None
    with Store(db) as store:
        return earlier_matches(store, number, seat)


def _about_earlier(before: list[tuple[int, int]] | None) -> str:
    cause = "If you have not mended it, the cause may lie in an earlier match of the same process."
    if before is None:
        return cause
    return f"{cause} --earlier replays {counted(len(before), 'such match', 'such matches')} first."


def _print_turns(turns: list[RerunTurn], every_turn: bool) -> None:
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


def _summary(turns: list[RerunTurn], recorded: int) -> str:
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


def _in_words(answer: Action | Failure | None) -> str:
    return f"{answer.kind}: {answer.detail}" if isinstance(answer, Failure) else str(answer)


def _as_json(turn: RerunTurn) -> dict[str, object]:
    was, now = (
        {"fault": each._asdict()} if isinstance(each, Failure) else each and action_to_json(each)
        for each in (turn.was, turn.now)
    )
    told = {"turn": turn.turn, "differs": turn.differs, "was": was, "now": now}
    return told | {"think_us": turn.think_us, "log": turn.log}
