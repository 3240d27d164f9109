"""`referee bot play`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.bot.rerun import (
    RECORDED_FLAGS,
    BotArgument,
    RecordedMatch,
    Rules,
    Seat,
    fetch_turns,
    name_at_the_table,
)
from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, print_json, say
from referee.cli.server_options import ServerAccess, with_server
from referee.games import GAMES

app = typer.Typer()


@app.command()
@with_server
@with_flags(without=(*RECORDED_FLAGS, "move_ms"))
def play(
    *,
    bot: BotArgument,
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
    game: Rules = None,
    flags: Flags,
    server: ServerAccess | None = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play the deal of a recorded match again, with a bot in one seat. Nothing is stored.

    Example: referee bot play ./my-bot 12 --step 30 --out again.jsonl
    """
    from msgspec.structs import replace

    from referee.cli.authoring.rerun import (
        as_input_error,
        play_on,
        read_kept_steps,
        recorded_bot,
        settle_seat,
    )
    from referee.cli.authoring.versions import find_single_bot
    from referee.cli.rules import find_rules, rules_to_read
    from referee.files import written_whole
    from referee.match.replay_file import decompress
    from referee.match.verify import Replay
    from referee.results.store import Store
    from referee.results.viewer.words import verdict
    from referee.text import score_text
    from referee.tournament.read_config import flags_config

    source, header = fetch_turns(match, db, server)
    with as_input_error(), rules_to_read(source.text, source.name, db, game, flags) as rules:
        kept = read_kept_steps(Replay(source.text, source.name, GAMES, rules), step)
    setting, launching = find_rules(header.setting, game, flags, db)
    config = flags_config(flags)
    own, _ = find_single_bot(db, bot, config, setting.rules)
    name = name_at_the_table(own.label, match, server) if seat is None else own.label
    seat = settle_seat(header, seat, name)
    seats = []
    for number in range(setting.players):
        entrant = own
        if number != seat:
            with Store(db) as store:
                reference = against or recorded_bot(store, header, number, setting)
            entrant, _ = find_single_bot(db, reference, config, setting.rules)
        if header.params and (number == seat or not against):
            entrant = replace(entrant, params=entrant.params or header.params[number])
        seats.append(entrant)
    played = play_on(kept, setting, seats, launching)
    if out:
        with written_whole(out) as partial:
            partial.write_bytes(decompress(played.replay).encode())
    was, now, names = kept.record.result, played.result, tuple(one.label for one in seats)
    if as_json:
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
        say(f"To watch it: {command_line('replay', out, db=db)}")
