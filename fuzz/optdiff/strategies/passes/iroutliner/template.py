"""Steers the generator to write the original function, which is then copied."""

from dataclasses import replace

from miniopt.ir.dialect import Pointers
from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.features import Feature, Guard
from optdiff.strategies.core.ir_text import Label, Val
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.core.types import I8, Kind
from optdiff.strategies.passes.iroutliner import config
from optdiff.strategies.statements import floats, integers
from optdiff.strategies.statements.branches import branch_condition

_OPERATIONS = (*integers.ARITHMETIC, *integers.BITWISE, "add", "sub", "xor")


def multi_exit_region(e: Emitter) -> None:
    """Emits blocks with up to three exits, whose phis choose among the blocks' own values.

    A block that cannot be outlined usually lies between, so that a repeat stops short of the phis.
    """
    choices = e.choices
    type = e.such_that(lambda type: type.kind in (Kind.INTEGER, Kind.FLOAT), I8).type
    mark = len(e.scope)
    mentioned: list[Val] = []
    exits = [e.label("out") for _ in range(choices.pick((1, 2, 2, 2, 3)))]
    inner = [e.label() for _ in range(choices.pick((1, 1, 2, 2, 3)))]
    for index in range(len(inner) + 1):
        for _ in range(choices.pick((1, 0, 1)) if index else choices.pick((2, 1, 2, 3))):
            operands = (e.value(type), e.operand(type))
            if type.kind is Kind.FLOAT:
                floats.operate(e, choices.pick(floats.ARITHMETIC), *operands)
            else:
                integers.operate(e, choices.pick(_OPERATIONS), *operands)
            mentioned += operands
        _leave(e, inner[index:], exits)
        if index < len(inner):
            e.enter(inner[index])
    if choices.chance(config.BARRIER_BEFORE_EXITS):
        e.enter(e.label("fence"))
        e.effect("unreachable")
    own = [value for value in e.scope[mark:] if value.type is type]
    exits = [exit for exit in exits if exit.edges]
    join = e.label("join")
    is_chained = False
    for index, exit in enumerate(exits, 1):
        _enter_exit(e, exit, [*own, *own, *mentioned], is_chained)
        if is_chained := index < len(exits) and choices.chance(config.CHAINED_EXITS):
            e.jump(exits[index])
        elif join.edges or index < len(exits):
            e.jump(join)
    if join.edges:
        e.enter(join)
        e.merge()


def _leave(e: Emitter, later: list[Label], exits: list[Label]) -> None:
    """Ends a block, and makes sure that the next one has an edge."""
    choices = e.choices
    first = later[0] if later and not later[0].edges else choices.pick(exits)
    if first in exits and choices.chance(config.UNCONDITIONAL_EXIT):
        e.jump(first)
        return
    targets = (first, choices.pick([*exits, *later[1:]]))
    e.branch(branch_condition(e), *(targets[::-1] if choices.chance(0.5) else targets))


def _enter_exit(e: Emitter, exit: Label, values: list[Val], is_chained: bool) -> None:
    """Writes an exit block.

    A chained one also has an edge from the previous exit, outside the region.
    """
    choices = e.choices
    e.enter(exit)
    mark = len(e.scope)
    if is_chained:
        e.merge()
    for _ in range(choices.pick((1, 1, 1, 2, 0) if len(exit.edges) > 1 else (0, 0, 1))):
        phi = e.phi(e.constant(values[0].type, 0))
        for source, scope in dict(exit.edges).items():
            usable = [value for value in values if value.is_constant or value in scope]
            phi.set(source, choices.pick(usable))
    if choices.chance(config.ARITHMETIC_IN_EXIT):
        integers.arithmetic(e)
    e.settle(mark)


def indirect_call(e: Emitter) -> None:
    """Calls one of two declared functions indirectly. With typed pointers, it calls the first."""
    value = e.value(0, sure=True)
    names = [f"{name}.{value.type}" for name in ("either", "other")]
    callee, _ = (e.declare(name, value.type, value.type) for name in names)
    if e.unit.dialect.pointers is not Pointers.TYPED:
        test = branch_condition(e)
        pointer = e.opaque(f"select {test}, ptr @{names[0]}, ptr @{names[1]}", test)
        callee = f"{value.type} {pointer}"
    e.emit(value.width, f"call {callee}({value})", value)


def dead_loop(e: Emitter) -> None:
    """Emits an unreachable loop, which has either a phi and an exit, or neither."""
    loop, onward = e.label("dead"), e.label()
    value = e.value()
    e.jump(onward)
    e.enter(e.label("fence"))
    e.effect("unreachable")
    e.enter(loop)
    if e.choices.chance(config.DEAD_LOOP_WITH_EXIT):
        phi = e.phi(e.constant(value.width, 0))
        phi.set(loop, step := e.binary("add", phi, value))
        e.branch(e.icmp("eq", step, value), loop, onward)
    else:
        e.binary("mul", e.binary("add", value, e.constant(value.width)), value).used = True
        e.jump(loop)
    e.enter(e.label("fence"))
    e.effect("unreachable")
    e.enter(onward)


def _unusual_statement(e: Emitter) -> None:
    """Emits an indirect call or a dead loop now and then, and otherwise plain arithmetic."""
    e.choices.pick((*[integers.arithmetic] * 4, indirect_call, indirect_call, dead_loop))(e)


PLAIN = Profile(
    weights={
        Feature.ARITHMETIC: 8,
        Feature.BITWISE: 5,
        Feature.SHIFTS: 2,
        Feature.DIVISION: 1,
        Feature.CASTS: 2,
        Feature.SELECTS: 3,
        Feature.LOGIC: 2,
        Feature.INTRINSICS: 3,
        Feature.OVERFLOW: 1,
        Feature.FREEZE: 1,
        Feature.ASSUMPTIONS: 1,
        Feature.MEMORY: 1,
        Feature.GLOBALS: 2,
        Feature.TABLES: 1,
        Feature.POINTER_ARGUMENTS: 1,
        Feature.BULK_MEMORY: 1,
        Feature.HELPERS: 1,
        Feature.DECLARED_CALLS: 3,
        Feature.BRANCHES: 6,
        Feature.SWITCHES: 1,
        Feature.LOOPS: 2,
        Feature.EARLY_EXITS: 4,
        Feature.DEAD_BLOCKS: 2,
    },
    feature_chance=0.4,
    snippets=((_unusual_statement, 1),),
    # A module holds two to four copies, so it is as large as another target's program.
    size=(8, 20),
    loop_chance=0.35,
    depth=2,
    widths=(8, 8, 8, 16, 16, 16, 32, 32, 32, 64, 1, 4, 12, 128),
    guards=(Guard.FULL,) * 4 + (Guard.DIVISORS,),
    flag_chances=(0.0, 0.0, 0.0, 0.1, 0.3),
    annotation_chance=0.15,
    function_attributes=("",) * 6
    + (
        "nounwind",
        "nounwind",
        "mustprogress noinline",
        "ssp",
        "nosync",
        '"no-infs-fp-math"="true"',
    ),
)
MULTI_EXIT = replace(PLAIN, required=(multi_exit_region,), size=(4, 16), loop_chance=0.08)
LOADING = replace(
    PLAIN, weights={**PLAIN.weights, Feature.GLOBALS: 12}, always=frozenset({Feature.GLOBALS})
)
# The cost tables have the sizes of scalars only, so a batch with a target keeps to those.
SCALARS = replace(PLAIN, weights={**PLAIN.weights, Feature.FLOATS: 4, Feature.POINTERS: 2})
