"""Building and checking submitted code, always in the sandbox."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from referee.arena.job import Entrant, Hosting
from referee.bots.build import fetched_packages, prepare
from referee.bots.cache import without_cache
from referee.bots.cached_folder import survey
from referee.bots.snapshot import manifest_of
from referee.checks.bot_check import check_bot
from referee.match.setting import Setting
from referee.process.child import ChildFailed, ChildProcess, ParentProcess
from referee.resources import cache_folder
from referee.rules.errors import GameError


class SubmissionCheck(msgspec.Struct, frozen=True):
    reason: str | None = None  # why it is rejected
    built_bytes: int = 0
    trouble: str | None = None  # the machine's, so that there is no verdict yet
    packages: tuple[str, int] | None = None  # from `fetched_packages`


def check_submission(
    name: str, digest: str, setting: Setting, hosting: Hosting, progress: Callable[[str], None]
) -> SubmissionCheck:
    game, manifest = setting.game, manifest_of(digest)
    if not manifest.plays(game, named=True):
        return SubmissionCheck(
            f"This contest plays {game}, and the bot only {', '.join(manifest.games)}. Add "
            f"{game} to games in its bot.toml."
        )
    bot, reason = Entrant(0, name, 0, digest, sandboxed=True, submitted=True), None
    try:
        reason = check_bot(bot, hosting, lambda text: progress(_relative(text)), [setting]).reason
    except GameError:  # whose text may tell of the game's code, which can be secret
        progress("The game itself failed in a trial match. That does not count against the bot.")
    # What is in a wheelhouse is the organiser's choice.
    packages = None if hosting.wheelhouse else fetched_packages(digest)
    if reason:
        return SubmissionCheck(_relative(reason), packages=packages)
    program = prepare(digest, sandbox=hosting.sandbox, wheelhouse=hosting.wheelhouse_path)
    return SubmissionCheck(built_bytes=survey(program.folder)[0], packages=packages)


def _relative(text: str) -> str:
    """A traceback's paths start in the cache or at referee's folder, wherever those are kept."""
    text = without_cache(text)
    for cache in (cache_folder(), cache_folder().resolve()):
        text = text.replace(f"{cache}/", "")
    return text.replace(f'"{Path(__file__).parents[1]}/', '"referee/')


def check_in_child(
    child: ChildProcess, name: str, digest: str, setting: Setting, hosting: Hosting
) -> Iterator[str | SubmissionCheck]:
    """Lines of progress, and then the result. If that is trouble, the child has ended."""
    try:
        child.send((name, digest, setting, hosting))
        while not isinstance(news := child.receive(), SubmissionCheck):
            yield news
    except ChildFailed as cause:
        news = SubmissionCheck(trouble=f"The process that checked it failed: {cause}")
    yield news


def check_for_parent(parent: ParentProcess) -> None:
    """`check_submission` in a `ChildProcess`. It sends lines of progress, and then the result."""
    name, digest, setting, hosting = parent.receive()
    parent.send(check_submission(name, digest, setting, hosting, parent.send))
