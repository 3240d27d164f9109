"""Pausing, resuming and ending every process beneath the supervisor."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import os

from .linux import GROUP, PARENT, SYSTEM_TICKS, USER_TICKS, newest_id, process_ids, stat_of

# Stopping takes a moment, in which a long system call may finish and a few processes may start.
GRACE_USER_TICKS, GRACE_SYSTEM_TICKS, GRACE_STARTS = 2, 50, 8  # a tick is 10 ms
CAN_PEEK = hasattr(os, "waitid")  # not on Windows, nor on macOS before Python 3.13


class Descendants:
    """Outside the sandbox: the command's process group, and on Linux whatever has left it."""

    def __init__(self, command: int) -> None:
        self.command = command
        self._is_reaped = False
        self._stopped: set[int] = set()
        self._strangers: set[int] = set()
        self._found: list[int] = []
        self._newest_id = 0

    def pause(self) -> None:
        self._signal_group(signal.SIGSTOP)
        while running := [pid for pid in self._find() if pid not in self._stopped]:
            self._stopped.update(running)
            # Only one that has left the group can have started another since it was listed.
            if not [pid for pid in running if self._stop_if_apart(pid)]:
                return

    def resume(self) -> None:
        for pid in self._stopped.intersection(self._find()):  # another may now have an id
            send(pid, signal.SIGCONT)
        self._signal_group(signal.SIGCONT)
        self._stopped.clear()

    def ran_while_paused(self) -> bool:
        return False

    def reap(self) -> int | None:
        """Collect ended children, whose CPU time thus joins ours. The command's exit code."""
        while True:
            if has_ended(self.command):
                self._signal_group(signal.SIGKILL)
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == self.command:
                self._is_reaped = True
                return os.waitstatus_to_exitcode(status)
            if not pid:
                return None

    def end(self) -> None:
        """Kill our children until there are none: each one's orphans become ours in turn."""
        self._signal_group(signal.SIGKILL)
        if not self._is_reaped and send(self.command, signal.SIGKILL):
            os.waitpid(self.command, 0)
        self._is_reaped = True
        while True:
            try:  # most have no children, and then we need not search /proc
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                return
            if not [pid for pid in process_ids() if kill_if_child(pid)]:
                return
            os.wait()

    def _signal_group(self, number: int) -> None:
        """Once the command is reaped, its id may be given to anyone's group."""
        if not self._is_reaped:
            send(-self.command, number)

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
        send_to_sandbox(signal.SIGSTOP)
        self._ticks, self._newest_id = cpu_ticks(), newest_id()

    def resume(self) -> None:
        send_to_sandbox(signal.SIGCONT)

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


def has_ended(child: int) -> bool:
    """Without reaping it. Raises if it is no child of ours."""
    return CAN_PEEK and bool(os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT))


def kill_if_child(pid: int) -> bool:
    """With its group. The kernel vouches for both ids, and keeps them until we reap the child."""
    try:
        has_ended(pid)
        group = os.getpgid(pid)
    except OSError:
        return False
    send(-group, signal.SIGKILL)
    return send(pid, signal.SIGKILL)


def send(target: int, number: int) -> bool:
    """To one process, or if `target` is negative to one group. Never to all, to init or to us."""
    if abs(target) <= 1 or target == -os.getpgrp():
        return False
    try:
        os.kill(target, number)
    except OSError:
        return False
    return True


def send_to_sandbox(number: int) -> None:
    try:
        if os.getpid() == 1:  # anywhere else, this would reach all that the user runs
            os.kill(-1, number)
    except OSError:
        pass
