"""Finds the conditions in a module's source, and lets a benchmark watch them or overrule them.

A condition is the test of an `if`, a `while`, a conditional expression, a `case` or a
comprehension, the element of an `any` or `all`, or an operand of an `and` or `or` that yields a
truth value. Nothing on disk changes: functions get new code in memory.
"""

import ast
import gc
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple


class Condition(NamedTuple):
    module: str
    span: tuple[int, int, int, int]
    """The first line and column, and the last."""
    text: str


class Change(StrEnum):
    NEGATED = "negated"
    TRUE = "always true"
    FALSE = "always false"

    def of(self, truth: bool) -> bool:
        return not truth if self is Change.NEGATED else self is Change.TRUE


class Fault(NamedTuple):
    condition: Condition
    change: Change

    def __str__(self) -> str:
        module, (line, *_), text = self.condition
        return f"{module.split('.', 2)[-1]}:{line}: {text}: {self.change}"


def faults_in(module: str) -> list[Fault]:
    """Lists each condition negated, and each dropped.

    To drop an operand of `and` makes it true, and of `or` false. A whole test is dropped in both
    ways, since it may guard a refusal as well as an action.
    """
    return [
        Fault(Condition(module, _span(node), ast.unparse(node)), change)
        for node, drops in _conditions(_tree(module)).items()
        for change in (Change.NEGATED, *drops)
    ]


def _tree(module: str) -> ast.Module:
    return ast.parse(Path(import_module(module).__file__).read_text())


def _span(node: ast.expr) -> tuple[int, int, int, int]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _conditions(tree: ast.Module) -> dict[ast.expr, tuple[Change, ...]]:
    found: dict[ast.expr, tuple[Change, ...]] = {}

    def add_operands(node: ast.expr) -> None:
        match node:
            case ast.UnaryOp(ast.Not(), inner) | ast.Call(ast.Name("bool"), [inner]):
                add_operands(inner)
            case ast.BoolOp(operator, operands):
                for operand in operands:
                    found[operand] = (
                        Change.TRUE if isinstance(operator, ast.And) else Change.FALSE,
                    )
                    add_operands(operand)

    for function in (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)):
        is_predicate = isinstance(function.returns, ast.Name) and function.returns.id == "bool"
        for node in ast.walk(function):
            for test in _tests_of(node):
                if not isinstance(test, ast.Constant):
                    found[test] = (Change.TRUE, Change.FALSE)
                    add_operands(test)
            if isinstance(node, ast.Return) and is_predicate and node.value:
                add_operands(node.value)
            elif isinstance(node, ast.BoolOp) and any(map(_is_truth, node.values)):
                add_operands(node)
    asserted = (node for node in ast.walk(tree) if isinstance(node, ast.Assert))
    ignored = {part for statement in asserted for part in ast.walk(statement)}
    return {node: drops for node, drops in found.items() if node not in ignored}


def _tests_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.If(test) | ast.While(test) | ast.IfExp(test):
            return [test]
        case ast.match_case(guard=ast.expr() as guard):
            return [guard]
        case ast.comprehension(ifs=tests):
            return tests
        case ast.Call(ast.Name("any" | "all"), [ast.GeneratorExp(element)]):
            return [element]
    return []


def _is_truth(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.Call(ast.Name("isinstance" | "any" | "all")):
            return True
    return False


Probe = Callable[[int, object], object]
"""A probe takes a condition's index and value, and returns the value to go on with."""


@contextmanager
def probed(conditions: Collection[Condition], probe: Probe) -> Iterator[None]:
    """Sends each evaluation of these conditions through the probe."""
    replacements: dict[tuple[str, str, int], CodeType] = {}
    for name in {condition.module for condition in conditions}:
        module = import_module(name)
        indices = {c.span: index for index, c in enumerate(conditions) if c.module == name}
        tree = ast.fix_missing_locations(_Wrapper(indices).visit(_tree(name)))
        replacements |= {
            _key(code): code for code in _codes(compile(tree, module.__file__, "exec"))
        }
        module.__probe__ = probe
    originals = {
        function: function.__code__
        for function in gc.get_objects()
        if type(function) is FunctionType
        and "<" not in function.__code__.co_qualname  # an inner one comes with the outer one's code
        and _key(function.__code__) in replacements
    }
    for function, code in originals.items():
        function.__code__ = replacements[_key(code)]
    try:
        yield
    finally:
        for function, code in originals.items():
            function.__code__ = code


def _key(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_qualname, code.co_firstlineno


def _codes(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from _codes(inner)


class _Wrapper(ast.NodeTransformer):
    def __init__(self, indices: dict[tuple[int, int, int, int], int]) -> None:
        self._indices = indices

    def visit(self, node: ast.AST) -> ast.AST:
        index = self._indices.get(_span(node)) if isinstance(node, ast.expr) else None
        node = self.generic_visit(node)
        if index is None:
            return node
        call = ast.Call(ast.Name("__probe__", ast.Load()), [ast.Constant(index), node], [])
        return ast.copy_location(call, node)
