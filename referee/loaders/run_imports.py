"""`import` for a game of several files, whose modules no other game or version may share.

`import board` in such a game gets the module `referee_modules_KEY.board`, where KEY stands for the
game's folder. So a worker can hold two versions at once, and a game's `random.py` hides nothing.
"""

import builtins
import hashlib
import importlib
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_PREFIX = "referee_modules_"


def private_builtins(folders: Sequence[Path]) -> dict[str, Any]:
    """The `__builtins__` of a game's file, with which it imports from these folders."""
    places = list(dict.fromkeys(str(folder.absolute()) for folder in folders))
    package = _PREFIX + hashlib.sha256(ascii(places).encode()).hexdigest()[:16]
    if package not in sys.modules:
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = places
        sys.modules[package] = module_from_spec(spec)
    if _PrivateFinder not in sys.meta_path:
        sys.meta_path.insert(0, _PrivateFinder)
    importlib.invalidate_caches()  # the cache may have lost the folder, and made it again
    return _builtins_of(package)


def _builtins_of(package: str) -> dict[str, Any]:
    owned: dict[str, bool] = {}

    def private_import(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level and not (globals or {}).get("__package__"):  # from . import x, in the game's file
            return __import__(f"{package}.{name}".rstrip("."), fromlist=fromlist or ())
        top = name.partition(".")[0]
        if not level and top not in owned:
            owned[top] = _is_own(top, package)
        if level or not owned[top]:
            return __import__(name, globals, locals, fromlist or (), level)
        module = __import__(f"{package}.{name}", fromlist=fromlist or ())
        return module if fromlist else sys.modules[f"{package}.{top}"]

    return {**vars(builtins), "__import__": private_import}


def _is_own(name: str, package: str) -> bool:
    if name == "referee" or name in sys.stdlib_module_names:
        return False
    spec = PathFinder.find_spec(f"{package}.{name}", sys.modules[package].__path__)
    # A folder of data, with no __init__.py, hides no installed package.
    return bool(spec and (spec.origin or not PathFinder.find_spec(name)))


class _PrivateLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _builtins_of(self.name.partition(".")[0])
        super().exec_module(module)

    def set_data(self, *_: object, **__: object) -> None:
        """Writes no __pycache__ among the game's files."""


class _PrivateFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _PrivateLoader(name, spec.loader.path)
        return spec
