import os

import pytest

from referee.bots.process.toolchains import find_toolchains
from tests.bots.process.running import working_sandbox
from tests.cli.bots import write_field
from tests.support import PATIENT, referee


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def install(program, script="true"):
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}")
    program.chmod(0o755)
    return program


def shown(path):
    return any(path.is_relative_to(folder) for folder in find_toolchains().paths)


@pytest.mark.parametrize("folder", ["bin", ".local/bin"])
def test_a_program_in_the_home_folder_brings_nothing_beside_it(home, monkeypatch, folder):
    node = install(home / folder / "node")
    private = [install(node.with_name("backup")), install(node.parent.parent / "share" / "mail")]
    monkeypatch.setenv("PATH", str(node.parent))
    assert shown(node)
    assert not any(map(shown, private))


def test_an_installation_brings_its_libraries_but_not_its_settings(home, monkeypatch):
    node = install(home / "node-20" / "bin" / "node")
    monkeypatch.setenv("PATH", str(node.parent))
    library, settings = install(home / "node-20/lib/npm"), install(home / "node-20/etc/npmrc")
    assert (shown(library), shown(settings)) == (True, False)


def test_a_version_managers_shim_is_replaced_by_the_real_program(home, monkeypatch):
    real = install(home / ".rbenv/versions/3/bin/ruby")
    install(home / ".rbenv/bin/rbenv", f"echo '{real}'")
    shim = install(home / ".rbenv/shims/ruby")
    monkeypatch.setenv("PATH", str(shim.parent))
    assert (shown(real), shown(shim)) == (True, False)
    assert find_toolchains().program_folders[0] == real.parent


def test_a_command_asks_a_version_manager_once_for_all_its_workers(tmp_path):
    working_sandbox()
    real = [install(tmp_path / "node-20/bin" / name) for name in ("node", "npm")]
    install(tmp_path / ".nodenv/bin/nodenv", f"echo $2 >>'{tmp_path}/asked'; echo '{real[0]}'")
    shims = [install(tmp_path / ".nodenv/shims" / each.name) for each in real]
    env = {"PATH": f"{shims[0].parent}:{os.environ['PATH']}"}
    flags = ["--deals", 2, "--jobs", 2, "--sandbox", *PATIENT]
    referee("tournament", *write_field(tmp_path, "ab"), *flags, cwd=tmp_path, env=env)
    assert (tmp_path / "asked").read_text() == "node\n"


def test_rustup_gives_way_to_its_toolchain_and_keeps_its_credentials(home, monkeypatch):
    real = install(home / ".rustup/toolchains/stable/bin/cargo")
    rustup = install(home / ".cargo/bin/rustup", f"echo '{real}'")
    rustup.with_name("cargo").symlink_to(rustup)
    install(rustup.with_name("node"))  # which says nothing of where cargo is
    credentials = install(home / ".cargo/credentials.toml")
    monkeypatch.setenv("PATH", str(rustup.parent))
    assert (shown(real), shown(credentials)) == (True, False)
