"""The bots that come with the referee. They are snapshotted and run like anyone else's."""

from pathlib import Path

from referee.bots.manifest import PYTHON
from referee.bots.selection import file_member
from referee.bots.snapshot import Snapshot, manifest_member, script_members, snapshot_of
from referee.errors import InputError, suggest

HOUSE_BOTS = ("random", "greedy", "expert")

_FOLDER = Path(__file__).parent
_SCRIPTS = {"random": "uniform.py", "greedy": "greedy.py"}


def house_snapshot(name: str) -> Snapshot:
    if name not in HOUSE_BOTS:
        raise InputError(f"unknown house bot {name!r}. {suggest(name, HOUSE_BOTS)}")
    if name in _SCRIPTS:
        return snapshot_of(script_members(_FOLDER / _SCRIPTS[name]), name, name)
    modules = [
        file_member(path, path.relative_to(_FOLDER).as_posix())._replace(executable=False)
        for path in (_FOLDER / name).rglob("*.py")
    ]
    return snapshot_of([*modules, manifest_member([PYTHON, "-m", name])], name, name)
