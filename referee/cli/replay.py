"""`referee replay`, and how any command gets a recorded match and its rules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from referee.arena.game_host import open_engine
from referee.arena.job import LaunchOptions
from referee.bots.game_files import game_origin
from referee.cli.authoring.versions import game_launch_options
from referee.cli.command import Flags, Invocation, command
from referee.cli.options import RecordedGame, Sandboxed, WithLogs, WithSecrets
from referee.cli.output import note, print_json, say
from referee.contest.server import Server
from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine
from referee.match.replay_file import BadReplay, read_replay_file
from referee.match.verify import Replay, read_header, verify
from referee.results.store import Store
from referee.results.store.disclosure import Disclosure, summary
from referee.results.viewer import words
from referee.results.viewer.frames import Playback, play_back, play_back_for_all
from referee.results.viewer.source import OutsideMatch, Source, match_id, stored
from referee.text import counted
from referee.tournament.game_choice import recorded_game_origin, runnable_setting
from referee.tournament.read_config import flags_config


@command("replay", usual="--seat --step --html --logs --verify")
def replay(
    cli: Invocation,
    match: Annotated[
        str, typer.Argument(metavar="ID|FILE", help="A stored match's id, or a replay file.")
    ],
    verify: Annotated[
        bool, typer.Option("--verify", help="Play it again under the rules; exit 1 if it differs.")
    ] = False,
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", help="Show only what this seat knew. Seats start at 0."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a player for a browser, as one file.")
    ] = None,
    step: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Print the table after this step. 0 is the start, and -1 the end."
        ),
    ] = None,
    game: RecordedGame = None,
    logs: WithLogs = False,
    secrets: WithSecrets = False,
    sandbox: Sandboxed = None,
    server: Server | None = None,
) -> None:
    """On a terminal it draws the table and steps through the match. In a pipe it prints the moves.

    Example: referee replay 1 --html match.html
    """
    if step is not None and (html or verify):
        other = "--html" if html else "--verify"
        raise InputError(f"--step and {other} cannot be used together. Choose one.")
    if (logs or secrets) and not html:
        raise InputError(
            "--logs and --secrets go with --html. To read what a bot printed, "
            "use `referee bot logs NAME --match ID`."
        )
    disclosure = partial(Disclosure, logs=logs, secrets=secrets) if html else None
    try:
        source = fetch_replay(match, cli.db, server, disclosure)
    except OutsideMatch as outside:
        if verify or html or step is not None or seat is not None:
            raise
        _show_log(outside, cli.as_json)
        return
    try:
        header = read_header(source.text, source.name, GAMES)
        needs_rules = bool(game or (header.setting.declaration and (verify or header.moves_only)))
        opened = _open_rules(header.setting, game, {"sandbox": sandbox}, cli.db)
        with opened if needs_rules else nullcontext() as rules:
            if verify and not html:
                _verify(cli, source, rules)
                return
            if html and seat is None:
                playbacks = play_back_for_all(source.text, source.name, source.logs, rules)
            else:
                playbacks = [play_back(source.text, source.name, seat, source.logs, rules)]
    except BadReplay as damage:
        if not verify:
            raise InputError(str(damage)) from None
        if cli.as_json:
            print_json({"verified": False, "line": damage.line, "problem": damage.problem})
        raise
    if html:
        from referee.results.viewer.html import player_page, save_page  # it loads jinja2

        if not logs:
            _leave_out_logs(playbacks)
        save_page(player_page(playbacks, Path(source.name).name), html)
        told = {"html": str(html), "verified": needs_rules or not header.setting.declaration}
        cli.show(told, f"Wrote {html}. Open it in a browser.")
    elif step is not None:
        _show_step(playbacks[0], step, cli.as_json)
    else:
        _show(playbacks[0], cli.as_json)


def _verify(cli: Invocation, source: Source, rules: Engine | None) -> None:
    record = verify(source.text, source.name, GAMES, rules)
    told = {"verified": True, "steps": len(record.steps), "result": record.result}
    steps = counted(len(record.steps), "step")
    verdict = words.verdict(record.header, record.result)
    cli.show(told, f"{source.name}: verified, {steps}. {verdict}")


def _leave_out_logs(playbacks: list[Playback]) -> None:
    """A file or a server may give a fault's whole detail, which quotes the log."""
    for frame in (frame for playback in playbacks for frame in playback.frames):
        frame.logs = []
        if frame.move and (fault := frame.move.fault):
            frame.move = replace(frame.move, fault=replace(fault, detail=summary(fault.detail)))


def _show_log(match: OutsideMatch, as_json: bool) -> None:
    if as_json:
        print_json({"game": match.game, "steps": [], "log": match.log})
        return
    note(f"{match} {'Its log follows.' if match.log else 'That referee wrote no log.'}")
    if match.log:
        say(match.log.removesuffix("\n"))


def _show_step(playback: Playback, step: int, as_json: bool) -> None:
    from referee.results.viewer.terminal import print_step

    count = len(playback.frames)
    if not -count <= step < count:
        seen = "the match" if playback.watcher is None else f"seat {playback.watcher}'s view"
        raise InputError(f"{seen} has steps 0 to {count - 1}, so --step cannot be {step}.")
    if as_json:
        print_json(words.step_as_json(playback, step % count))
    else:
        print_step(playback, step % count)


def _show(playback: Playback, as_json: bool) -> None:
    from referee.results.viewer.terminal import is_interactive, watch

    if as_json:
        print_json(words.as_json(playback))
    elif is_interactive():
        watch(playback)
    else:
        say("\n".join(words.move_list(playback)))


def fetch_replay(
    what: str,
    db: Path,
    server: Server | None,
    disclosure: Callable[[Store], Disclosure] | None = None,
) -> Source:
    """A stored match if `what` is a number, and otherwise a file.

    `disclosure` is for a local match that is to be published. Any other has left its database.
    """
    if (number := match_id(what)) is None:
        return Source(what, read_replay_file(Path(what)), {})
    if server:
        with server.connect() as client:
            return client.replay(number)
    with Store(db) as store, store.snapshot():
        return stored(store, number, disclosure(store) if disclosure else None)


def find_rules(
    setting: MatchConditions, game: str | None, flags: Flags, db: Path
) -> tuple[MatchConditions, LaunchOptions]:
    config = flags_config(flags)
    with Store(db) as store:
        runnable = runnable_setting(store, setting, game, config)
        rules = runnable.rules
        origin = game_origin(rules) if game else recorded_game_origin(store, rules)
    return runnable, game_launch_options(db, config, [origin] if rules.source else [])


@contextmanager
def _open_rules(
    setting: MatchConditions, game: str | None, flags: Flags, db: Path
) -> Iterator[Engine]:
    runnable, launching = find_rules(setting, game, flags, db)
    with open_engine(runnable.rules, launching) as engine:
        yield engine


@contextmanager
def open_replay(source: Source, db: Path, game: str | None, flags: Flags) -> Iterator[Replay]:
    """Its rules are run only if it keeps the moves alone, and so cannot be read without them."""
    header = read_header(source.text, source.name, GAMES)
    needs_rules = header.moves_only and header.setting.declaration
    with _open_rules(header.setting, game, flags, db) if needs_rules else nullcontext() as rules:
        yield Replay(source.text, source.name, GAMES, rules)
