"""Whether a bot works: it is built, started, and plays each of its games against house bots."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec

from referee.arena.arena import Arena
from referee.arena.job import Entrant, LaunchOptions, MatchJob, MatchResult
from referee.bots.errors import with_output
from referee.bots.house.snapshots import house_bot_snapshot, house_bots
from referee.bots.manifest import PYTHON, Manifest
from referee.bots.snapshot import manifest_of
from referee.bots.undeclared_imports import NOTE
from referee.errors import InputError, MachineError, RefereeError
from referee.match.conditions import MatchConditions, Opening
from referee.match.record import Fault
from referee.match.time_control import TimeControl
from referee.rules.game import GameError
from referee.rules.spec import GameSpec
from referee.seeds import Seed
from referee.text import counted, printable, shortened, think_time_text
from referee.times import time_limit

_UNDECLARED = re.compile(re.escape(NOTE) + r"(\w{1,100})")
_DEALS = Seed(b"check")  # the same each time, so that a fault can be seen again
_MATCHES = 4
_ROUNDS = 3  # of so many, if the game keeps failing

PLAY_SECONDS = 120  # of a contest's check. A bot that has had no fault by then has passed


class FoundFault(msgspec.Struct, frozen=True):
    seat: int
    kind: str
    detail: str  # with the fix
    replay: bytes  # from `replay_file.compress`


class Trial(msgspec.Struct, frozen=True):
    """The matches in one game. They stop at the first fault."""

    game: str
    setting: str
    matches: int
    wins: int
    moves: int
    mean_think_us: int
    slowest_think_us: int
    fault: FoundFault | None
    undeclared: tuple[str, ...]  # packages that it imported without a line in requirements.txt


class Check(msgspec.Struct, frozen=True):
    problem: str | None = None  # why it could not be built or started, or might not be elsewhere
    missing_tool: str | None = None  # the program that this machine lacks, if that is why
    start_up_ms: int | None = None
    trials: tuple[Trial, ...] = ()

    @property
    def reason(self) -> str | None:
        """Why it failed, with the fix; None if it passed."""
        faults = (
            f"{trial.game}: {trial.fault.kind}: {trial.fault.detail}"
            for trial in self.trials
            if trial.fault
        )
        return self.problem or next(faults, None)


def check_bot(
    bot: Entrant,
    launching: LaunchOptions,
    progress: Callable[[str], None],
    settings: Sequence[MatchConditions],
    book: Sequence[Opening] = (),
    *,
    for_contest: bool = False,
) -> Check:
    """`progress` gets the report as it grows, in printable pieces of a line or several.

    A failure that is not the bot's raises `MachineError` or `GameError`. Nothing is stored.
    Without the `book` of its setting, which a contestant must not see, the openings are random.
    `for_contest`, a deal that others spoil is passed over, and the matches have a time limit.
    """
    for setting in settings:
        if setting.rules.is_outside:
            raise InputError(
                f"{setting.game} has an outside referee, which alone can judge a bot. Play it "
                "against itself with `referee series`."
            )
    manifest = manifest_of(bot.digest)
    doing = "Building and starting" if manifest.build else "Starting"
    progress(f"{doing} {printable(bot.label)}{' in the sandbox' if bot.sandboxed else ''}.")
    with Arena(launching) as arena:
        ready = arena.prepare(bot)
    if ready.problem:
        progress(advised := ready.problem + _import_advice(ready.problem, manifest))
        return Check(advised, ready.missing_tool)
    progress(
        f"It said hello after {ready.start_up_ms:,} ms (the limit is {launching.start_ms:,} ms)."
    )
    trials: list[Trial] = []
    for setting in settings:
        trial = _try_game(bot, launching, setting, book, for_contest)
        progress(_describe(trial, setting, trials, bool(manifest.protocol)))
        trials.append(trial)
    problem = None
    if undeclared := sorted({name for trial in trials for name in trial.undeclared}):
        progress(problem := _undeclared_advice(undeclared))
    return Check(problem, start_up_ms=ready.start_up_ms, trials=tuple(trials))


def require_playable(setting: MatchConditions, launching: LaunchOptions) -> None:
    """Raises if the game or its own house bot is too broken to check a submission with."""
    bot = _opponents(setting.rules, launching)[0]
    fault = _try_game(bot, launching, setting, (), True).fault
    if fault and fault.kind != "timeout":  # which a busy machine may cause
        raise RefereeError(
            f"{setting.game}: its house bot {bot.label} fails, and submissions are checked against "
            f"it. Mend it, and run `referee game check`. {fault.detail}"
        )


def _try_game(
    bot: Entrant,
    launching: LaunchOptions,
    setting: MatchConditions,
    book: Sequence[Opening],
    for_contest: bool,
) -> Trial:
    played: list[tuple[int, MatchResult]] = []
    fault, failure = None, None
    longest_ms = (
        sum(TimeControl.parse(setting.tc)) if setting.tc else setting.move_ms + setting.bank_ms
    )
    limit = for_contest * max(PLAY_SECONDS, 2 * longest_ms / 1000)
    with Arena(launching) as arena, time_limit(limit):
        for seat, job in _jobs(bot, setting, launching):
            match = arena.play(_with_opening(job, book) if setting.book else job)
            if spoiled := _others_failure(match, seat, setting.game):
                failure = spoiled
                if for_contest:
                    continue
                raise failure
            played.append((seat, match))
            fault = _own_fault(match, seat, manifest_of(bot.digest))
            if fault or len(played) == _MATCHES:
                break
    if failure and not played:
        raise failure
    reports = [match.seats[seat] for seat, match in played]
    moves = sum(report.moves for report in reports)
    log = "".join(chunk.text for report in reports for chunk in report.log)
    return Trial(
        game=setting.game,
        setting=setting.label(),
        matches=len(played),
        wins=sum(_has_won(match, seat) for seat, match in played),
        moves=moves,
        mean_think_us=sum(report.think_us for report in reports) // max(1, moves),
        slowest_think_us=max((report.slowest_us for report in reports), default=0),
        fault=fault,
        undeclared=tuple(dict.fromkeys(_UNDECLARED.findall(log))),
    )


def _jobs(
    bot: Entrant, setting: MatchConditions, launching: LaunchOptions
) -> Iterator[tuple[int, MatchJob]]:
    """With the bot's seat. Each has a deal of its own, so one process can play them all."""
    for number, opponent in enumerate(_ROUNDS * _opponents(setting.rules, launching)):
        others = range(1, setting.players)
        seats = [msgspec.structs.replace(opponent, id=bot.id + other) for other in others]
        seats.insert(seat := number % setting.players, bot)
        yield seat, MatchJob(1, number + 1, setting, _DEALS.derive(number), tuple(seats))


