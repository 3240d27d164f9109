"""Starts the command, and waits for it, for the referee and for the next look at its limits."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import marshal
import os
import select
import sys
from time import monotonic

from .descendants import Descendants, SandboxedDescendants
from .limits import SharedMappings, limit_passed, over_disk
from .linux import PR_SET_CHILD_SUBREAPER, PR_SET_DUMPABLE, PR_SET_PDEATHSIG, prctl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PAUSE, RESUME = b"p", b"r"
IGNORED_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGPIPE, signal.SIGXFSZ)
WATCH_SECONDS, PAUSED_WATCH_SECONDS = 0.1, 1.0
WATCHES_PER_DISK_WALK = 5


def main() -> None:
    order = marshal.load(sys.stdin.buffer)
    limits = order["limits"]
    if limits and os.getpid() != 1:
        sys.exit("the bwrap program did not confine it. Put the real bubblewrap first on the PATH.")
    for number in IGNORED_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    if limits:
        prctl(PR_SET_DUMPABLE, 0)  # or the command could trace us, and write our reports
    mappings = SharedMappings(limits and limits["shared_mapping_filter"])
    child_ended = wake_on_child_exit()
    if command := start(order):
        descendants = SandboxedDescendants(command) if limits else Descendants(command)
        try:
            if ending := wait_for_end(descendants, child_ended, limits, mappings):
                report(ending)
        except ConnectionError:  # the referee has gone
            pass
        finally:
            descendants.end()
    os._exit(0)


def report(line: str) -> None:
    os.write(1, line.encode() + b"\n")


def wake_on_child_exit() -> int:
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return woken


def start(order: "dict[str, Any]") -> int:
    """The command's process id, or 0 if it could not be executed."""
    failure, failure_writer = os.pipe()
    # Reported first, because the command's first act may be to kill us.
    go, go_writer = os.pipe()
    command = os.fork()
    if not command:
        try:
            os.close(go_writer)
            become_command(order, go)
        except OSError as error:
            os.write(failure_writer, b"%d" % (error.errno or 0))
        finally:
            os._exit(127)
    report("started")
    for descriptor in (go, go_writer, failure_writer, *order["pipes"]):
        os.close(descriptor)
    if errno := os.read(failure, 16):
        report(f"unstarted {int(errno)}")
        os.waitpid(command, 0)
        return 0
    return command


def become_command(order: "dict[str, Any]", go: int) -> None:
    os.setsid()  # what it does to its own process group does not reach us
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    for number in IGNORED_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    for standard, pipe in enumerate(order["pipes"]):
        os.dup2(pipe, standard)
        os.close(pipe)
    os.chdir(order["cwd"])
    if order["limits"]:
        set_resource_limits(order["limits"]["rlimits"])
    os.read(go, 1)
    os.execvpe(order["argv"][0], order["argv"], order["env"])


def set_resource_limits(rlimits: dict[str, int]) -> None:
    import resource

    for name, value in rlimits.items():
        kind = getattr(resource, name)
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))


def wait_for_end(
    descendants: Descendants,
    child_ended: int,
    limits: "dict[str, Any] | None",
    mappings: SharedMappings,
) -> str | None:
    """The report of how the command ended, or None if the referee wants it stopped."""
    poll = select.poll()
    poll.register(0, select.POLLIN)
    poll.register(child_ended, select.POLLIN)
    if mappings.listener is not None:
        poll.register(mappings.listener, select.POLLIN)
    paused, watches, next_watch = False, 0, monotonic() + WATCH_SECONDS
    while True:
        ready = dict(poll.poll(max(0, next_watch - monotonic()) * 1000 if limits else None))
        if child_ended in ready:
            os.read(child_ended, 4096)
            if (code := descendants.reap()) is not None:
                return "over disk" if limits and over_disk(limits) else f"exited {code}"
        if mappings.listener in ready:
            mappings.admit()
        if 0 in ready:
            request = os.read(0, 1)
            if paused := request == PAUSE:
                descendants.pause()
            elif request != RESUME:
                return None
            elif descendants.ran_while_paused():
                return "over pause"
            else:
                descendants.resume()
                os.write(0, RESUME)
                next_watch = min(next_watch, monotonic() + WATCH_SECONDS)
        if limits and monotonic() >= next_watch:
            watches += 1
            if paused and descendants.ran_while_paused():
                return "over pause"
            if limit := limit_passed(limits, mappings, walk=watches % WATCHES_PER_DISK_WALK == 0):
                return f"over {limit}"
            next_watch = monotonic() + (PAUSED_WATCH_SECONDS if paused else WATCH_SECONDS)
