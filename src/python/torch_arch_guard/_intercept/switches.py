"""Works out, from a build script's own tests of a variable, which value turns that variable on."""

from __future__ import annotations

import ast
import os
import re
from typing import Any, Iterator

_ON_WORDS = ("1", "true", "on", "yes", "y")
_OFF_WORDS = ("0", "false", "off", "no", "n")
_TEXT_METHODS = ("lower", "upper", "casefold", "strip", "startswith")
_FUNCTIONS: dict[str, Any] = {"int": int, "bool": bool, "str": str}
_FUNCTIONS["strtobool"] = lambda text: (_OFF_WORDS + _ON_WORDS).index(text.lower()) >= 5
_UNKNOWN = object()


def literal(node: Any) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _UNKNOWN


def last_name(node: ast.AST) -> str:
    """This is "getenv" for both `getenv` and `os.getenv`."""
    return getattr(node, "attr", getattr(node, "id", ""))


def _variable_read_by(node: ast.AST) -> str:
    key: Any = None
    if isinstance(node, ast.Call) and node.args:
        owner = last_name(getattr(node.func, "value", node))
        if last_name(node.func) == "getenv" or (owner, last_name(node.func)) == ("environ", "get"):
            key = node.args[0]
    elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        if last_name(node.value) == "environ":  # before Python 3.9, an Index wraps the key
            key = node.slice.value if type(node.slice).__name__ == "Index" else node.slice  # type: ignore[attr-defined]
    elif isinstance(node, ast.Compare) and last_name(node.comparators[0]) == "environ":
        key = node.left
    name = literal(key) if key is not None else ""
    return name if isinstance(name, str) and name.isidentifier() else ""


class _Script:
    def __init__(self, tree: ast.AST) -> None:
        self.nodes = list(ast.walk(tree))
        self.parents = {child: one for one in self.nodes for child in ast.iter_child_nodes(one)}

    def tests_of(self, node: ast.AST, steps: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
        """Follows a value to each test of it. A test is the steps that compute its result."""
        parent = self.parents[node]
        step = self._step(node, parent)
        if isinstance(node, ast.Compare):
            yield steps
        elif step is not None:
            call = self.parents[parent] if isinstance(parent, ast.Attribute) else parent
            yield from self.tests_of(call, (*steps, step))
        elif isinstance(parent, (ast.BoolOp, ast.UnaryOp)) or getattr(parent, "test", 0) is node:
            yield (*steps, bool)
        elif isinstance(parent, (ast.Assign, ast.AnnAssign)) and len(steps) < 20:
            target = parent.targets[0] if isinstance(parent, ast.Assign) else parent.target
            for use in self._uses_of(last_name(target), parent):
                yield from self.tests_of(use, (*steps, lambda value: value))

    def _uses_of(self, name: str, assignment: Any) -> list[ast.AST]:
        inside = set(ast.walk(assignment))
        line = assignment.lineno
        return [
            node
            for node in self.nodes
            if isinstance(getattr(node, "ctx", None), ast.Load)
            and name == last_name(node) != ""
            and node not in inside
            # After `v = v.strip()`, only later lines see the new value.
            and (
                getattr(node, "lineno", 0) > line
                or name not in map(last_name, ast.walk(assignment.value))
            )
        ]

    def _step(self, node: ast.AST, parent: ast.AST) -> Any:
        if isinstance(parent, ast.Attribute) and parent.attr in _TEXT_METHODS:
            method = parent.attr
            arguments = [literal(one) for one in getattr(self.parents[parent], "args", ())]
            return lambda value: getattr(value, method)(*arguments)
        if isinstance(parent, ast.Call) and parent.args == [node]:
            return _FUNCTIONS.get(last_name(parent.func))
        if isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or):
            default = literal(parent.values[-1])
            if parent.values[:-1] == [node] and default is not _UNKNOWN:
                return lambda value: value or default
        if isinstance(parent, ast.Compare) and len(parent.ops) == 1:
            return _comparison(parent, node)
        return None