def _with_opening(job: MatchJob, book: Sequence[Opening]) -> MatchJob:
    setting = job.setting.with_openings(job.setting.players)
    if book:
        opening = book[job.deal.number(len(book), "opening")]
        setting = job.setting.beginning_with(opening)
    return msgspec.structs.replace(job, setting=setting)


def _opponents(game: GameSpec, launching: LaunchOptions) -> list[Entrant]:
    """One for each match. None is an `expert`, which may think for long."""
    others = [name for name in house_bots(game) if name not in ("random", "expert")]
    names = ["greedy" if "greedy" in others else next(iter(others), "random"), "random"]
    return [entrant for name in names for entrant in [house_entrant(name, game, launching)] * 2]


def house_entrant(name: str, game: GameSpec, launching: LaunchOptions) -> Entrant:
    # One of the game's own is the game's code, and as little trusted.
    sandboxed = launching.sandbox_game and bool(game.source) and name in game.bots
    return Entrant(0, name, 1, house_bot_snapshot(name, game).digest, sandboxed=sandboxed)


def _has_won(match: MatchResult, seat: int) -> bool:
    ranks = match.result.ranks
    return len(ranks) > 1 and ranks[seat] == 1 and ranks.count(1) == 1


def _others_failure(match: MatchResult, seat: int, game: str) -> Exception | None:
    """What cut the match short, so that it shows nothing of the bot."""
    if match.problem:
        return GameError(game, match.problem)
    if match.faults and all(fault.seat != seat for fault in match.faults):
        return MachineError(f"A house bot failed in the check: {match.faults[0].detail}")
    return None


def _own_fault(match: MatchResult, seat: int, manifest: Manifest) -> FoundFault | None:
    for fault in match.faults:
        if fault.seat == seat:
            log = "".join(chunk.text for chunk in match.seats[seat].log)
            return FoundFault(seat, fault.kind, _with_fix(fault, log, manifest), match.replay)
    return None


def _with_fix(fault: Fault, log: str, manifest: Manifest) -> str:
    if fault.kind == "illegal":
        fix = (
            "Choose from the turn's `legal` list, or see the game's rules for what else it allows."
        )
        return printable(with_output(f"{fault.detail}. {fix}", log))
    return fault.detail + _import_advice(fault.detail, manifest)


def _undeclared_advice(modules: Sequence[str]) -> str:
    from importlib.metadata import packages_distributions

    providers = packages_distributions()  # pyspiel, for one, comes with open_spiel
    packages = dict.fromkeys(providers.get(module, [module])[0] for module in modules)
    lines = shortened(", ".join(f"`{package}`" for package in packages))
    return (
        f"It imports {shortened(', '.join(modules))}: undeclared, and found only because this "
        f"machine's referee has the same. Add the {'lines' if len(packages) > 1 else 'line'} "
        f"{lines} to requirements.txt in the bot's folder. Give that whole folder: a single "
        "file is taken alone."
    )


def _import_advice(detail: str, manifest: Manifest) -> str:
    if not (missing := re.search(r"No module named '(\w+)", detail)):
        return ""
    if not manifest.uses_python:
        return f"\nStart run with {PYTHON} in bot.toml: only that has the kit and requirements.txt."
    return (
        f"\nIf {missing[1]} is a package, name it in a requirements.txt in the bot's folder. If it "
        "is your own module, give that whole folder: a single file is taken alone."
    )


def _describe(
    trial: Trial, setting: MatchConditions, earlier: Sequence[Trial], is_engine: bool
) -> str:
    matches = counted(trial.matches, "match", "matches")
    line = f"{trial.game:<16} {'FAULT' if trial.fault else 'ok':<5} {matches}"
    if setting.players > 1:
        line += f", {trial.wins} won"
    if trial.moves:
        line += (
            f", {counted(trial.moves, 'move')}; think time {think_time_text(trial.mean_think_us)}"
        )
        line += f" on average, {think_time_text(trial.slowest_think_us)} at most"
    if not (fault := trial.fault):
        # An engine is told to use its time.
        close = not is_engine and trial.slowest_think_us > setting.move_ms * 500 > 0
        warning = (
            f"\n  Over half of the {setting.move_ms:,} ms deadline: a slower machine may miss it."
        )
        return line + warning * close
    if any(other.fault and other.fault.detail == fault.detail for other in earlier):
        return f"{line}\n  {fault.kind}, as above"
    return f"{line}\n  {fault.kind}: " + fault.detail.replace("\n", "\n  ")
