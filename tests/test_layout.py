"""What holds for the source and the tests as a whole."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.support import ROOT


def module_name(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imported_names(file):
    """In full, wherever they stand: in a function or under TYPE_CHECKING too."""
    package = ".".join(file.parent.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def test_no_modules_of_the_source_import_each_other_in_a_circle():
    files = {module_name(file): file for file in (ROOT / "referee").rglob("*.py")}
    graph = {
        module: {
            name if name in files else name.rpartition(".")[0] for name in imported_names(file)
        }
        for module, file in files.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_module_imports_a_test_module():
    found = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in sorted((ROOT / "tests").rglob("*.py"))
        for name in imported_names(file)
        if ".test_" in f".{name}"
    ]
    assert found == [], "Move what they share to a module whose name does not start with test_."
