"""A command under `supervisor.py`, in the sandbox or not."""

import contextlib
import json
import marshal
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from referee.errors import MachineError
from referee.process.sandbox import Confinement
from referee.process.supervised import (
    Supervised,
    describe_exit,
    describe_unstarted,
    is_readable,
)

_SUPERVISOR = [
    str(Path(sys.executable).resolve()),
    "-I",
    "-S",
    str(Path(__file__).resolve().with_name("supervisor.py")),
]
_MARK = "REFEREE_PROCESS"
_STOP_SECONDS = 1.0


class PosixProcess(Supervised):
    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        confinement: Confinement | None,
    ) -> None:
        self.stdin = self.stdout = self.stderr = self.exit_fd = self._control = -1
        self._confinement = confinement
        self._mark = secrets.token_hex(8)
        self._root: subprocess.Popen[bytes] | None = None
        self._ending: str | None = None
        order = {
            "argv": list(argv),
            "cwd": str(cwd),
            "env": dict(env) if confinement else {**env, _MARK: self._mark},
            "limits": confinement and confinement.limits.for_supervisor(confinement.writable),
        }
        try:
            self._launch(order)
        except BaseException:
            self._ending = "never started"
            self.stop()
            raise

    def _launch(self, order: dict[str, object]) -> None:
        with contextlib.ExitStack() as ours:
            with contextlib.ExitStack() as theirs:

                def closing(stack: contextlib.ExitStack, descriptor: int) -> int:
                    stack.callback(os.close, descriptor)
                    return descriptor

                def pipe(name: str, we_write: bool) -> int:
                    reader, writer = os.pipe()
                    setattr(self, name, writer if we_write else reader)
                    return closing(theirs, reader if we_write else writer)

                control, reports = pipe("_control", True), pipe("exit_fd", False)
                pipes = [pipe("stdin", True), pipe("stdout", False), pipe("stderr", False)]
                command, inherited = _SUPERVISOR, pipes
                if self._confinement:
                    info, info_writer = os.pipe()
                    closing(ours, info), closing(theirs, info_writer)
                    wrapper, rules = self._confinement.wrapper(info_writer)
                    command = [*wrapper, *command]
                    inherited = [*pipes, info_writer, closing(theirs, rules)]
                self._root = subprocess.Popen(
                    command,
                    stdin=control,
                    stdout=reports,
                    stderr=reports,
                    pass_fds=inherited,
                    env={key: os.environ[key] for key in os.environ.keys() & {"LD_LIBRARY_PATH"}},
                    start_new_session=True,  # out of reach of the terminal's Ctrl-C
                )
            self._send({**order, "pipes": pipes})
            self._await_start()
            self.pid = _sandbox_init(info) if self._confinement else self._root.pid

    def _send(self, order: dict[str, object]) -> None:
        # If it has already died, `_await_start` will say why.
        with (
            contextlib.suppress(BrokenPipeError),
            os.fdopen(self._control, "wb", closefd=False) as file,
        ):
            file.write(marshal.dumps(order))

    def _await_start(self) -> None:
        said = []
        while (line := self._read_line()) != "started\n":
            if not line:
                what = "the sandbox" if self._confinement else "a supervisor process"
                reason = said[-1].strip() if said else "it was killed"
                raise MachineError(f"This machine could not start {what}: {reason}")
            said.append(line)

    def _read_line(self) -> str:
        # A byte at a time, so that the next report keeps `exit_fd` readable.
        line = b""
        while not line.endswith(b"\n") and (byte := os.read(self.exit_fd, 1)):
            line += byte
        return line.decode(errors="replace")

    def exit_description(self) -> str:
        if self._ending is None and is_readable(self.exit_fd, 0):
            self._ending = self._describe(self._read_line())
        return self._ending or "still running"

    def _describe(self, report: str) -> str:
        match report.split():
            case ["exited", code]:
                self.exit_code = int(code)
                return describe_exit(self.exit_code)
            case ["unstarted", number]:
                return describe_unstarted(int(number))
            case ["over", limit] if self._confinement:
                return self._confinement.limits.describe(limit)
        return "its supervisor process was killed"

    def stop(self) -> None:
        if self._ending is None:
            with contextlib.suppress(MachineError):
                self.exit_description()
            self._ending = self._ending or "stopped by the referee"
        self._close("_control")
        root, self._root = self._root, None
        try:
            if root:
                self._see_out(root)
        finally:
            self._close("stdin", "stdout", "stderr", "exit_fd")

    def _see_out(self, root: subprocess.Popen[bytes]) -> None:
        root.send_signal(signal.SIGCONT)  # in case the command stopped it
        while is_readable(self.exit_fd, _STOP_SECONDS):
            if not os.read(self.exit_fd, 4096):
                break
        else:
            if not self._confinement:
                _kill_marked(self._mark)
                root.send_signal(signal.SIGCONT)
        if root.wait() and not self._confinement:
            _kill_marked(self._mark)


def _sandbox_init(info: int) -> int:
    """The id that process 1 of the sandbox has outside it."""
    text = b""
    while b"}" not in text and (chunk := os.read(info, 4096)):
        text += chunk
    return int(json.loads(text)["child-pid"])


def _kill_marked(mark: str) -> None:
    """With their supervisor out of action, only their environment tells the descendants."""
    import psutil

    killed: set[int] = set()
    while True:
        before = len(killed)
        for pid in set(psutil.pids()) - killed:
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.environ().get(_MARK) == mark:
                    process.kill()
                    killed.add(pid)
        if len(killed) == before:
            return
