"""A sandboxed command's share of memory, processes and disk."""

import shutil
import textwrap

import pytest

from tests.bots.process.running import outcome, working_sandbox

HOLD = "import time; time.sleep(30)"


FILL = """
def fill(send):
    try:
        while True: send(bytes(65536))
    except BlockingIOError: pass
"""
# Each takes about 100 MB.
KINDS_OF_MEMORY = {
    "heap": "held = b'x' * 100_000_000",
    "four processes": "os.fork(); os.fork(); held = b'x' * 25_000_000",
    "shared pages that were dropped": """
        held = mmap.mmap(-1, 100 << 20)
        for start in range(0, len(held), 1 << 20):
            held.write(bytes(1 << 20))
            held.madvise(mmap.MADV_DONTNEED, start, 1 << 20)
    """,
    "shared pages that were unmapped": """
        held = [mmap.mmap(-1, 10 << 20) for _ in range(10)]
        for each in held:
            each.write(bytes(10 << 20))
            start = ctypes.addressof(ctypes.c_char.from_buffer(each))
            ctypes.CDLL(None).munmap(ctypes.c_void_p(start + 4096), (10 << 20) - 4096)
    """,
    "shared pages of a process that hides": """
        ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE
        held = [mmap.mmap(-1, 10 << 20) for _ in range(10)]
    """,
    "temporary files": """
        for folder in ("/tmp", "/dev/shm"):
            os.posix_fallocate(os.open(folder, os.O_TMPFILE | os.O_RDWR), 0, 50 << 20)
    """,
    "page tables": """
        held = mmap.mmap(-1, 50 << 30, mmap.MAP_PRIVATE, mmap.PROT_READ)
        held.madvise(mmap.MADV_NOHUGEPAGE)
        held[:: 2 << 20]
    """,
    "pipes": """
        os.fork(); os.fork()
        for _ in range(400):
            pipe = os.pipe2(os.O_NONBLOCK)[1]
            fill(lambda data: os.write(pipe, data))
    """,
    "unix sockets": """
        held = [socket.socketpair() for _ in range(400)]
        for sender, _ in held:
            sender.setblocking(False); fill(sender.send); sender.close()
    """,
    "tcp": """
        server, held, sent = socket.create_server(("127.0.0.1", 0)), [], []
        while sum(sent) < 100 << 20 and len(held) < 120:
            held.append(sender := socket.create_connection(server.getsockname()))
            sender.setblocking(False); fill(lambda data: sent.append(sender.send(data)))
    """,
}


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own").mkdir()
    return tmp_path / "own"


@pytest.mark.parametrize("kind", KINDS_OF_MEMORY)
def test_memory_is_capped(own, kind):
    taking = textwrap.dedent(KINDS_OF_MEMORY[kind])
    code = f"import ctypes, mmap, os, socket\n{FILL}\n{taking}\n{HOLD}"
    assert outcome(code, own, working_sandbox(memory_mb=64)) == (
        "over the memory limit of 64 MB",
        "",
    )


def test_shared_mappings_within_the_limit_work_and_count_only_while_they_exist(own):
    code = """
        import mmap, os, time
        for _ in range(5):
            with mmap.mmap(-1, 30 << 20) as shared:
                if not os.fork():
                    shared[:2] = b"hi"
                    os._exit(0)
                os.wait()
                time.sleep(0.05)
                word = shared[:2]
        print(word)
    """
    assert outcome(code, own, working_sandbox(memory_mb=64)) == (None, "b'hi'")


def test_buffers_keep_their_size_and_dev_zero_is_only_read(own):
    code = """
        import fcntl, mmap, os, socket
        unix, option = socket.socket(socket.AF_UNIX), (socket.SOL_SOCKET, socket.SO_SNDBUF)
        before = unix.getsockopt(*option)
        unix.setsockopt(*option, 4 * before)
        print(unix.getsockopt(*option) == before, open("/dev/zero", "rb").read(2) == bytes(2))
        for attempt in (
            lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETPIPE_SZ, 1 << 20),
            lambda: mmap.mmap(os.open("/dev/zero", os.O_RDWR), 4096),
        ):
            try: attempt()
            except OSError: print("refused")
    """
    assert outcome(code, own, working_sandbox()) == (None, "True True\nrefused\nrefused")
    assert outcome(code, own) == (None, "False True")


def test_calls_that_would_get_round_the_count_are_refused(own):
    code = """
        import ctypes, os
        libc, size = ctypes.CDLL(None), ctypes.c_long
        page = ctypes.create_string_buffer(16)
        piece = (ctypes.c_size_t * 2)(ctypes.addressof(page), 16)
        results = [
            libc.vmsplice(os.pipe()[1], piece, 1, 0),
            libc.unshare(0x400),  # CLONE_FILES
            libc.fallocate(os.open("file", os.O_CREAT | os.O_RDWR), 1, size(0), size(16)),
        ]
        print(*(result >= 0 for result in results))
    """
    assert outcome(code, own, working_sandbox(), writable=[own]) == (None, "False False False")
    assert outcome(code, own) == (None, "True True True")


def test_multiprocessing_works(own):
    code = """
        import multiprocessing
        context = multiprocessing.get_context("fork")
        table = context.Array("i", [-1, -2])
        with context.Pool(2) as pool:
            print(pool.map(abs, table[:]))
    """
    assert outcome(code, own, working_sandbox(memory_mb=64)) == (None, "[1, 2]")


def test_memory_shared_after_a_fork_counts_once(own):
    code = "import os, time; held = b'x' * 30_000_000; os.fork(); os.fork(); time.sleep(0.4)"
    assert outcome(code, own, working_sandbox(memory_mb=64)) == (None, "")


def test_one_huge_allocation_fails_at_once(own):
    mapping = "import mmap; mmap.mmap(-1, 2 << 30, mmap.MAP_PRIVATE)"  # never touched
    assert "Cannot allocate memory" in outcome(mapping, own, working_sandbox(memory_mb=64))[1]
    assert outcome(mapping, own) == (None, "")


def test_processes_are_capped(own):
    code = f"import os\nfor _ in range(40):\n  if not os.fork(): break\n{HOLD}"
    failure, _ = outcome(code, own, working_sandbox())
    assert failure == "over the limit of 32 processes or 512 threads"


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_temporary_files_are_capped(own, folder):
    code = f"for n in range(150): open(f'{folder}/{{n}}', 'wb').write(bytes(1 << 20))"
    _, output = outcome(code, own, working_sandbox())
    assert "No space left on device" in output


def test_empty_files_are_not_free(own):
    code = f"for n in range(34_000): open(f'/tmp/{{n}}', 'w').close()\n{HOLD}"
    assert outcome(code, own, working_sandbox())[0] == "over the disk limit of 128 MB"


@pytest.mark.parametrize("then", ["pass", f"[os.remove(file.name) for file in files]; {HOLD}"])
def test_what_is_written_to_a_writable_folder_is_capped(own, then):
    code = f"""
        import os
        files = [open(name, "wb") for name in "ab"]
        for file in files: os.posix_fallocate(file.fileno(), 0, 70 << 20)
        {then}
    """
    failure, _ = outcome(code, own, working_sandbox(), writable=[own])
    shutil.rmtree(own)
    assert failure == "over the disk limit of 128 MB"
