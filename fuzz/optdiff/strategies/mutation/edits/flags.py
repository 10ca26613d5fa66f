"""Edits of the flags that make poison or allow fast math."""

from collections.abc import Iterator
from functools import partial

from miniopt.ir import Call, FCmp, Flags, Function, Instruction, Phi, Select, constant_int
from miniopt.ir.opcodes import FLOAT_BINARY_OPCODES
from optdiff.strategies.mutation import sites
from optdiff.strategies.mutation.literals import bits_of
from optdiff.strategies.mutation.sites import Edit, together

_POISON_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl", "trunc"), ("nuw", "nsw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys(("zext", "uitofp"), ("nneg",)),
    "or": ("disjoint",),
    "icmp": ("samesign",),
    "getelementptr": ("inbounds", "nusw", "nuw"),
}
_FLOAT_FACTS = ("nnan", "ninf", "nsz")
# These allow another value, so the oracle can hold an instruction that has one to very little.
_FLOAT_REWRITES = ("reassoc", "arcp", "contract", "afn")
_POISON_ARGUMENT = "is-poison"
"""This stands for the second argument of `abs`, `ctlz` and `cttz`, which acts as a flag."""


def allowed(instruction: Instruction) -> tuple[str, ...]:
    """Returns the flags that the instruction may have."""
    if sites.operation(instruction) in ("abs", "ctlz", "cttz"):
        return (_POISON_ARGUMENT,)
    computes = instruction.opcode in (*FLOAT_BINARY_OPCODES, "fneg", "fpext", "fptrunc")
    passes_on = isinstance(instruction, Select | Phi | Call) and sites.is_float(instruction)
    if computes or passes_on or isinstance(instruction, FCmp):
        return _FLOAT_FACTS + _FLOAT_REWRITES
    return _POISON_FLAGS.get(instruction.opcode, ())


def _flags_of(instruction: Instruction) -> Flags:
    if _POISON_ARGUMENT in allowed(instruction):
        return frozenset([_POISON_ARGUMENT] if bits_of(instruction.operands[1]) else [])
    return frozenset(allowed(instruction)) if "fast" in instruction.flags else instruction.flags


def _set(instruction: Instruction, flags: Flags) -> None:
    if _POISON_ARGUMENT in allowed(instruction):
        instruction.set_operand(1, constant_int(1, bool(flags)))
    else:
        instruction.flags = flags


def _flagged(function: Function) -> list[Instruction]:
    return [instruction for instruction in function.instructions() if allowed(instruction)]


def single_flags(function: Function) -> Iterator[Edit]:
    """Turns one flag on or off. Of the flags that allow rewrites, it also drops all with it."""
    for instruction in _flagged(function):
        own = _flags_of(instruction)
        options = [own ^ {flag} for flag in allowed(instruction)]
        options += [flags - {*_FLOAT_REWRITES} for flags in options]
        for flags in dict.fromkeys(options):
            if flags != own:
                yield partial(_set, instruction, flags)


def flags_everywhere(function: Function) -> Iterator[Edit]:
    """Turns one flag, or all, on or off in every instruction, since a fold may need it on two."""
    instructions = _flagged(function)
    names = dict.fromkeys(flag for item in instructions for flag in allowed(item))
    facts = [name for name in names if name not in _FLOAT_REWRITES]
    own = tuple(map(_flags_of, instructions))
    options = []
    for chosen in ({*facts}, {*names}, *({name} for name in facts)):
        options.append(tuple(_flags_of(i) | (chosen & {*allowed(i)}) for i in instructions))
        options.append(tuple(flags - chosen for flags in own))
    for option in dict.fromkeys(options):
        if option != own:
            pairs = zip(instructions, option, strict=True)
            yield together(*(partial(_set, *pair) for pair in pairs))
