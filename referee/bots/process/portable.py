"""A command with no supervisor, for Windows. Its orphans, and a killed referee's bots, live on."""

import contextlib
import os
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from referee.bots.process.supervised import Supervised, describe_exit, describe_unstarted


class PortableProcess(Supervised):
    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        self._ending = "still running"
        self._process: subprocess.Popen[bytes] | None = None
        self._paused: list[psutil.Process] = []
        self._ended, notifier = socket.socketpair()  # Windows can wait on nothing but sockets
        self.exit_fd = self._ended.fileno()
        stdin, self.stdin = os.pipe()
        self.stdout, stdout = os.pipe()
        self.stderr, stderr = os.pipe()
        self.pid = 0
        try:
            self._process = subprocess.Popen(
                # Windows looks for a relative program in our folder, not the command's.
                [str(cwd / argv[0]) if Path(argv[0]).name != argv[0] else argv[0], *argv[1:]],
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            notifier.close()
            self._ending = describe_unstarted(error.errno or 0)
        else:
            self.pid = self._process.pid
            self._waiter = threading.Thread(
                target=self._notify, args=(self._process, notifier), daemon=True
            )
            self._waiter.start()
        finally:
            for descriptor in (stdin, stdout, stderr):
                os.close(descriptor)

    def _notify(self, process: subprocess.Popen[bytes], notifier: socket.socket) -> None:
        with notifier:
            self.exit_code = process.wait()
            self._ending = describe_exit(self.exit_code)

    def exit_description(self) -> str:
        return self._ending

    def pause(self) -> None:
        if not self._paused:
            self._paused = self._family()
            _for_each(self._paused, psutil.Process.suspend)

    def resume(self) -> None:
        _for_each(self._paused, psutil.Process.resume)
        self._paused = []

    def _family(self) -> list[psutil.Process]:
        if self._process and self._process.returncode is None:
            with contextlib.suppress(psutil.Error):
                command = psutil.Process(self.pid)
                return [command, *command.children(recursive=True)]
        return []

    def stop(self) -> None:
        if family := self._family():
            _for_each(family, psutil.Process.kill)
            self._waiter.join()
        self._process = None
        self._ended.close()
        self.exit_fd = -1
        self._close("stdin", "stdout", "stderr")


def _for_each(processes: list[psutil.Process], act: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            act(process)
