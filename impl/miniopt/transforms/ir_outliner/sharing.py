"""Lets regions that differ in their arguments and outputs use one body.

The body is the first region's. A region's outputs go to the pointers in order, so two regions may
want different stores at an exit. Each distinct way to store is a *scheme*, and the call's selector
argument picks one.
"""

from dataclasses import dataclass, field

from miniopt.ir import METADATA, Call, Constant, Function, Instruction, Phi
from miniopt.transforms.ir_outliner.plans import Choice, Plan, choice_of
from miniopt.transforms.ir_outliner.regions import Region, is_swift_error

NO_STORES = -1
"""A region without outputs passes this selector, which matches no case."""


@dataclass(eq=False)
class MergedPhi:
    """A phi of the shared body, standing for an exit phi of each of `regions`."""

    choice: Choice
    name: str
    regions: list[Region] = field(default_factory=list)


Stores = list[tuple[int | MergedPhi, int]]
"""Each store names what is stored, as a canonical number or a phi, and the pointer's index."""
Scheme = dict[int, Stores]
"""A scheme maps each exit to its stores. An exit with nothing to store is absent."""


class Sharing:
    """Describes one outlined function and the regions that call it.

    It follows `deduplicateExtractedSections`.
    """

    def __init__(self, plan: Plan, regions: list[Region]) -> None:
        self.plan = plan
        self.regions = regions
        self.first = regions[0]
        needed = [
            number
            for number, value in enumerate(self.first.values)
            if self.first.is_input(value)
            or (isinstance(value, Constant) and not self.agree_on(number, regions))
        ]
        self.parameters = list(dict.fromkeys(argument_order(plan, self.first) + needed))
        """The canonical numbers of the values that are passed."""
        self.phis: dict[int, list[MergedPhi]] = {}
        """This maps each exit to its merged phis."""
        self.schemes: list[Scheme] = []
        self.selectors = {region: self._selector(region) for region in regions}
        self.has_selector = len(plan.output_sets) > 1 or len(self.schemes) > 1

    def agree_on(self, number: int, regions: list[Region]) -> bool:
        """Tells whether each of the regions has the very value there that the first has."""
        return all(region.values[number] is self.first.values[number] for region in regions)

    def _selector(self, region: Region) -> int:
        """This follows LLVM's `alignOutputBlockWithAggFunc`."""
        scheme: Scheme = {}
        claimed: list[MergedPhi] = []
        for pointer, output in enumerate(region.outputs):
            if isinstance(output, Phi) and output not in region.inside:
                exit = region.targets.index(output.block)
                scheme.setdefault(exit, []).append((self._merge(output, region, claimed), pointer))
                continue
            for exit in region.exits_dominated_by(output.block):
                scheme.setdefault(exit, []).append((region.numbers[output], pointer))
        if not scheme:
            return NO_STORES
        if scheme not in self.schemes:
            self.schemes.append(scheme)
        return self.schemes.index(scheme)

    def _merge(self, phi: Phi, region: Region, claimed: list[MergedPhi]) -> MergedPhi:
        """Finds or adds the phi with the same values from the same blocks in the same order.

        It follows `findOrCreatePHIInBlock`.
        """
        present = self.phis.setdefault(region.targets.index(phi.block), [])
        choice = choice_of(phi, region)
        equal = (other for other in present if other.choice == choice and other not in claimed)
        merged = next(equal, None) if region is not self.first else None
        if merged:
            claimed.append(merged)
        else:
            merged = MergedPhi(choice, phi.name)
            present.insert(len(present) if region is self.first else 0, merged)
        merged.regions.append(region)
        return merged


def argument_order(plan: Plan, region: Region) -> list[int]:
    """Returns the canonical numbers of a region's arguments, in the order that LLVM passes them.

    It assigns places to the inputs in the order of their mentions, but fills those places in the
    order of their uses. The two differ where `a > b` was read as `b < a`. It follows
    `findExtractedInputToOverallInputMapping`.
    """
    places = [value for value in region.candidate.mentioned if region.is_input(value)]
    filled = {
        region.numbers[p]: region.numbers[i] for p, i in zip(places, region.inputs, strict=True)
    }
    return [filled.get(number, number) for number in plan.passed]


def immediates(instruction: Instruction) -> list[int]:
    """Returns the indices of the operands that have to be constants."""
    if instruction.opcode == "getelementptr":
        indices = enumerate(instruction.operands)
        return [index for index, operand in indices if index > 1 and isinstance(operand, Constant)]
    if not isinstance(instruction, Call) or not isinstance(instruction.callee, Function):
        return []
    parameters = enumerate(instruction.callee.arguments)
    return [i for i, p in parameters if "immarg" in p.attributes or p.type is METADATA]


def can_share(region: Region, first: Region) -> bool:
    """Tells whether a valid function can stand for both."""
    if region.is_unentered_loop:
        return False
    if list(map(is_swift_error, region.values)) != list(map(is_swift_error, first.values)):
        return False
    return all(
        mine.operands[index] is theirs.operands[index]
        for mine, theirs in zip(region.instructions, first.instructions, strict=True)
        for index in immediates(mine)
    )
