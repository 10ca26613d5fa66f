"""Prints a module for an older release."""

import re
from collections.abc import Callable

from miniopt.ir.dialect import LATEST, Dialect, Pointers
from miniopt.ir.float_literals import with_newer_floats
from miniopt.ir.instructions import Attributes, CallBase, Instruction
from miniopt.ir.module import Argument, Function, Module
from miniopt.ir.newer_syntax import without_new_attributes
from miniopt.ir.printer import Printer, print_module
from miniopt.ir.reader import normalize, parse_module
from miniopt.ir.typed_pointers import print_typed
from miniopt.ir.types import I32, I64, IntType
from miniopt.ir.values import constant_int

# The first release that reads each attribute that Dialect has no field for.
_ATTRIBUTES_SINCE = {
    **dict.fromkeys(("allocalign", "allockind", "allocptr", "nosanitize_bounds"), 15),
    "nofpclass": 17,
    **dict.fromkeys(("dead_on_unwind", "optdebug", "writable"), 18),
    "initializes": 19,
    **dict.fromkeys(("nodivergencesource", "noext"), 20),
    "dead_on_return": 21,
    "nocreateundeforpoison": 22,
}
_MASKED_ACCESS = re.compile(r"llvm\.masked\.(load|store|gather|scatter)\.")
_DEBUG_KINDS = ("dbg", "DIAssignID", "heapallocsite")
_CONSTANT_FLAGS = re.compile(
    r'"[^"]*"|(getelementptr(?: inbounds)?)(?: nusw| nuw| inrange\([-\d, ]+\))+(?= \()'
)
_ACCESS = {"none": ("readnone",), "read": ("readonly",), "write": ("writeonly",), "readwrite": ()}
_PLACES = {
    ("argmem",): ("argmemonly",),
    ("inaccessiblemem",): ("inaccessiblememonly",),
    ("argmem", "inaccessiblemem"): ("inaccessiblemem_or_argmemonly",),
}


def print_for(module: Module, dialect: Dialect) -> str:
    text = print_module(module)
    if dialect.major > LATEST.major:
        return text if dialect.hexadecimal_floats else with_newer_floats(text)
    if (older := without_new_attributes(text)) != text:
        text = normalize(older)
    if dialect.major == LATEST.major:
        return text
    if not dialect.gep_flags:
        text = _CONSTANT_FLAGS.sub(lambda found: found[1] or found[0], text)
    module = parse_module(text)
    _strip_debug_information(module)
    for function in module.functions:
        _downgrade_function(function, dialect)
    for function in module.functions:
        if function.name.startswith("llvm.lifetime.") and not dialect.unsized_lifetimes:
            _add_size(function)
            if not function.users:  # LLVM's upgrade leaves behind one that older releases reject
                del module.globals[function.name]
        elif found := _MASKED_ACCESS.match(function.name):
            _add_alignment(function, address=int(found[1] in ("store", "scatter")))
    if dialect.pointers is Pointers.TYPED:
        return print_typed(module)
    return Printer(splats=dialect.splat).module(module)


def loses_promises(module: Module, dialect: Dialect) -> bool:
    """Tells whether printing for the release leaves out a flag or an attribute."""
    groups: list[Attributes] = []
    for function in module.functions:
        if not function.name.startswith("llvm."):
            groups += function.attributes, function.result_attributes
            groups += (argument.attributes for argument in function.arguments)
        for item in function.instructions():
            if item.flags & _unread_flags(item, dialect):
                return True
            if isinstance(item, CallBase):
                groups += item.attributes, item.result_attributes, *item.argument_attributes
    return any(not _attribute(attribute, dialect) for group in groups for attribute in group)


def _strip_debug_information(module: Module) -> None:
    """Removes debug information, whose fields change with every release.

    It also rewrites module flags that merge by their minimum, which only LLVM 15 and later know.
    """
    module.metadata.pop("!llvm.dbg.cu", None)
    for name, node in module.metadata.items():
        if node.removeprefix("distinct ").startswith("!DI"):
            module.metadata[name] = "!{}"
        elif node.startswith('!{i32 8, !"'):
            module.metadata[name] = node.replace("8", "7", 1)
    for variable in module.variables:
        variable.suffix = re.sub(r", !dbg !\d+", "", variable.suffix)
    for function in module.functions:
        function.metadata = [pair for pair in function.metadata if pair[0] not in _DEBUG_KINDS]
        for instruction in function.instructions():
            instruction.debug_records = ()
            attached = instruction.metadata.items()
            instruction.metadata = {k: node for k, node in attached if k not in _DEBUG_KINDS}


