"""Builds the function that a group of regions share.

    newFuncRoot -> the first region's blocks -> [merged phis] -> one stub for each exit

A stub stores the outputs and returns the exit's code. With a selector, the stub is a switch:

    stub -> one output block for each scheme -> final block, which returns
"""

from collections.abc import Mapping, Sequence

from miniopt.ir import (
    I1,
    I16,
    I32,
    PTR,
    VOID,
    Block,
    Builder,
    Constant,
    ConstantInt,
    Function,
    FunctionType,
    Instruction,
    Jump,
    Phi,
    Return,
    Switch,
    Value,
    constant_int,
    with_suffix,
)
from miniopt.transforms.ir_outliner.attributes import shared_attributes, shared_metadata
from miniopt.transforms.ir_outliner.regions import is_swift_error
from miniopt.transforms.ir_outliner.sharing import MergedPhi, Sharing, Stores, immediates


def exit_codes(count: int) -> list[ConstantInt]:
    """Returns the values by which the function reports its exit, or none if there is no choice."""
    if count == 2:
        return [constant_int(I1, 1), constant_int(I1, 0)]
    return [constant_int(I16, code) for code in range(count)] if count > 2 else []


def build_function(sharing: Sharing, name: str) -> Function:
    """Adds the outlined function to the module, and leaves the regions as they are.

    It follows `IROutliner::createFunction` and `fillOverallFunction`.
    """
    return _Body(sharing, name).build()


class _Body:
    def __init__(self, sharing: Sharing, name: str) -> None:
        self._sharing = sharing
        self._first = first = sharing.first
        self._codes = exit_codes(first.exit_count)
        passed = [first.values[number] for number in sharing.parameters]
        types = [value.type for value in passed] + [PTR] * sharing.plan.pointer_count
        types += [I32] * sharing.has_selector
        signature = FunctionType(self._codes[0].type if self._codes else VOID, tuple(types), False)
        self._function = first.function.module.add(Function(name, signature))
        self._function.keywords = ("internal",)
        self._function.attributes = shared_attributes(sharing.regions)
        for value, argument in zip(passed, self._function.arguments, strict=False):
            argument.attributes = ("swifterror",) * is_swift_error(value)
        self._pointers = self._function.arguments[len(passed) :]
        self._values: dict[Value, Value] = dict(zip(passed, self._function.arguments, strict=False))
        """This maps the first region's values to the function's."""
        self._phis: dict[MergedPhi, Phi] = {}
        self._root = self._add_block("newFuncRoot")
        self._blocks = {block: self._add_block(block.name) for block in first.blocks}

    def build(self) -> Function:
        first, sharing = self._first, self._sharing
        head = self._blocks[first.blocks[0]]
        head.name = with_suffix(head.name, "_to_outline")
        self._root.append(Jump(head))
        names = [target.name for target in first.targets] + ["after_outline"] * first.falls_through
        merges = {e: self._add_block(with_suffix(names[e], ".split")) for e in sharing.phis}
        stubs = [self._add_block(with_suffix(name, ".exitStub")) for name in names]
        self._copy_instructions([merges.get(exit, stub) for exit, stub in enumerate(stubs)])
        for exit, block in merges.items():
            for merged in sharing.phis[exit]:
                self._phis[merged] = block.append(self._phi(merged))
            block.append(Jump(stubs[exit]))
        ends = self._select_stores(stubs) if sharing.has_selector else self._store_always(stubs)
        for exit, end in enumerate(ends):
            end.append(Return(self._codes[exit] if self._codes else None))
        return self._function

    def _add_block(self, name: str) -> Block:
        return self._function.add_block(Block(name))

    def _copy_instructions(self, exits: Sequence[Block]) -> None:
        """This follows LLVM's `moveFunctionData`, `replaceArgumentUses` and `replaceConstants`."""
        first = self._first
        columns = zip(*(region.instructions for region in self._sharing.regions), strict=True)
        copies = [self._blocks[column[0].block].append(_common_form(column)) for column in columns]
        self._values.update(zip(first.instructions, copies, strict=True))
        operands: Mapping[Value, Value] = {
            **self._values,
            **{block: self._blocks[block] for block in first.entered},
            **dict(zip(first.targets, exits, strict=False)),
        }
        for copy in copies:
            fixed = immediates(copy)
            for index, operand in enumerate(copy.operands):
                if operand in operands and index not in fixed:
                    copy.set_operand(index, operands[operand])
            if isinstance(copy, Phi):
                copy.blocks = [
                    self._blocks[block] if block in first.branching else self._root
                    for block in copy.blocks
                ]
        if first.falls_through:
            copies[-1].block.append(Jump(exits[-1]))

    def _phi(self, merged: MergedPhi) -> Phi:
        blocks = {self._first.numbers[old]: new for old, new in self._blocks.items()}
        incoming = [
            (self._incoming(merged, value), blocks[block]) for value, block in merged.choice
        ]
        phi = Phi(incoming[0][0].type, incoming)
        phi.name = with_suffix(merged.name, ".ce")
        return phi

    def _incoming(self, merged: MergedPhi, number: int) -> Value:
        value = self._first.values[number]
        # LLVM leaves the first region's constant in a later region's phi. We follow where it may.
        may_stay = self._first not in merged.regions and isinstance(value, Constant)
        if may_stay and self._sharing.agree_on(number, merged.regions):
            return value
        return self._values.get(value, value)

    def _store_always(self, stubs: list[Block]) -> list[Block]:
        for scheme in self._sharing.schemes:
            for exit, stores in scheme.items():
                self._store(stubs[exit], stores)
        return stubs

    def _select_stores(self, stubs: list[Block]) -> list[Block]:
        """This follows LLVM's `createSwitchStatement`."""
        # LLVM lays these blocks out by exit code.
        exits = sorted(range(len(stubs)), key=lambda e: self._codes[e].value if self._codes else 0)
        cases: dict[int, list[tuple[ConstantInt, Block]]] = {exit: [] for exit in exits}
        for selector, scheme in enumerate(self._sharing.schemes):
            for exit in filter(scheme.__contains__, exits):
                block = self._add_block(f"output_block_{selector}_{exits.index(exit)}")
                self._store(block, scheme[exit])
                cases[exit].append((constant_int(I32, selector), block))
        ends = {exit: self._add_block(f"final_block_{n}") for n, exit in enumerate(exits)}
        for exit, stub in enumerate(stubs):
            stub.append(Switch(self._function.arguments[-1], ends[exit], cases[exit]))
            for _, block in cases[exit]:
                block.append(Jump(ends[exit]))
        return [ends[exit] for exit in range(len(stubs))]

    def _store(self, block: Block, stores: Stores) -> None:
        for stored, pointer in stores:
            if isinstance(stored, MergedPhi):
                value: Value = self._phis[stored]
            else:
                value = self._values[self._first.values[stored]]
            Builder(block).store(value, self._pointers[pointer])


def _common_form(column: Sequence[Instruction]) -> Instruction:
    """Copies the first instruction, with only the flags and metadata that all of them have."""
    copy = column[0].clone()
    copy.name = column[0].name
    copy.flags = frozenset.intersection(*(instruction.flags for instruction in column))
    copy.metadata = shared_metadata(column)
    return copy
