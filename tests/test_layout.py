"""What holds for the source and the tests as a whole."""

import ast
import re
from collections import defaultdict
from itertools import product

from tests.support import ROOT

UNRELATED = {"Score", "Store"}  # everyday words that nobody takes for each other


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


def defined_types(file):
    """Its classes and type aliases. A private one's underscore is no difference to a reader."""
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name.lstrip("_")
        elif isinstance(node, ast.Assign):
            yield from re.findall(r"^_*((?:[A-Z][a-z]+)+)$", ast.unparse(node.targets[0]))


def test_no_two_types_share_a_name_or_differ_by_one_letter():
    bearers = defaultdict(set)  # by a name with any letter in one place, or with one more
    for file in sorted((ROOT / "referee").rglob("*.py")):
        for name in defined_types(file) if file.parent.name != "v1" else ():
            for at, dropped in product(range(len(name) + 1), (0, 1)):
                bearers[f"{name[:at]}?{name[at + dropped :]}"].add(
                    (name, str(file.relative_to(ROOT)))
                )
    alike = {tuple(sorted(found)) for found in bearers.values() if len(found) > 1}
    assert {found for found in alike if {name for name, _ in found} != UNRELATED} == set()
