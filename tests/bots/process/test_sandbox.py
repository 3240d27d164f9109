"""Each thing that the sandbox stops, tried on files and servers of the test's own making."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import require_sandbox, spawn
from referee.errors import InputError, MachineError
from referee.files import cache_folder
from tests.bots.process.running import PATIENCE, first_line, outcome, python, working_sandbox
from tests.support import require


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "model").write_text("weights")
    return tmp_path / "own"


def works(statement, cwd, sandbox, **options):
    """Whether the statement runs with no error from the system."""
    code = f"import os, socket\ntry: {statement}\nexcept OSError: print(False)\nelse: print(True)"
    failure, output = outcome(code, cwd, sandbox, **options)
    assert failure is None, output
    return output == "True"


def reading(path):
    return f"open({str(path)!r}).read()"


def assert_stopped(statement, own, **settings):
    assert not works(statement, own, working_sandbox(**settings))
    assert works(statement, own, None), "it fails without the sandbox too, which shows nothing"


def test_a_bot_reads_its_own_files_and_cannot_change_them(own):
    assert works(reading("model"), own, working_sandbox())
    assert_stopped("open('model', 'w')", own)
    assert_stopped("os.mkdir('notes')", own)


def test_a_build_changes_its_own_folder_and_no_other(own):
    options = {"writable": [own], "building": True}
    assert works("open('bot', 'w').write('built')", own, working_sandbox(), **options)
    assert (own / "bot").read_text() == "built"
    works("open('../beside', 'w')", own, working_sandbox(), **options)
    assert not (own.parent / "beside").exists()


def test_other_files_are_not_there_even_by_a_link(own):
    (own.parent / "secret").write_text("seed")
    (own / "link").symlink_to(own.parent / "secret")
    assert_stopped(reading(own.parent / "secret"), own)
    assert_stopped(reading("link"), own)


def test_sandbox_paths_can_be_read_and_not_written(own, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    (shared / "table").write_text("openings")
    (tmp_path / "link").symlink_to(shared)
    paths = (str(tmp_path / "link"),)
    assert works(reading(tmp_path / "link" / "table"), own, working_sandbox(paths=paths))
    assert_stopped(f"open({str(shared / 'table')!r}, 'w')", own, paths=paths)


def test_the_database_and_the_cache_stay_hidden_inside_a_shared_folder(own, tmp_path):
    other_bot = cache_folder() / "other-bot"
    other_bot.parent.mkdir(exist_ok=True)
    for path in (tmp_path / "my.db", tmp_path / "my.db-wal", tmp_path / "notes", other_bot):
        path.write_text("text")
    settings = {"paths": (str(tmp_path), str(cache_folder())), "hidden": (str(tmp_path / "my.db"),)}
    assert works(reading(tmp_path / "notes"), own, working_sandbox(**settings))
    for path in (tmp_path / "my.db", tmp_path / "my.db-wal", other_bot):
        assert_stopped(reading(path), own, **settings)


def test_a_program_in_sandbox_paths_is_on_the_path(own, tmp_path):
    tool = tmp_path / "language" / "bin" / "interpret"
    tool.parent.mkdir(parents=True)
    tool.write_text("#!/bin/sh\necho interpreted")
    tool.chmod(0o755)
    sandbox = working_sandbox(paths=(str(tmp_path / "language"),))
    process = spawn(["interpret"], cwd=own, env={}, sandbox=sandbox)
    assert process.run_to_end(PATIENCE) == (None, "interpreted\n")


def test_only_the_temporary_folders_can_be_written(own):
    code = """
        import os
        mounts = [line.split()[4] for line in open("/proc/self/mountinfo")]
        print(*sorted(path for path in mounts if os.path.isdir(path) and os.access(path, os.W_OK)))
    """
    failure, writable = outcome(code, own, working_sandbox())
    assert (failure, {*writable.split()} - {"/dev/pts"}) == (None, {"/dev/shm", "/tmp"})


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_a_temporary_folder_is_private_to_one_process(own, folder):
    note = Path(folder, f"deal-{secrets.token_hex(8)}")
    code = f"open({str(note)!r}, 'w').close(); print('written'); input()"
    with python(code, own, working_sandbox()) as writer:
        assert first_line(writer) == "written"
        assert not note.exists()
        assert not works(reading(note), own, working_sandbox())


def test_a_server_on_loopback_is_out_of_reach(own):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert_stopped(f"socket.create_connection({server.getsockname()})", own)


def test_loopback_is_the_only_network_interface(own):
    code = "import socket; print([name for _, name in socket.if_nameindex()])"
    assert outcome(code, own, working_sandbox()) == (None, "['lo']")


def test_a_unix_socket_is_reached_only_where_it_is_given(own, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    for address in (f"\0referee-test-{secrets.token_hex(8)}", str(folder / "s")):
        connecting = f"socket.socket(socket.AF_UNIX).connect({address!r})"
        with socket.create_server(address, family=socket.AF_UNIX):
            assert_stopped(connecting, own)
            given = works(connecting, own, working_sandbox(), readable=[folder])
            assert given == address.startswith("/")


def test_other_processes_cannot_be_seen(own):
    code = "import os; print([name for name in os.listdir('/proc') if name.isdigit()])"
    assert outcome(code, own, working_sandbox()) == (None, "['1', '2']")
    assert_stopped(f"os.kill({os.getpid()}, 0)", own)


def test_the_supervisor_cannot_be_read_or_killed(own):
    assert_stopped("open(f'/proc/{os.getppid()}/environ').read()", own)
    code = "import os; os.kill(os.getppid(), 9); raise SystemExit(5)"
    assert outcome(code, own, working_sandbox()) == ("exit status 5", "")


def test_nothing_of_the_referees_environment_gets_in(own, monkeypatch):
    monkeypatch.setenv("ORGANISERS_PASSWORD", "swordfish")
    failure, output = outcome("import os; print(os.environ)", own, working_sandbox())
    assert failure is None
    assert "swordfish" not in output
    assert "'HOME': '/tmp'" in output


def test_a_bot_has_no_privileges_and_cannot_gain_any(own):
    _, status = outcome(f"print({reading('/proc/self/status')})", own, working_sandbox())
    assert {"CapEff:\t" + "0" * 16, "NoNewPrivs:\t1", "Seccomp:\t2"} <= set(status.splitlines())
    new_user_namespace = "import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))"
    assert outcome(new_user_namespace, own, working_sandbox()) == (None, "-1")


def test_memory_that_no_process_is_charged_for_is_refused(own):
    code = "import ctypes; print(ctypes.CDLL(None).memfd_create(b'store', 0) > 0)"
    assert outcome(code, own, working_sandbox()) == (None, "False")
    assert outcome(code, own) == (None, "True")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["node", "-e", "console.log('ünï')"],
        ["java", "Hello.java"],
        ["sh", "-c", "go version >&2 && echo ünï"],
        ["sh", "-c", "cargo --version >&2 && echo ünï"],
    ],
    ids=["node", "java", "go", "cargo"],
)
def test_toolchains_start_under_the_default_limits(own, command):
    tool = command[-1].split()[0] if command[0] == "sh" else command[0]
    require(shutil.which(tool), tool)
    (own / "Hello.java").write_text(
        'class Hello { public static void main(String[] a) { System.out.println("ünï"); } }'
    )
    with spawn(command, cwd=own, env={}, sandbox=working_sandbox()) as process:
        assert first_line(process) == "ünï"


def test_without_bubblewrap_nothing_runs_and_the_refusal_says_how_to_get_it(own, monkeypatch):
    monkeypatch.setenv("PATH", str(own))
    with pytest.raises(InputError, match="apt install bubblewrap"):
        require_sandbox()
    with pytest.raises(MachineError, match="bwrap"):
        python("open('ran', 'w')", own, Sandbox())
    assert not (own / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is only looked for on Linux")
def test_a_bubblewrap_that_cannot_work_is_quoted(own, monkeypatch):
    (own / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    (own / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(own))
    with pytest.raises(InputError, match=r"bwrap: No permissions.*User namespaces"):
        require_sandbox()


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is only looked for on Linux")
def test_a_stand_in_for_bubblewrap_that_confines_nothing_runs_nothing(own, monkeypatch):
    (own / "bwrap").write_text(
        """#!/bin/bash
        while [ $# -gt 0 ] && [ "$1" != -- ]; do
            [ "$1" = --info-fd ] && echo "{\\"child-pid\\": $$}" >&"$2"
            shift
        done
        shift
        exec "$@"
        """
    )
    (own / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(own), prepend=os.pathsep)
    with pytest.raises(InputError, match=r"did not confine it\. Put the real bubblewrap first"):
        require_sandbox()
    with pytest.raises(MachineError, match="did not confine it"):
        python("open('ran', 'w')", own, Sandbox())
    assert not (own / "ran").exists()


def test_a_missing_sandbox_path_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"sandbox_paths: .*absent does not exist"):
        require_sandbox(Sandbox(paths=(str(tmp_path / "absent"),)))


def pose_as_bubblewrap(version, folder, monkeypatch):
    """The real one, behind a script that knows only the options of an old version."""
    working_sandbox()
    (folder / "bwrap").write_text(
        f"""#!/bin/sh
        case " $* " in
            " --version ") echo bubblewrap {version}; exit;;
            *" --size "* | *" --disable-userns "*) echo "bwrap: Unknown option" >&2; exit 1;;
        esac
        exec {shutil.which("bwrap")} "$@"
        """
    )
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def test_an_old_bubblewrap_gives_no_namespaces_and_no_more_disk(own, monkeypatch):
    pose_as_bubblewrap("0.6.1", own, monkeypatch)
    code = """
        import ctypes, os, platform, time
        libc, new_user = ctypes.CDLL(None), 0x10000000
        clone = {"x86_64": 56, "aarch64": 220}[platform.machine()]
        clone3 = 435, (ctypes.c_uint64 * 8)(new_user), 64
        print(libc.unshare(new_user), libc.syscall(clone, new_user, 0, 0, 0), libc.syscall(*clone3))
        for name in "ab":
            os.posix_fallocate(os.open(f"/tmp/{name}", os.O_CREAT | os.O_RDWR), 0, 70 << 20)
        time.sleep(30)
    """
    assert outcome(code, own, Sandbox()) == ("over the disk limit of 128 MB", "-1 -1 -1")


def test_too_old_a_bubblewrap_is_named_with_the_version_needed(own, monkeypatch):
    pose_as_bubblewrap("0.3.1", own, monkeypatch)
    with pytest.raises(InputError, match=r"bubblewrap 0\.3\.1, .* needs 0\.4 or later.*conda"):
        require_sandbox()


def test_odd_paths_reach_the_command_whatever_the_locale(tmp_path):
    working_sandbox()
    require(shutil.which("localedef"), "localedef")
    latin = tmp_path / "latin"
    made = subprocess.run(["localedef", "-i", "C", "-f", "ISO-8859-1", latin], capture_output=True)
    require(latin.exists() and made.returncode < 2, "the locales package")
    folder = tmp_path / "a: Zoë 李"
    (folder / "bin").mkdir(parents=True)
    (folder / "model").write_text("weights")
    script = """if True:
        import pathlib, sys
        from referee.bots.process.sandbox import Sandbox
        from referee.bots.process.sandbox import search_path
        from referee.bots.process.start import spawn
        assert sys.getfilesystemencoding() == "iso8859-1"
        folder = pathlib.Path(sys.argv[1])
        for sandbox in (None, Sandbox(paths=(str(folder),))):
            argv, env = ["/bin/cat", str(folder / "model")], {"NAME": "\\u674e"}
            print(*spawn(argv, cwd=folder, env=env, sandbox=sandbox).run_to_end(120))
        print(all(name.startswith("/") for name in search_path(sandbox).split(":")))
    """
    env = {**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": "latin", "PYTHONUTF8": "0"}
    done = subprocess.run([sys.executable, "-c", script, folder], env=env, capture_output=True)
    assert done.stdout == b"None weights\nNone weights\nTrue\n", done.stderr
