"""Machines for a test: network namespaces with real links, all inside a user namespace of its own.

Nothing here can reach, or be reached from, the network of the machine that runs the test.
"""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.dask_cluster import Host
from tests.support import require

_UNSHARE = ["unshare", "--net", "--mount"]
_AS_ROOT = ["--user", "--map-root-user"]


class Machine:
    """It lasts as long as a process that waits in it."""

    def __init__(self, stack, words, address):
        script = "ip link set lo up && echo ready && exec cat"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen([*words, "sh", "-c", script], **pipes))
        assert holder.stdout.readline() == b"ready\n"
        self.pid, self.address = holder.pid, address
        self.prefix = ["nsenter", f"--target={self.pid}", "--user", "--preserve-credentials"]
        self.prefix += ["--net", "--mount", "--wd=."]
        self.host = Host(address, self.prefix)

    def run(self, *words):
        subprocess.run([*self.prefix, *map(str, words)], check=True)

    def file(self, path):
        """How the test can reach what that machine has at `path`."""
        return Path(f"/proc/{self.pid}/root", path.relative_to("/"))


class Network:
    """`head` sees the test's files. Other machines see an empty disk in place of `hidden`."""

    def __init__(self, stack, hidden):
        self._stack, self._hidden, self._count = stack, hidden, 1
        self.head = Machine(stack, [*_UNSHARE, *_AS_ROOT], "192.0.2.1")
        self.head.run("ip", "link", "add", "switch", "up", "type", "bridge")
        self.head.run("ip", "address", "add", f"{self.head.address}/24", "dev", "switch")

    def add(self, name):
        self._count += 1
        machine = Machine(self._stack, [*self.head.prefix, *_UNSHARE], f"192.0.2.{self._count}")
        pair = ["type", "veth", "peer", "eth0", "netns", machine.pid]
        self.head.run("ip", "link", "add", name, "up", *pair)
        self.plug_in(name)
        machine.run("ip", "address", "add", f"{machine.address}/24", "dev", "eth0")
        machine.run("ip", "link", "set", "eth0", "up")
        machine.run("mount", "-t", "tmpfs", "disk", self._hidden)
        return machine

    def cut_off(self, name):
        """Its packets vanish, and neither end is told."""
        self.head.run("ip", "link", "set", name, "nomaster")

    def plug_in(self, name):
        self.head.run("ip", "link", "set", name, "master", "switch")


@contextmanager
def private_network(hidden):
    require(all(map(shutil.which, ("ip", "nsenter", "unshare"))), "iproute2 or util-linux")
    trial = subprocess.run([*_UNSHARE, *_AS_ROOT, "true"], capture_output=True, check=False)
    require(not trial.returncode, "a user namespace")
    with ExitStack() as stack:
        yield Network(stack, hidden)