def _comparison(compare: ast.Compare, node: ast.AST) -> Any:
    """A negated comparison needs no care, as only the differences between results count."""
    other = literal(compare.comparators[0] if compare.left is node else compare.left)

    def step(value: Any) -> bool:
        if other is _UNKNOWN:
            raise ValueError
        if isinstance(compare.ops[0], (ast.In, ast.NotIn)):
            return value in other if compare.left is node else other in value
        if isinstance(compare.ops[0], (ast.Gt, ast.LtE)):
            return bool(value > other)
        if isinstance(compare.ops[0], (ast.GtE, ast.Lt)):
            return bool(value >= other)
        return bool(value == other)

    step.other = other  # type: ignore[attr-defined]
    return step


def _result(read: ast.AST, test: tuple[Any, ...], word: str | None) -> Any:
    """`word` is the variable's value, or None if it is unset."""
    value: Any = word
    if isinstance(read, ast.Compare):
        return word is not None
    if word is None and isinstance(read, ast.Call):
        defaults = [*read.args[1:], *(keyword.value for keyword in read.keywords)]
        value = literal(defaults[0]) if defaults else None
    if value is _UNKNOWN:
        return _UNKNOWN
    try:
        for step in test:
            value = step(value)
    except (ValueError, TypeError, AttributeError):
        return _UNKNOWN
    return value


def _turns_on(word: str, tests: list[tuple[ast.AST, tuple[Any, ...]]]) -> bool:
    """Some test must tell the word from "off", and none may change as it would for "off".

    Where all tests only ask whether the variable is set, any word will do.
    """
    tells_from_off, changes_as_off, only_asks_if_set = False, False, bool(tests)
    for read, test in tests:
        unset, now = _result(read, test, None), _result(read, test, word)
        if now is _UNKNOWN or (unset is _UNKNOWN and getattr(read, "args", ())[1:]):
            return False
        for_off = {_result(read, test, one) for one in _spellings(_OFF_WORDS)} - {_UNKNOWN}
        is_alike = for_off == {now} == {_result(read, test, "other")}
        asks_if_set = is_alike and now != unset and not _names_a_word(test)
        only_asks_if_set = only_asks_if_set and asks_if_set
        if now != unset and not asks_if_set:
            tells_from_off = tells_from_off or for_off != {now}
            changes_as_off = changes_as_off or (for_off == {now} and unset is not _UNKNOWN)
    return only_asks_if_set or (tells_from_off and not changes_as_off)


def _names_a_word(test: tuple[Any, ...]) -> bool:
    """Whether it compares the value with some text, as opposed to None or nothing."""
    return any(getattr(step, "other", None) for step in test)


def _spellings(words: tuple[str, ...]) -> list[str]:
    return [spelling for word in words for spelling in (word, word.upper(), word.capitalize())]


def variables_read_by(tree: ast.AST) -> list[str]:
    """A name in capitals that is passed to a function counts too, as in `flag("ONLY_CPU")`."""
    names = [_variable_read_by(node) for node in ast.walk(tree)]
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
    texts = [literal(call.args[0]) for call in calls]
    names += [one for one in texts if isinstance(one, str) and re.fullmatch(r"[A-Z]+_[A-Z_]+", one)]
    return list(dict.fromkeys(filter(None, names)))


def value_that_turns_on(tree: ast.AST, name: str) -> str:
    """Empty if the script does not show one, or if the variable is on while it is unset."""
    script = _Script(tree)
    reads = [node for node in script.nodes if _variable_read_by(node) == name]
    for read in reads:
        if any(str(literal(one)).lower() in _ON_WORDS for one in getattr(read, "args", ())[1:]):
            return ""
    tests = [(read, test) for read in reads for test in script.tests_of(read)]
    return next((word for word in _spellings(_ON_WORDS) if _turns_on(word, tests)), "")


def turn_on(tree: ast.AST, names: list[str]) -> list[str]:
    """Sets those that the user left unset, where the value is known, and returns their names."""
    values = {name: value_that_turns_on(tree, name) for name in names if name not in os.environ}
    os.environ.update({name: value for name, value in values.items() if value})
    return [name for name, value in values.items() if value]
