"""Copies of functions without scalable vectors and address spaces, which can then be lowered.

A transformation must be right on every target. So it is right where `vscale` has one given value,
and where all address spaces are the same memory and a cast between them changes nothing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from llref.semantics.lowering.annotations import numbers_in
from llref.semantics.lowering.limits import TooLarge, reachable
from llref.semantics.world import VSCALE
from miniopt.ir import (
    CallBase,
    ConstantInt,
    Function,
    IntType,
    Module,
    Poison,
    attribute_value,
    constant_int,
    parse_module,
    print_module,
)

_REASONS = re.compile(r"scalable|llvm\.vscale|addrspace|address space")
_TO_REWRITE = re.compile(
    r'"[^"]*"|<vscale x (\d+) x|( addrspace\((\d+)\))|(?<=[ (])(addrspacecast)(?= )'
)
_GLOBAL = re.compile(r'@("[^"]*"|[-\w.$]+)|"[^"]*"')
_PART = re.compile(r"vector\.(?:extract|insert\.\w+)\.nxv")
"""The names of the intrinsics whose index counts in multiples of vscale."""
_GREATEST_VSCALE = 16
_SEPARATE_MEMORIES = ("amdgcn", "r600", "nvptx", "spir", "dxil", "wasm")
"""On these targets LLVM knows more about address spaces than the LangRef says."""


def may_help(reasons: Iterable[str]) -> bool:
    """Says whether the copies may be rid of one of these reasons for being unsupported."""
    return any(map(_REASONS.search, reasons))


def variants(functions: Sequence[Function]) -> Iterator[tuple[int | None, list[Function]]]:
    """Yields copies of the functions, with the value of vscale if it matters."""
    try:
        names = _needed_names(functions)
    except TooLarge:
        return
    texts = {function.module: _part(function.module, names) for function in functions}
    is_scalable = any("vscale x " in text or "@llvm.vscale" in text for text in texts.values())
    for vscale in _vscales(functions[0]) if is_scalable else [None]:
        modules = {module: _rewritten(text, module, vscale) for module, text in texts.items()}
        copies = [modules[function.module].function(function.name) for function in functions]
        yield vscale, [copy for copy in copies if copy]


def _needed_names(functions: Sequence[Function]) -> list[str]:
    """Lists the globals that the functions lead to, in any of their modules."""
    modules = dict.fromkeys(function.module for function in functions)

    def mentioned(name: str) -> list[str]:
        if not name:
            return [*(function.name for function in functions), "llvm.global_ctors"]
        texts = (_part(module, [name], has_types=False) for module in modules)
        return [found for text in texts for found in _GLOBAL.findall(text) if found]

    return reachable("", mentioned)


def _part(module: Module, names: Sequence[str], has_types: bool = True) -> str:
    """Prints some of a module's globals, without the metadata."""
    part = Module()
    part.datalayout, part.triple = module.datalayout, module.triple
    part.named_types = module.named_types if has_types else {}
    part.globals = {name: module.globals[name] for name in names if name in module.globals}
    return print_module(part)


def _vscales(source: Function) -> list[int]:
    """Gives up to three powers of two that the source, and all that it calls, allow."""
    allowed, pending, seen = {1 << n for n in range(_GREATEST_VSCALE.bit_length())}, [source], set()
    while pending:
        seen.add(function := pending.pop())
        if bounds := numbers_in(attribute_value(function.attributes, "vscale_range") or ""):
            allowed = {n for n in allowed if bounds[0] <= n <= (bounds[-1] or n)}
        mentioned = {operand for item in function.instructions() for operand in item.operands}
        pending += (f for f in mentioned if isinstance(f, Function) and f not in seen)
    return sorted(allowed)[:3]


def _rewritten(text: str, module: Module, vscale: int | None) -> Module:
    datalayout, triple = module.datalayout, module.triple

    def replacement(found: re.Match[str]) -> str:
        if found[1]:
            return f"<{int(found[1]) * (vscale or 1)} x"
        if found[2]:
            return "" if _is_like_default(datalayout, triple, int(found[3])) else found[0]
        return "bitcast" if found[4] else found[0]

    copy = parse_module(_TO_REWRITE.sub(replacement, text))
    copy.metadata = module.metadata
    for function in copy.definitions if vscale else ():
        function.attributes += (f'"{VSCALE}"="{vscale}"',)
        for call in list(function.instructions()):
            if vscale and isinstance(call, CallBase):
                _fix_vscale(call, vscale)
    return copy


def _fix_vscale(call: CallBase, vscale: int) -> None:
    if call.calls("vscale") and isinstance(type := call.type, IntType):
        call.replace_all_uses_with(
            Poison(type) if vscale >> type.width else constant_int(type, vscale)
        )
        call.erase()
    elif _PART.match(call.intrinsic) and isinstance(index := call.arguments[-1], ConstantInt):
        call.set_operand(len(call.arguments) - 1, constant_int(index.type, index.value * vscale))


def _is_like_default(datalayout: str, triple: str, space: int) -> bool:
    """Says whether an address space's pointers have the sizes and alignment of the plain ones."""
    shapes = {}
    for number, fields in re.findall(r"(?:^|-)p[ue]*(\d*):([\d:]+)", datalayout):
        width, alignment, *rest = fields.split(":")
        shapes[int(number or 0)] = width, alignment, rest[1] if len(rest) > 1 else width
    plain = shapes.get(0, ("64", "64", "64"))
    return shapes.get(space, plain) == plain and not triple.startswith(_SEPARATE_MEMORIES)
