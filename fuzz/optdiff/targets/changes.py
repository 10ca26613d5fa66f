"""Tells how far opt has changed a function, and so whether the case has tested the pass."""

import copy
import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from miniopt.ir import (
    I1,
    Function,
    Global,
    InvalidIR,
    Module,
    Phi,
    parse_module,
    print_module,
)
from miniopt.ir.reader import in_any_syntax, llvm_binding
from miniopt.ir.structure import Matcher
from optdiff.model.pipelines import parse

_GLOBAL = re.compile(r'@"?((?<=")[^"]*|[-\w.$]+)')
_PROCESSOR = re.compile(r'"(?:target-cpu|target-features|tune-cpu)"=')


class Change(Enum):
    NONE = auto()
    MERGED = auto()
    """The function is the same, but uses an equal copy of an internal global that is now gone."""
    CANONICALISED = auto()
    """Only loop-simplify and LCSSA have acted, which opt runs before any loop pass."""
    TRANSFORMED = auto()


class Changes:
    """Compares the functions of a module with those of opt's output."""

    def __init__(self, source: Module, output: Module, passes: str) -> None:
        self._source, self._output = source, output
        self._as_they_are = Matcher(source, output)
        self._gone = source.globals.keys() - output.globals.keys()
        self._doubtful: dict[Function, bool] = {}
        self._only_canonicalises = all(s.name in ("lcssa", "loop-simplify") for s in parse(passes))

    def of(self, name: str) -> Change:
        before, after = self._source.function(name), self._output.function(name)
        if not (before and after):
            return Change.TRANSFORMED
        if self._as_they_are.same(before, after):
            is_merged = self._gone and any(item.name in self._gone for item in _mentioned(before))
            return Change.MERGED if is_merged else Change.NONE
        if self._may_be_canonical(before) and self._canonical and self._canonical.same_named(name):
            return Change.CANONICALISED
        return Change.TRANSFORMED

    def _may_be_canonical(self, before: Function) -> bool:
        if before not in self._doubtful:
            after = self._output.function(before.name)
            self._doubtful[before] = bool(
                after
                and not self._only_canonicalises
                and _may_reach_loop(before)
                and _operations(before) == _operations(after)
                and not self._as_they_are.same(before, after)
            )
        return self._doubtful[before]

    @cached_property
    def _canonical(self) -> Matcher | None:
        """Compares the doubtful functions once the loops of both sides are in canonical form."""
        visible = (function for function in self._source.definitions if not function.is_local)
        settled = {function.name for function in visible if not self._may_be_canonical(function)}
        texts = (_printed_without(module, settled) for module in (self._source, self._output))
        try:
            source, output = (parse_module(in_any_syntax(_canonicalised, text)) for text in texts)
        except InvalidIR:  # a later release has printed what only it can read
            return None
        return Matcher(source, output)


def _printed_without(module: Module, names: set[str]) -> str:
    """Prints a module without the functions of these names, unless it cannot do without them."""
    part = copy.copy(module)
    part.globals = {k: item for k, item in module.globals.items() if k not in names or item.users}
    text = print_module(part)
    is_whole = names.difference(part.globals).isdisjoint(_GLOBAL.findall(text))
    return text if is_whole else print_module(module)


def _mentioned(function: Function) -> Iterator[Global]:
    operands = (operand for item in function.instructions() for operand in item.operands)
    return (operand for operand in operands if isinstance(operand, Global))


def _may_reach_loop(function: Function) -> bool:
    """Whether a branch leads backward in the text, or an internal global may lead to other code."""
    seen = set()
    for block in function.blocks:
        seen.add(block)
        if not seen.isdisjoint(block.successors):
            return True
    return any(item.is_local for item in _mentioned(function))


def _operations(function: Function) -> Counter[object]:
    """Counts the instructions of the kinds that the canonical form neither adds nor removes."""
    return Counter(
        (item.opcode, item.type, item.flags)
        for block in function.blocks
        for item in block.instructions[:-1]
        if item.type is not I1 and not isinstance(item, Phi)
    )


def _canonicalised(text: str) -> str:
    # The passes run for this machine, whose back end aborts on another machine's processor.
    text = _PROCESSOR.sub('"target-ignored"=', text)
    llvm = llvm_binding()
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    passes = llvm.create_new_module_pass_manager()
    passes.add_loop_simplify_pass()
    passes.add_lcssa_pass()
    with llvm.create_context() as context:
        try:
            module = llvm.parse_assembly(text, context)
        except RuntimeError as error:
            raise InvalidIR(str(error)) from None
        with module, builder, passes:
            passes.run(module, builder)
            return str(module)
