"""Pausing, resuming and ending every process beneath the supervisor."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os

from .proc import GROUP, PARENT, SYSTEM_TICKS, USER_TICKS, newest_id, process_ids, stat_of

# Stopping takes a moment, in which a long system call may finish and a few processes may start.
GRACE_USER_TICKS, GRACE_SYSTEM_TICKS, GRACE_STARTS = 2, 50, 8  # a tick is 10 ms


class Descendants:
    """Outside the sandbox: the command's process group, and on Linux whatever has left it."""

    def __init__(self, command: int) -> None:
        self.command = command
        self._stopped: set[int] = set()
        self._strangers: set[int] = set()
        self._found: list[int] = []
        self._newest_id = 0

    def pause(self) -> None:
        send(-self.command, signal.SIGSTOP)
        while running := [pid for pid in self._find() if pid not in self._stopped]:
            self._stopped.update(running)
            # Only one that has left the group can have started another since it was listed.
            if not [pid for pid in running if self._stop_if_apart(pid)]:
                return

    def resume(self) -> None:
        for target in (*self._stopped, -self.command):
            send(target, signal.SIGCONT)
        self._stopped.clear()

    def ran_while_paused(self) -> bool:
        return False

    def end(self) -> None:
        """Kill our children until there are none: each one's orphans become ours in turn."""
        send(-self.command, signal.SIGKILL)
        try:  # most have no children, and then we need not search /proc
            if not os.waitpid(self.command, os.WNOHANG)[0] and send(self.command, signal.SIGKILL):
                os.waitpid(self.command, 0)
        except ChildProcessError:
            pass
        while True:
            try:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                return
            killed = False
            for pid in process_ids():
                if (fields := stat_of(pid)) and int(fields[PARENT]) == os.getpid():
                    killed |= send(pid, signal.SIGKILL)
                    send(-int(fields[GROUP]), signal.SIGKILL)
            if not killed:
                return
            os.wait()

    def _stop_if_apart(self, pid: int) -> bool:
        return stat_of(pid)[GROUP : GROUP + 1] != [b"%d" % self.command] and send(
            pid, signal.SIGSTOP
        )

    def _find(self) -> list[int]:
        """Not every kernel lists children. The machine's other processes are read only once."""
        if (newest := newest_id()) == self._newest_id:
            return self._found
        pids = set(process_ids())
        children: dict[int, list[int]] = {}
        for pid in pids - self._strangers:
            if fields := stat_of(pid):
                children.setdefault(int(fields[PARENT]), []).append(pid)
        found = children.pop(os.getpid(), [])
        for pid in found:
            found += children.pop(pid, [])
        self._found, self._strangers, self._newest_id = found, pids.difference(found), newest
        return found


class SandboxedDescendants(Descendants):
    """In the sandbox one signal reaches them all.

    A timer or a sibling can undo a stop with SIGCONT, in more ways than a filter can refuse. So
    each one's CPU time is noted at the pause, and the command is ended if that grows.
    """

    def pause(self) -> None:
        send(-1, signal.SIGSTOP)
        self._ticks, self._newest_id = cpu_ticks(), newest_id()

    def resume(self) -> None:
        send(-1, signal.SIGCONT)

    def ran_while_paused(self) -> bool:
        for pid, (user, system) in cpu_ticks().items():
            user_then, system_then = self._ticks.get(pid, (0, 0))
            if user > user_then + GRACE_USER_TICKS or system > system_then + GRACE_SYSTEM_TICKS:
                return True
        return newest_id() > self._newest_id + GRACE_STARTS

    def end(self) -> None:
        """When process 1 ends, the kernel ends the rest at a stroke."""


def cpu_ticks() -> dict[int, tuple[int, int]]:
    stats = {pid: fields for pid in process_ids() if (fields := stat_of(pid))}
    return {pid: (int(stat[USER_TICKS]), int(stat[SYSTEM_TICKS])) for pid, stat in stats.items()}


def send(target: int, number: int) -> bool:
    if target != -1 and target == -os.getpgrp():
        return False
    try:
        os.kill(target, number)
    except OSError:
        return False
    return True
