"""Prints the files that each file of a package imports from it, as Python's import system finds them.

Usage: imports.py ROOT PACKAGE. None of the package's code runs.
"""

import ast
import json
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Iterator

root, top = Path(sys.argv[1]), sys.argv[2]


def find(name: str) -> ModuleSpec | None:
    parent, _, last = name.rpartition(".")
    if not parent:
        return PathFinder.find_spec(name, [str(root)]) if name == top else None
    package = find(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    return PathFinder.find_spec(last, list(package.submodule_search_locations))


def imported_by(file: Path) -> Iterator[ModuleSpec | None]:
    package = ".".join(file.relative_to(root).parent.parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (find(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (find(f"{module}.{alias.name}") or find(module) for alias in node.names)


graph: dict[str, list[str]] = {
    str(file.relative_to(root)): [str(Path(spec.origin).relative_to(root)) for spec in imported_by(file) if spec and spec.origin]
    for file in (root / top).rglob("*.py")
}
json.dump(graph, sys.stdout)
