"""Reads what a setup.py does, without running it."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Iterator

from .switches import last_name, literal


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gives them again when it runs the script
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.parse("")


def _always_run(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        yield statement
        is_main = isinstance(statement, ast.If) and "__name__" in ast.dump(statement.test)
        if is_main or isinstance(statement, (ast.Try, ast.With)):
            yield from _always_run(statement.body)  # type: ignore[attr-defined]


def _imports_torch(node: ast.AST) -> bool:
    if isinstance(node, ast.Import):
        return any(alias.name.partition(".")[0] == "torch" for alias in node.names)
    return isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "torch"


def _count_setups(tree: ast.AST) -> int:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return sum(last_name(call.func) == "setup" for call in calls)


class Script:
    def __init__(self, text: str) -> None:
        self.tree = _parse(text)
        nodes = list(ast.walk(self.tree))
        always = list(_always_run(self.tree.body))
        names = set(map(last_name, nodes))  # an import alone does not count
        self.always_imports_torch = any(map(_imports_torch, always))
        self.may_import_torch = any(map(_imports_torch, nodes))
        self.makes_cuda_extension = "CUDAExtension" in names
        texts = [literal(node) for node in nodes if type(node).__name__ in ("Constant", "Str")]
        words = " ".join(one for one in (*names, *texts) if isinstance(one, str))
        #: It builds a torch extension, and has no word about CUDA.
        self.is_for_cpu = "CppExtension" in names and not re.search(r"(?i)cuda|\.cu\b", words)
        loops = [node for node in nodes if isinstance(node, (ast.For, ast.While))]
        #: Some scripts call `setup` once for each extension.
        self.calls_setup_once = sum(map(_count_setups, [self.tree, *loops])) <= 1
