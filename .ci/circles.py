#!/usr/bin/env python3
"""Fails if Rust files import each other in a circle: circles.py [FOLDER]

A name that is re-exported counts as imported from the file that defines it, so a `mod.rs` that only
lists and re-exports is in no circle.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL
)
USE = re.compile(r"\b(pub(?:\([^)]*\))?\s+)?use\s+([^;<]+);")


def leaves(tokens: Iterator[str], stem: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each name that a `use` brings in, with its path."""
    path, alias = stem, ""
    for token in tokens:
        if token == "{":
            yield from leaves(tokens, path)
            path = stem
        elif token in ",};":
            if path is not stem:
                yield alias or path[-1], path
            if token != ",":
                return
            path, alias = stem, ""
        elif token == "as":
            alias = next(tokens)
        else:
            path = [*path] if token == "self" and path else [*path, token]


def without_inline_modules(code: str) -> str:
    while found := re.search(r"\bmod\s+\w+\s*\{", code):
        end, depth = found.end(), 1
        while depth:
            depth += {"{": 1, "}": -1}.get(code[end], 0)
            end += 1
        code = code[: found.start()] + code[end:]
    return code


class Module:
    def __init__(self, file: Path, parent: "Module | None" = None) -> None:
        self.file, self.parent = file, parent or self
        self.root: Module = parent.root if parent else self
        code = without_inline_modules(NOT_CODE.sub(" ", file.read_text(encoding="utf-8")))
        self.body = re.sub(r"\bpub\(in [^)]*\)|\bmod\s+\w+\s*;", " ", USE.sub(" ", code))
        self.uses = [
            (bool(public), name, path)
            for public, tree in USE.findall(code)
            for name, path in leaves(iter(re.findall(r"\w+|[{},;*]", tree + ";")), [])
        ]
        folder = file.parent if file.name == "mod.rs" or not parent else file.with_suffix("")
        self.children = {
            name: Module(child, self)
            for name in re.findall(r"\bmod\s+(\w+)\s*;", code)
            for child in (folder / f"{name}.rs", folder / name / "mod.rs")
            if child.exists()
        }

    def all(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.all()

    def defines(self, name: str) -> bool:
        kinds = "struct|enum|trait|type|const|static|fn|macro_rules!"
        return bool(re.search(rf"\b({kinds})\s+{re.escape(name)}\b", self.body))

    def find(self, path: list[str], is_start: bool = True, depth: int = 0) -> "Module | None":
        """The module that defines what a path names, unless that is in another crate."""
        if not path:
            return self
        if depth > 32:
            return None
        first, *rest = path
        known = {"crate": self.root, "super": self.parent, "self": self} | self.children
        if first in known:
            return known[first].find(rest, False, depth + 1)
        for _, name, source in self.uses:
            if name == first and source[0] != first:
                return self.find(source + rest, True, depth + 1)
        if is_start:
            return None
        globs = (source[:-1] for _, name, source in self.uses if name == "*")
        found = (self.find([*source, *path], True, depth + 8) for source in globs)
        return next((it for it in found if it and it.defines(first)), self)

    def imports(self) -> set[Path]:
        words = set(re.findall(r"\w+", self.body))
        paths = [path for public, name, path in self.uses if not public or name in words]
        paths += [it.split("::") for it in re.findall(r"(?<![\w:])\w+(?:::\w+)+", self.body)]
        return {found.file for path in paths if (found := self.find(path))} - {self.file}


def circles(root: Module) -> Iterator[list[Path]]:
    graph = {module.file: module.imports() for module in root.all()}
    while True:
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            graph[circle[-2]].discard(circle[-1])
            yield circle


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path()
    crates = (it.parent for depth in range(3) for it in folder.glob("*/" * depth + "Cargo.toml"))
    patterns = "src/lib.rs", "src/main.rs", "src/bin/*/main.rs", "tests/*/main.rs"
    roots = [Module(file) for crate in crates for it in patterns for file in crate.glob(it)]
    found = [" -> ".join(map(str, circle)) for root in roots for circle in circles(root)]
    if not roots:
        sys.exit(f"there is no crate in {folder}")
    if found:
        sys.exit("These files import each other in a circle:\n" + "\n".join(found))


if __name__ == "__main__":
    main()
