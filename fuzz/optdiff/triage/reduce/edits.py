"""Lists the edits to try on a module, boldest first, and turns edits into a candidate."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from miniopt.ir import (
    VOID,
    Argument,
    BinaryOp,
    Call,
    Cast,
    FloatType,
    Function,
    GetElementPtr,
    GlobalVariable,
    ICmp,
    Instruction,
    IntType,
    Jump,
    Load,
    Module,
    Phi,
    Predicate,
    Select,
    ShuffleVector,
    Store,
    Switch,
    Value,
    parse_module,
)
from optdiff.triage.reduce import actions
from optdiff.triage.reduce.canonical import OPCODE_ORDER, PREDICATE_ORDER
from optdiff.triage.reduce.constants import oddness, plainer
from optdiff.triage.reduce.dead_code import DeadCode
from optdiff.triage.reduce.widths import type_changes
from optdiff.triage.signatures.focus import instructions

_Action = Callable[[Any], None]
_Proposal = tuple[_Action, Sequence[Value | Module]]
# Below this many sites, trying each costs about as much as trying halves and quarters first.
_SMALLEST_CHUNK = 4


@dataclass(frozen=True)
class Edit:
    """An edit is one action on some sites, numbered to fit any reading of the text."""

    action: _Action
    sites: tuple[int, ...]
    sweeps: bool = True
    """Whether what only the changed code needed is deleted too."""

    @property
    def rewrites_module(self) -> bool:
        """Whether the edit may replace every site, so that no other edit can follow it."""
        return self.sites == (0,)


def _sites(module: Module) -> list[Value | Module]:
    arguments = [argument for function in module.functions for argument in function.arguments]
    return [module, *module.globals.values(), *arguments, *instructions(module)]


def apply(text: str, edits: Sequence[Edit]) -> Module:
    """Reads the text afresh and makes the edits. Sites that an earlier edit deleted are passed."""
    module = parse_module(text)
    sites, dead_code = _sites(module), DeadCode(module)
    for edit in edits:
        for site in map(sites.__getitem__, edit.sites):
            match site:
                case Instruction() if not site.is_placed:
                    continue
                case Argument() if site not in site.function.arguments:
                    continue
            edit.action(site)
        if edit.rewrites_module:  # every value is new, also those that were dead before
            dead_code = DeadCode(module)
    dead_code.sweep(instructions=all(edit.sweeps for edit in edits))
    return module


@dataclass(frozen=True)
class Phase:
    """A phase proposes the edits of one kind."""

    propose: Callable[[Module], Iterable[_Proposal]]
    sweeps: bool = True

    def edits(self, module: Module) -> list[Edit]:
        numbers = {site: number for number, site in enumerate(_sites(module))}
        return [
            Edit(action, tuple(numbers[site] for site in sites), self.sweeps)
            for action, sites in self.propose(module)
        ]


def _operations(module: Module) -> list[Instruction]:
    """Lists the non-terminators from last to first, so that a user goes before its operands."""
    return [item for item in reversed(instructions(module)) if not item.is_terminator]


def _chunks(sites: Sequence[Any], smallest: int = _SMALLEST_CHUNK) -> Iterator[Sequence[Any]]:
    """Yields the halves of a list, then its quarters, and so on."""
    size = len(sites) // 2
    while size >= smallest:
        yield from (sites[start : start + size] for start in range(0, len(sites), size))
        size //= 2


def _counterparts(module: Module, among: Sequence[Instruction]) -> list[Sequence[Instruction]]:
    """Returns groups of instructions that may be copies of one another, and then each alone.

    A pass that matches repeated code stops firing when only one of the copies changes.
    """
    wanted = set(among)
    groups: defaultdict[Hashable, list[Instruction]] = defaultdict(list)
    for function in module.definitions:
        code = list(function.instructions())
        looks = [(item.opcode, item.type, len(item.successors)) for item in code]
        totals, seen = Counter(looks), Counter[Hashable]()
        for index, (item, look) in enumerate(zip(code, looks, strict=True)):
            seen[look] += 1
            before, after = tuple(looks[index - 1 : index]), tuple(looks[index + 1 : index + 2])
            places = (before, after), ("after", before), ("before", after), seen[look]
            for place in (*places, seen[look] - totals[look]) if item in wanted else ():
                groups[look, place].append(item)
    rank = {item: index for index, item in enumerate(among)}
    shared = dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 1)
    return [*sorted(shared, key=lambda group: rank[group[-1]]), *((item,) for item in among)]


def _functions(module: Module) -> Iterator[_Proposal]:
    functions = module.definitions
    if len(functions) > 1:
        yield from ((actions.drop_body, chunk) for chunk in _chunks(functions, 1))
    yield from ((actions.publish, [function]) for function in functions if function.keywords)


def _values(module: Module) -> list[Instruction]:
    return [item for item in reversed(_operations(module)) if item.type is not VOID]


def _early_ends(module: Module) -> Iterator[_Proposal]:
    yield from ((actions.return_at, chunk[-1:]) for chunk in _chunks(_values(module)))


def _early_results(module: Module) -> Iterator[_Proposal]:
    yield from ((actions.return_at, [value]) for value in _values(module))


def _effects(module: Module) -> Iterator[_Proposal]:
    """Removes stores and calls, each of which takes along all that only it needed."""
    unused = [item for item in _operations(module) if not item.users]
    yield from ((actions.drop_result, [function]) for function in module.definitions)
    yield from ((actions.remove, chunk) for chunk in [unused, *_chunks(unused, 2)])


def _other_results(module: Module) -> Iterator[_Proposal]:
    yield from ((actions.return_instead, [value]) for value in _values(module))
    for item in _operations(module):
        if isinstance(item, Store | Call) and item.type is VOID:
            yield actions.return_stored, [item]
        for index, operand in enumerate(item.operands if isinstance(item, BinaryOp) else ()):
            if isinstance(operand, Cast):
                yield partial(actions.return_uncast, index), [item]
    yield from ((actions.drop_result, [function]) for function in module.definitions)


def _branches(module: Module) -> Iterator[_Proposal]:
    forks = [item for item in instructions(module) if len(item.successors) > 1]
    for group in _counterparts(module, forks):
        for index in range(len(group[0].successors)):
            yield partial(actions.take_edge, index), group
    for fork in forks:
        if isinstance(fork, Switch):
            yield from ((partial(actions.drop_case, n), [fork]) for n in range(len(fork.cases)))
            yield actions.switch_to_branch, [fork]


def _blocks(module: Module) -> Iterator[_Proposal]:
    ends = [item for item in instructions(module) if item.is_terminator]
    orphans = [end for end in ends if not end.block.users and end.block is not end.function.entry]
    yield from ((actions.erase_block, [end]) for end in orphans)
    jumps = [end for end in ends if isinstance(end, Jump)]
    for action in (actions.merge_successor, actions.skip_block):
        yield from ((action, group) for group in [jumps, *_counterparts(module, jumps)])


def _runs(module: Module) -> Iterator[_Proposal]:
    yield from ((actions.remove, chunk) for chunk in _chunks(_operations(module)))


def _removals(module: Module) -> Iterator[_Proposal]:
    yield from ((actions.remove, group) for group in _counterparts(module, _operations(module)))


def _bypasses(module: Module) -> Iterator[_Proposal]:
    for group in _counterparts(module, [item for item in _operations(module) if item.users]):
        first = group[0]
        for index, operand in enumerate(first.operands):
            if operand.type is first.type:
                yield partial(actions.use_operand, index), group
        if isinstance(first, Load):
            yield actions.forward_store, group
        if isinstance(first, GetElementPtr) and isinstance(first.operands[-1], Cast):
            yield actions.uncast_index, group


def _substitutions(module: Module) -> Iterator[_Proposal]:
    for item in _operations(module):
        if item.users:
            yield from ((partial(actions.use_constant, n), [item]) for n in (0, 1, -1))
            yield from ((partial(actions.use_earlier, n), [item]) for n in (1, 2))
    ends = [item for item in instructions(module) if item.successors]
    yield from ((actions.return_early, [end]) for end in ends)


def _hoists(module: Module) -> Iterator[_Proposal]:
    def empty_and_skip(jump: Instruction) -> None:
        for item in jump.block.instructions[len(jump.block.phis) : -1]:
            actions.hoist(item)
        actions.skip_block(jump)

    for item in instructions(module):
        if isinstance(item, Jump) and item.block.first_non_phi is not item:
            yield empty_and_skip, [item]


def _decorations(module: Module) -> Iterator[_Proposal]:
    code = instructions(module)
    decorated = [i for i in code if i.metadata or i.debug_records or isinstance(i, Call)]
    for group in [decorated, *([item] for item in decorated)]:
        yield actions.drop_decorations, group
    for call in [item for item in code if isinstance(item, Call)]:
        listed = chain(call.attributes, call.result_attributes, *call.argument_attributes)
        yield from ((partial(actions.drop_call_attribute, a), [call]) for a in sorted({*listed}))
    for item in decorated:
        yield from ((partial(actions.drop_metadata, kind), [item]) for kind in item.metadata)
    for flag in sorted({flag for item in code for flag in actions.flags_of(item)}):
        flagged = [item for item in code if flag in actions.flags_of(item)]
        for group in [flagged, *([item] for item in flagged)]:
            yield partial(actions.drop_flag, flag), group
    arguments = [argument for function in module.functions for argument in function.arguments]
    holders: list[Function | Argument] = [*module.functions, *arguments]
    yield partial(actions.drop_attribute, None), holders
    for holder in holders:
        for attribute in (None, *holder.attributes):
            yield partial(actions.drop_attribute, attribute), [holder]
    for variable in module.variables:
        yield actions.make_plain, [variable]
        for value in plainer(variable.initializer)[:1]:
            yield partial(actions.set_initializer, value), [variable]
    yield from ((partial(actions.drop_target, f), [module]) for f in ("triple", "datalayout"))


def _types(module: Module) -> Iterator[_Proposal]:
    yield from ((change, [module]) for change in type_changes(module))


def _operators(module: Module) -> Iterator[_Proposal]:
    for group in _counterparts(module, _operations(module)):
        match first := group[0]:
            case ICmp():
                for new in PREDICATE_ORDER[: PREDICATE_ORDER.index(first.predicate)]:
                    swap = new in (first.predicate.swapped, first.predicate.swapped.inverse)
                    if new[1:] == "lt" or new is Predicate.EQ:
                        yield partial(actions.set_predicate, new, swap), group
            case BinaryOp() | Call() | Select() if isinstance(first.type.scalar, FloatType):
                yield partial(actions.set_opcode, "fadd"), group
            case BinaryOp() | Call() | Select() if isinstance(first.type.scalar, IntType):
                for opcode in OPCODE_ORDER:
                    if opcode == first.opcode:
                        break
                    yield partial(actions.set_opcode, opcode), group
            case Instruction(opcode="sext"):
                yield partial(actions.set_opcode, "zext"), group


def _constants(module: Module) -> Iterator[_Proposal]:
    for group in _counterparts(module, instructions(module)):
        first = group[0]
        for index, operand in enumerate(first.operands):
            is_constant = oddness(operand) is not None or isinstance(operand, GlobalVariable)
            is_counter = isinstance(operand.type, IntType) and _steers_loop(first)
            if is_constant and not is_counter and not first.is_terminator:
                yield partial(actions.free_operand, index), group
            yield from ((partial(actions.set_constant, index, c), group) for c in plainer(operand))
    for item in instructions(module):
        if isinstance(item, ShuffleVector):
            yield from ((partial(actions.set_mask, mask), [item]) for mask in plainer(item.mask))
    for variable in module.variables:
        for value in plainer(variable.initializer):
            yield partial(actions.set_initializer, value), [variable]


def _steers_loop(item: Instruction) -> bool:
    """Whether it is a loop's start or step, which the analyses treat differently once it is
    unknown.
    """
    return any(isinstance(value, Phi) for value in (item, *item.operands))


def _arguments(module: Module) -> Iterator[_Proposal]:
    arguments = [argument for function in module.definitions for argument in function.arguments]
    for argument in reversed(arguments):
        if not argument.users:
            yield actions.drop_argument, [argument]
        else:
            yield from ((partial(actions.merge_argument, n), [argument]) for n in (1, 2, 3))


# These come first. They try a few large cuts, since each candidate of a large case is costly.
CUTTING = (Phase(_functions), Phase(_effects), Phase(_early_ends), Phase(_branches), Phase(_blocks))
# Repeated until nothing changes. The first ones give the most for a step.
SHRINKING = (
    Phase(_functions),
    Phase(_runs),
    Phase(_branches),
    Phase(_blocks),
    Phase(_removals),
    Phase(_early_results),
    Phase(_other_results),
    Phase(_bypasses),
    Phase(_blocks),
    Phase(_decorations),
)
# Tried once those are stuck: they seldom save an instruction, but make cases of one bug alike.
POLISHING = (
    Phase(_substitutions),
    Phase(_removals, sweeps=False),
    Phase(_hoists),
    Phase(_types),
    Phase(_operators),
    Phase(_constants),
    Phase(_arguments),
)
