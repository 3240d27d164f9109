"""A command under a supervisor, in the sandbox or not."""

import contextlib
import json
import marshal
import os
import secrets
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from referee.bots.process import supervised
from referee.bots.process.sandbox import HUNG_SECONDS, Confinement
from referee.bots.process.supervised import Supervised
from referee.bots.process.supervisor.linux import has_our_ids
from referee.bots.process.supervisor.main import PAUSE, RESUME
from referee.errors import MachineError

_SUPERVISOR = [
    str(Path(sys.executable).resolve()),
    *("-I", "-S", "-c"),
    # Imported, because a script would be compiled at every start.
    "import sys; sys.path.append(sys.argv[1]); from supervisor.main import main; main()",
    str(Path(__file__).resolve().parent),
]
_MARK = "REFEREE_PROCESS"
_STOP_SECONDS = 1.0
_RESUME_SECONDS = 10.0


class PosixProcess(Supervised):
    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        confinement: Confinement | None,
    ) -> None:
        self.stdin = self.stdout = self.stderr = self.exit_fd = -1
        self._control = self._sandbox_info = -1
        self._confinement = confinement
        self._mark = secrets.token_hex(8)
        self._root: subprocess.Popen[bytes] | None = None
        self._ending: str | None = None
        self._paused = False
        env = {**confinement.environment, **env} if confinement else {**env, _MARK: self._mark}
        order: dict[str, object] = {
            "argv": list(map(_encode, argv)),
            "cwd": os.fsencode(cwd),
            "env": {_encode(name): _encode(value) for name, value in env.items()},
            "limits": confinement and confinement.for_supervisor(),
        }
        try:
            self._launch(order)
        except BaseException:
            self._ending = "never started"
            self.stop()
            raise

    def _launch(self, order: dict[str, object]) -> None:
        with contextlib.ExitStack() as theirs:  # the ends of pipes that we keep no copy of
            self._control, control = (end.detach() for end in socket.socketpair())
            theirs.callback(os.close, control)
            reports = self._pipe("exit_fd", theirs)
            stdin = self._pipe("stdin", theirs, we_write=True)
            pipes = [stdin, self._pipe("stdout", theirs), self._pipe("stderr", theirs)]
            command, inherited = _SUPERVISOR, pipes
            if self._confinement:
                # Open for reading too, so that the pipe cannot break: if we died now, that would
                # kill bubblewrap and strand its child.
                info = os.open(f"/proc/self/fd/{self._pipe('_sandbox_info', theirs)}", os.O_RDWR)
                theirs.callback(os.close, info)
                wrapper, rules = self._confinement.wrapper(info)
                theirs.callback(os.close, rules)
                command, inherited = [*wrapper, *command], [*pipes, info, rules]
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
        self.pid = _sandbox_init(self._sandbox_info) if self._confinement else self._root.pid
        self._close("_sandbox_info")

    def _pipe(self, name: str, theirs: contextlib.ExitStack, we_write: bool = False) -> int:
        """Keep our end of a new pipe as the attribute `name`, and give the other."""
        reader, writer = os.pipe()
        our_end, their_end = (writer, reader) if we_write else (reader, writer)
        setattr(self, name, our_end)
        theirs.callback(os.close, their_end)
        return their_end

    def _send(self, order: dict[str, object]) -> None:
        # If it has died or hangs, `_await_start` will say so.
        control = socket.socket(fileno=self._control)
        control.settimeout(HUNG_SECONDS)
        with contextlib.suppress(OSError):
            control.sendall(marshal.dumps(order))
        control.setblocking(True)
        control.detach()

    def _await_start(self) -> None:
        reason = "it was killed"
        while (line := self._read_line()) != "started\n":
            if not line:
                what = "the sandbox" if self._confinement else "a supervisor process"
                if not supervised.is_readable(self.exit_fd, 0):
                    reason = f"it gave no sign of life in {HUNG_SECONDS:g} s"
                    supervised.kill_group(self._root)
                raise MachineError(f"This machine could not start {what}: {reason}")
            reason = line.strip()

    def _read_line(self) -> str:
        # A byte at a time, so that the next report keeps `exit_fd` readable.
        line = b""
        while not line.endswith(b"\n") and supervised.is_readable(self.exit_fd, HUNG_SECONDS):
            if not (byte := os.read(self.exit_fd, 1)):
                break
            line += byte
        return line.decode(errors="replace")

    def exit_description(self) -> str:
        if self._ending is None and supervised.is_readable(self.exit_fd, 0):
            self._ending = self._describe(self._read_line())
        return self._ending or "still running"

    def _describe(self, report: str) -> str:
        match report.split():
            case ["exited", code]:
                self.exit_code = int(code)
                return supervised.describe_exit(self.exit_code)
            case ["unstarted", number]:
                return supervised.describe_unstarted(int(number))
            case ["over", limit] if self._confinement:
                return self._confinement.describe(limit)
        return "its supervisor process was killed"

    def pause(self) -> None:
        if not self._paused and self._root:
            self._paused = True
            with contextlib.suppress(ConnectionError):
                os.write(self._control, PAUSE)

    def resume(self) -> None:
        if self._paused and self._root:
            self._paused = False
            with contextlib.suppress(ConnectionError):
                os.write(self._control, RESUME)
                if supervised.is_readable(self._control, _RESUME_SECONDS):
                    os.read(self._control, 64)

    def stop(self) -> None:
        if self._ending is None:
            with contextlib.suppress(MachineError):
                self.exit_description()
            self._ending = self._ending or "stopped by the referee"
        self._close("_control")
        root, self._root = self._root, None
        try:
            if root:
                self._await_exit(root)
        finally:
            self._close("stdin", "stdout", "stderr", "exit_fd", "_sandbox_info")

    def _await_exit(self, root: subprocess.Popen[bytes]) -> None:
        root.send_signal(signal.SIGCONT)  # in case the command stopped it
        while supervised.is_readable(self.exit_fd, _STOP_SECONDS):
            if not os.read(self.exit_fd, 4096):
                break
        else:
            if not self._confinement:
                _kill_marked(self._mark)
                root.send_signal(signal.SIGCONT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            root.wait(HUNG_SECONDS)
        supervised.kill_group(root)  # bubblewrap's has the sandbox's process 1 too
        if root.wait() and not self._confinement:
            _kill_marked(self._mark)


def _encode(text: str) -> bytes:
    """Here, since the supervisor does not share our locale. What that cannot spell is UTF-8."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        return text.encode(errors="surrogateescape")


def _sandbox_init(info: int) -> int:
    """The id that process 1 of the sandbox has outside it, written before that one starts."""
    return int(json.loads(os.read(info, 4096))["child-pid"])


def _kill_marked(mark: str) -> None:
    """With their supervisor out of action, only their environment tells the descendants."""
    import psutil

    if sys.platform == "linux" and not has_our_ids():
        return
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