def _downgrade_function(function: Function, dialect: Dialect) -> None:
    # Every release gives an intrinsic its own attributes.
    own = () if function.name.startswith("llvm.") else function.attributes
    function.attributes = _attributes(own, dialect)
    function.result_attributes = _attributes(function.result_attributes, dialect)
    for argument in function.arguments:
        argument.attributes = _attributes(argument.attributes, dialect)
    for instruction in function.instructions():
        if instruction.flags:
            instruction.flags -= _unread_flags(instruction, dialect)
        if isinstance(instruction, CallBase):
            instruction.attributes = _attributes(instruction.attributes, dialect)
            instruction.result_attributes = _attributes(instruction.result_attributes, dialect)
            instruction.argument_attributes = tuple(
                _attributes(group, dialect) for group in instruction.argument_attributes
            )


def _unread_flags(instruction: Instruction, dialect: Dialect) -> frozenset[str]:
    reads = {
        "or": dialect.disjoint,
        "zext": dialect.nneg,
        "trunc": dialect.trunc_flags,
        "uitofp": dialect.trunc_flags,  # its nneg came in the same release
        **dict.fromkeys(("fpext", "fptrunc"), dialect.samesign),  # likewise for their flags
        "icmp": dialect.samesign,
        "getelementptr": dialect.gep_flags,
    }
    return frozenset() if reads.get(instruction.opcode, True) else instruction.flags - {"inbounds"}


def _attributes(attributes: Attributes, dialect: Dialect) -> Attributes:
    return tuple(old for attribute in attributes for old in _attribute(attribute, dialect))


def _attribute(attribute: str, dialect: Dialect) -> Attributes:
    name, _, inside = attribute.removesuffix(")").partition("(")
    match name:
        case "range" if not dialect.range_attribute:
            return ()
        case "captures" if not dialect.captures:
            return ("nocapture",) if inside == "none" else ()
        case "memory":
            return _memory(inside, dialect)
        case "uwtable":
            return (name,)
    return (attribute,) if dialect.major >= _ATTRIBUTES_SINCE.get(name, 0) else ()


def _memory(inside: str, dialect: Dialect) -> Attributes:
    """Respells `memory(...)` for the release, without promising more than it does."""
    parts = [part.rpartition(": ")[::2] for part in inside.split(", ")]
    used = {place: access for place, access in parts if access != "none"}
    # Older releases count a target's own memory as inaccessible, and errno as any other.
    if any(place not in ("", "argmem", "inaccessiblemem") for place in used):
        return ()
    if dialect.memory_attribute:
        known = [part for part in inside.split(", ") if not part.startswith(("errno", "target"))]
        return (f"memory({', '.join(known) or 'none'})",)
    accesses = set(used.values()) or {"none"}
    access = accesses.pop() if len(accesses) == 1 else "readwrite"
    return (*_ACCESS[access], *_PLACES.get(tuple(used), ()))


def _add_size(marker: Function) -> None:
    """Adds the size argument to a lifetime marker. A size of -1 stands for the whole object."""
    if len(marker.arguments) == 1:
        _add_argument(marker, 0, I64, lambda call: -1)


def _add_alignment(access: Function, address: int) -> None:
    """Gives a masked access its alignment as an argument, right after the one at `address`."""

    def alignment(call: CallBase) -> int:
        given = (text for text in call.argument_attributes[address] if text.startswith("align "))
        return int(next(given, "align 1").removeprefix("align "))

    if len(access.arguments) == 3:
        _add_argument(access, address + 1, I32, alignment)


def _add_argument(
    function: Function, index: int, type: IntType, value: Callable[[CallBase], int]
) -> None:
    arguments = function.arguments
    changed = [*arguments[:index], Argument(type), *arguments[index:]]
    function.set_arguments(changed, function.return_type, False)
    for call in function.users:
        assert isinstance(call, CallBase)
        call.operands.insert(index, constant_int(type, value(call)))
        groups = call.argument_attributes
        call.argument_attributes = (*groups[:index], (), *groups[index:])
        call.function_type = function.function_type
