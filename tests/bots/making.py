"""Bot folders, zip files and wheels for the tests of snapshots and builds."""

import zipfile

from referee.bots.build import prepare
from referee.bots.snapshot import take_snapshot
from tests.bots.process.running import PATIENCE

MANIFEST = {"bot.toml": 'run = "{python} bot.py"'}


def folder_of(folder, files):
    """Scripts, which start with #!, are made executable."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(data)
        path.chmod(0o755 if b"#!" in data[:5] else 0o644)
    return folder


def building(folder, script, run="cat made"):
    manifest = f'build = "sh build.sh"\nrun = "{run}"'
    return folder_of(folder, {"bot.toml": manifest, "build.sh": script})


def zip_of(path, files):
    """The keys are names or `ZipInfo`s."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def wheel_of(wheelhouse, name, code):
    about = f"{name}-1.0.dist-info"
    files = {
        f"{name}.py": code,
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/RECORD": "",
    }
    return zip_of(wheelhouse / f"{name}-1.0-py3-none-any.whl", files)


def built(path, sandbox=None, **options):
    return prepare(take_snapshot(path).digest, sandbox=sandbox, **options)


def output_of(program, env=None):
    failure, output = program.start(env or {}).run_to_end(PATIENCE)
    assert failure is None, output
    return output.strip()
