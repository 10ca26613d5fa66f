"""Applies a few random edits to a seed: those of the checklist, and some open-ended ones."""

from collections.abc import Callable, Sequence
from functools import partial

from miniopt.ir import (
    BinaryOp,
    Builder,
    Function,
    Module,
    clone_function,
    lanes_of,
    parse_module,
)
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.constants import interesting, signed
from optdiff.strategies.mutation import checklist, literals, reshaping, sites
from optdiff.strategies.mutation.edits import constants, flags, operations, types
from optdiff.strategies.mutation.seeds import Seed
from optdiff.strategies.mutation.sites import Kind

RandomEdit = Callable[[Choices, Function], bool]
"""A random edit tells whether it found a place."""
_ATTEMPTS = 20
_MASKING_OPCODES = ("and", "and", "or", "xor", "add", "shl", "lshr", "ashr", "mul")


def _any_of(kind: Kind, choices: Choices, function: Function) -> bool:
    if edits := list(kind(function)):
        choices.pick(edits)()
    return bool(edits)


def _any_width(choices: Choices, function: Function) -> bool:
    """Narrow widths come often, because all their inputs are tried and constants collide."""
    width = choices.between(2, 8) if choices.chance(0.7) else choices.between(9, 130)
    return _any_of(partial(types.to_widths, widths=[width]), choices, function)


def _any_constant(choices: Choices, function: Function) -> bool:
    if not (options := constants.choices_of_uses(function)):
        return False
    uses = choices.pick(options)
    value, whole = uses[0].value, constants.constants(function)
    width = literals.width_of(value.type)
    if sites.is_integer(value):
        earlier = [signed(constants.value_of(one), width) for one in (choices.pick(whole), uses)]
        bits = interesting(choices, width, earlier)
    elif choices.chance(0.8):
        bits = choices.pick(literals.boundaries(value.type, constants.value_of(uses)))
    else:
        bits = choices.bits(width)
    if any(use.is_shift_amount for use in uses):
        bits %= width
    elif any(use.is_divisor for use in uses):
        bits = bits % (1 << width) or 1
    lanes = lanes_of(value)
    lane = choices.below(len(lanes)) if lanes and choices.chance(0.4) else None
    constants.with_followers(uses, bits, whole if choices.chance(0.5) else (), lane)
    return True


def _computed_argument(choices: Choices, function: Function) -> bool:
    """Passes an argument through an operation with a constant, which makes some bits known."""
    arguments = [one for one in function.arguments if sites.is_integer(one) and one.users]
    if not arguments:
        return False
    argument, opcode = choices.pick(arguments), choices.pick(_MASKING_OPCODES)
    width = literals.width_of(argument.type)
    bits = choices.below(width) if "sh" in opcode else interesting(choices, width)
    constant = literals.number(argument.type, bits)
    computed = Builder(sites.after(argument)).insert(BinaryOp(opcode, constant, constant))
    argument.replace_all_uses_with(computed)
    computed.set_operand(0, argument)
    return True


def _splice(donors: Sequence[Seed], choices: Choices, function: Function) -> bool:
    if not donors:
        return False
    seed = choices.pick(donors)
    donor = parse_module(seed.text).function(seed.function)
    return bool(
        donor and reshaping.can_donate(donor) and reshaping.splice(choices, function, donor)
    )


_SMALL_EDITS: tuple[RandomEdit, ...] = (
    *(_any_constant,) * 12,
    *(partial(_any_of, flags.single_flags), partial(_any_of, operations.predicates)) * 3,
    *(partial(_any_of, operations.opcodes),) * 2,
)
_EDITS: tuple[RandomEdit, ...] = (
    *_SMALL_EDITS,
    *(partial(_any_of, kind) for kind in (*checklist.SINGLES, types.to_vectors)),
    *(_any_width, _computed_argument) * 2,
    reshaping.wrap_in_loop,
)


def _edit(choices: Choices, module: Module, seed: Seed, options: Sequence[RandomEdit]) -> None:
    own = module.function(seed.function)
    assert own is not None
    function = own if choices.chance(0.5) else choices.pick(module.definitions)
    any(choices.pick(options)(choices, function) for _ in range(_ATTEMPTS))


def mutant(choices: Choices, seed: Seed, donors: Sequence[Seed] = ()) -> Seed:
    """Returns the seed after one to three edits, which may splice in the body of a donor."""
    splice: RandomEdit = partial(_splice, donors)
    options = (*_EDITS, splice, splice)
    for _ in range(_ATTEMPTS):
        module = seed.open()
        for _ in range(choices.pick((1, 1, 2, 2, 3))):
            _edit(choices, module, seed, options)
        if (edited := seed.edited(module)) and edited.text != seed.text:
            return edited
    return seed


def with_near_copy(choices: Choices, seed: Seed) -> Seed:
    """Adds a slightly different copy of the function, for passes that compare two."""
    module = seed.open()
    own = module.function(seed.function)
    assert own is not None
    choices.pick(_SMALL_EDITS)(choices, clone_function(own, f"{own.name}.copy")[0])
    return seed.edited(module) or seed
