"""What holds for the source and the tests as a whole."""

import ast

from tests.support import ROOT


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)


def test_no_module_imports_a_test_module():
    found = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in sorted((ROOT / "tests").rglob("*.py"))
        for name in imported_names(file)
        if ".test_" in f".{name}"
    ]
    assert found == [], "Move what they share to a module whose name does not start with test_."
