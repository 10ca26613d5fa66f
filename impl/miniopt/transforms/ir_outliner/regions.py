"""Finds the boundary of one candidate: how control and values enter it and leave it.

head:  ...before...           A region may start and stop inside a block. What comes before it
     ┌ region ──────┐         and after it in those blocks is outside. So an edge back to the
b1:  │ ...          ├─ exit   head leaves the region, unless the region starts with its phis.
b2:  └ ...          ┘
       ...after...  ── the last exit
"""

from functools import cached_property

from miniopt.analysis.cfg import depth_first
from miniopt.analysis.similarity import Candidate
from miniopt.ir import TOKEN, Alloca, Argument, Block, Call, Instruction, Phi, Value

_NEED_THEIR_FRAME = (
    *("va_start", "eh.typeid.for", "stacksave", "stackrestore", "localescape", "coro"),
    *("returnaddress", "addressofreturnaddress", "frameaddress", "sponentry"),
    *("experimental.deoptimize", "experimental.guard", "gcroot", "stackprotector"),
)


class Span:
    """The control flow of a run of instructions, as their blocks are at this moment."""

    def __init__(self, instructions: list[Instruction]) -> None:
        self.instructions = instructions
        self.blocks = list(dict.fromkeys([instruction.block for instruction in instructions]))
        self.falls_through = not instructions[-1].is_terminator
        self.branching = dict.fromkeys(self.blocks[: -1 if self.falls_through else None])
        """The blocks whose terminators are inside, in order."""
        self.entered = set(self.blocks[0 if isinstance(instructions[0], Phi) else 1 :])
        """The blocks that a branch reaches without leaving."""
        successors = (successor for block in self.branching for successor in block.successors)
        self.targets = list(dict.fromkeys(s for s in successors if s not in self.entered))
        """These are the blocks that the exits lead to, but for the exit that falls through."""

    @property
    def exit_count(self) -> int:
        return len(self.targets) + self.falls_through

    def entries_of(self, phi: Phi) -> list[int]:
        """Returns the indices of the values that a phi receives from inside."""
        return [index for index, block in enumerate(phi.blocks) if block in self.branching]

    def exits_dominated_by(self, block: Block) -> list[int]:
        """Returns the exits that come after the block, and that no path reaches around it."""
        if self.exit_count == 1 and len(self.blocks) == 1:
            return [0]
        around = self._exits_from(self.blocks[0], avoiding=block)
        return sorted(self._exits_from(block) - around)

    def _exits_from(self, start: Block, avoiding: Block | None = None) -> set[int]:
        def onward(block: Block) -> list[Block]:
            inside = block in self.branching and block is not avoiding
            return [s for s in block.successors if s in self.entered] if inside else []

        reached = set(depth_first(start, onward)[0]) - {avoiding}
        led_to = {s for block in self.branching if block in reached for s in block.successors}
        exits = {index for index, target in enumerate(self.targets) if target in led_to}
        if self.falls_through and self.blocks[-1] in reached:
            exits.add(len(self.targets))
        return exits


class Region(Span):
    """A candidate, with the values that cross its boundary.

    It is valid until the module changes. It follows `OutlinableRegion`.
    """

    def __init__(self, candidate: Candidate) -> None:
        super().__init__(candidate.instructions)
        self.candidate = candidate
        self.function = self.blocks[0].function
        self.values = candidate.values
        self.numbers = dict(zip(self.values, range(len(self.values)), strict=True))
        self.inside = set(self.instructions)

    def is_input(self, value: Value) -> bool:
        return isinstance(value, Argument | Instruction) and value not in self.inside

    @cached_property
    def inputs(self) -> list[Value]:
        """Lists the inputs in the order of their first uses.

        It follows `CodeExtractor::findInputsOutputs`.
        """
        operands = dict.fromkeys([o for i in self.instructions for o in i.operands])
        return [operand for operand in operands if self.is_input(operand)]

    @cached_property
    def exit_phis(self) -> list[Phi]:
        """Lists the phis just outside that choose between edges from inside.

        That choice moves in. It follows `analyzeExitPHIsForOutputUses`.
        """
        phis = (phi for target in self.targets for phi in target.phis)
        return [phi for phi in phis if len(self.entries_of(phi)) > 1]

    @cached_property
    def outputs(self) -> list[Instruction]:
        """Lists the instructions that are used outside once that choice has moved, then
        those phis.

        It follows `findExtractedOutputToOverallOutputMapping`.
        """
        escaping = [i for i in self.instructions if not self.inside.issuperset(i.users)]
        if self.exit_phis:
            escaping = [i for i in escaping if not all(self.absorbs(u, i) for u in i.users)]
        return [*escaping, *self.exit_phis]

    def absorbs(self, user: Instruction, value: Value) -> bool:
        """Tells whether all that `user` does with the value ends up inside."""
        if isinstance(user, Phi) and user in self.exit_phis:
            return all(block in self.branching for v, block in user.incoming if v is value)
        return user in self.inside

    def is_foreign(self, output: Instruction) -> bool:
        """Tells whether an output is a phi that may choose a value which the region never
        mentions.
        """
        return (
            output not in self.inside
            and isinstance(output, Phi)
            and any(output.operands[i] not in self.numbers for i in self.entries_of(output))
        )

    @property
    def _entry_edges(self) -> int:
        """Counts the edges from outside to the first block."""
        return sum(block not in self.branching for block in self.blocks[0].predecessors)

    @property
    def is_unentered_loop(self) -> bool:
        """Tells whether it starts with phis, and nothing but it and its own block leads to them."""
        head = self.blocks[0]
        return isinstance(self.instructions[0], Phi) and all(
            source in self.branching or source is head for source in head.predecessors
        )

    @cached_property
    def obstacle(self) -> str | None:
        """Says why it cannot become a function, or is None if it can.

        It follows `splitCandidate` and `CodeExtractor::isEligible`.
        """
        first, last = self.instructions[0], self.instructions[-1]
        if isinstance(first, Phi) and first is not first.block.instructions[0]:
            return "it starts among a block's phis"
        if isinstance(first, Phi) and self._entry_edges > 1:
            return "its first phis choose between edges from outside"
        if isinstance(last, Phi) and _following(last).opcode in ("phi", "landingpad", "cleanuppad"):
            return "it stops among a block's phis"
        if any(u not in self.inside for block in self.blocks[1:] for u in block.users):
            return "control enters it in the middle"
        if any(isinstance(i, Call) and i.calls(*_NEED_THEIR_FRAME) for i in self.instructions):
            return "it calls an intrinsic that needs the function's own frame"
        if any(value.type is TOKEN for value in (*self.inputs, *self.outputs)):
            return "a token crosses its boundary"
        if sum(map(is_swift_error, self.inputs)) > 1:
            return "it uses two swifterror values, and a function may take only one"
        if any(isinstance(value, Alloca) and self._owns(value) for value in self.inputs):
            return "it has a stack slot to itself"
        return None

    def _owns(self, slot: Alloca) -> bool:
        """Tells whether LLVM's extractor would move the slot and its lifetime in, and lose an
        input.

        It follows `CodeExtractor::findAllocas`.
        """
        outside = [user for user in slot.users if user not in self.inside]
        return (
            self.exit_count == 1
            and len(outside) == 2
            and all(isinstance(user, Call) and user.calls("lifetime") for user in outside)
            and not any(_may_write(i) for i in self.function.instructions() if i not in self.inside)
        )


def _following(phi: Phi) -> Instruction:
    return phi.block.instructions[phi.block.instructions.index(phi) + 1]


def is_swift_error(value: Value) -> bool:
    match value:
        case Argument(attributes=marks) | Alloca(flags=marks):
            return "swifterror" in marks
    return False


def _may_write(instruction: Instruction) -> bool:
    match instruction:
        case Call():
            return not instruction.calls("lifetime")
        case Instruction(opcode="load" | "store", operands=[*_, pointer]):
            return isinstance(pointer, Argument | Instruction) and not isinstance(pointer, Alloca)
    return instruction.opcode in ("invoke", "resume", "atomicrmw", "cmpxchg", "fence")
