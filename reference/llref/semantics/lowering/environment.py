"""What the compared programs share: the parameters of an input, and where the globals lie."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from llref.semantics.lowering import vectorizing
from llref.semantics.lowering.library import FOLDED, is_builtin
from llref.semantics.lowering.limits import reachable
from llref.semantics.lowering.shapes import size_of
from llref.semantics.operations.objects import (
    GLOBALS_START,
    HIDDEN,
    MERGEABLE,
    OBJECT_BITS,
    STACK_START,
)
from llref.semantics.operations.pointers import TO_HIDDEN
from llref.semantics.program import Parameter, Unsupported
from miniopt.ir import (
    PTR,
    CallBase,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    Function,
    Global,
    GlobalAlias,
    GlobalVariable,
    Module,
    OpaqueStructType,
    Value,
    Zero,
    print_function,
)

MAX_ALIGNMENT = 1 << 15
MAX_INITIALIZED_BYTES = 1 << 20
"""The most bytes of globals whose initializers one function may need."""
_ROOM_TO_GROW = 1 << 16
"""How large the definition may be of a global that is declared without a size."""
_POINTER_PROMISE = re.compile(r"\b(?:noalias|readonly|readnone|writeonly|initializes|dead_on_)")
_ALIAS = re.compile(r".*\balias .*, ptr @([-\w.$]+)")
_MOST_GLOBALS = 1 << OBJECT_BITS - 2


@dataclass(frozen=True)
class PlacedGlobal:
    """A global's row in the table of objects."""

    owner: Global
    number: int
    address: int
    size: int
    room: int
    alignment: int
    traits: int

    @property
    def is_visible(self) -> bool:
        return not self.traits & HIDDEN

    @property
    def pointer(self) -> int:
        return self.address | (self.number | TO_HIDDEN * (not self.is_visible)) << 64


class Environment:
    """A visible global has the same address in every program. The first function is the source."""

    def __init__(self, functions: Sequence[Function], may_reorder: bool = False) -> None:
        self._may_reorder = may_reorder
        self.functions, self.source = functions, functions[0]
        self.modules = list(dict.fromkeys(function.module for function in functions))
        self.layout = self.source.module.layout
        self.parameters: dict[str, Parameter] = {}
        self.globals: dict[Global | str, PlacedGlobal] = {}
        self.markers: dict[str, int] = {}
        self.floats: set[Fraction] = set()
        """The values of the float constants, and zero if the outside supplies any float."""
        self.has_events = False
        self.owners: dict[str, int] = {}
        """The index of the caller's object that belongs to each pointer parameter."""
        self.is_closed = True
        self.allocate_alike: bool | None = None
        """Whether an input may make an allocation fail. The first allocation settles it."""
        self.has_weak_exchange = False
        """Whether the source has a weak `cmpxchg`. If not, one in the target may fail at will."""
        self.heap_alignment = 1
        """The greatest alignment that the source's attributes promise of an allocation."""
        self._top, self._initialized = GLOBALS_START, 0
        if "null_pointer_is_valid" in self.source.attributes:
            self.is_closed = False
        if len(self.modules) > 1:
            self._compare_modules()

    def _compare_modules(self) -> None:
        if len({_startup(module) for module in self.modules}) > 1:
            raise Unsupported("a change to what runs at start-up (llvm.global_ctors)")
        if (
            len(
                {
                    (m.layout.big_endian, m.layout.pointer_width, m.layout.index_width)
                    for m in self.modules
                }
            )
            > 1
        ):
            raise Unsupported("a change of the datalayout")

    @property
    def address_width(self) -> int:
        """The width of an index. If pointers are wider, their further bits are zero."""
        whole, width = self.layout.pointer_width, self.layout.index_width
        if not {whole, width} <= {32, 64}:
            raise Unsupported(f"pointers of {whole} bits with indices of {width}")
        return width

    @cached_property
    def source_globals(self) -> list[Global]:
        """The globals that the source mentions, directly or through others."""
        root: Global = self.source
        return reachable(root, mentioned_globals)

    @cached_property
    def source_functions(self) -> list[Function]:
        """The definitions that the source can come to run."""
        return [item for item in self.source_globals if isinstance(item, Function) and item.blocks]

    @cached_property
    def inspects_addresses(self) -> bool:
        """Whether the source can learn how a pointer is aligned."""
        return any(
            item.opcode in ("ptrtoint", "ptrtoaddr")
            or (isinstance(item, CallBase) and item.calls("ptrmask"))
            or any(isinstance(o, ConstantExpr) and o.type is not PTR for o in item.operands)
            for function in self.source_functions
            for item in function.instructions()
        )

    @property
    def has_null_page(self) -> bool:
        """Whether null can be accessed. Attributes on pointers are not checked there."""
        if "null_pointer_is_valid" not in self.source.attributes:
            return False
        return all(
            "null_pointer_is_valid" in function.attributes
            and not _POINTER_PROMISE.search(print_function(function))
            for function in self.source_functions
        )

    @cached_property
    def opaque_functions(self) -> set[str]:
        """The library functions that `nobuiltin` keeps LLVM from knowing at each of their calls."""
        names: dict[bool, set[str]] = {False: set(), True: set()}
        for function in self.source_functions:
            for call in function.instructions():
                if isinstance(call, CallBase) and isinstance(call.callee, Function):
                    names[is_builtin(call, call.callee)].add(call.callee.name)
        return set(filter(FOLDED.fullmatch, names[False] - names[True]))

    @cached_property
    def may_reorder(self) -> bool:
        """Whether the source's floating-point sums and products may be computed in any order."""
        return self._may_reorder or vectorizing.is_forced(self.source_functions)

    @cached_property
    def vector_variants(self) -> set[str]:
        return vectorizing.vector_variants(self.source_functions)

    def marker(self, event: str) -> int:
        """Gives a number for a kind of event, or for a callee."""
        return self.markers.setdefault(event, len(self.markers))

    def pointer(self, item: Global) -> int:
        item = resolved(item)
        if self._key(item) not in self.globals:
            self._place_with_contents(item)
        return self.globals[self._key(item)].pointer

    def namesakes(self, item: Global) -> list[Global]:
        return [found for module in self.modules if (found := module.globals.get(item.name))]

    def _key(self, item: Global) -> Global | str:
        return item if item.is_local or self._is_mergeable(item) else item.name

    def _is_mergeable(self, item: Global) -> bool:
        """The source decides, since a pass may add `unnamed_addr`."""
        if not item.is_local:
            item = self.source.module.globals.get(item.name, item)
        words = item.address_keywords if isinstance(item, Function) else item.keywords
        unnamed = "unnamed_addr" in words or (item.is_local and "local_unnamed_addr" in words)
        if isinstance(item, GlobalVariable):
            return unnamed and item.is_constant and has_known_contents(item)
        return unnamed

    def _place_with_contents(self, first: Global) -> None:
        """Places a global and those in its initializer, or none if one of them is unsupported."""
        pending, before = [first], (len(self.globals), self._top, self._initialized)
        try:
            while pending:
                item = resolved(pending.pop())
                if item.linkage == "extern_weak" and item is not first:
                    raise Unsupported(f"the extern_weak @{item.name} in an initializer")
                if (key := self._key(item)) not in self.globals:
                    copies = [item] if key is item else self.namesakes(item)
                    self.globals[key] = self._place(item, copies, hidden=key is item)
                    for copy in copies:
                        if isinstance(copy, GlobalVariable):
                            pending += mentioned_globals(copy)
        except Unsupported:
            count, self._top, self._initialized = before
            while len(self.globals) > count:
                self.globals.popitem()
            raise

    def _place(self, item: Global, copies: list[Global], hidden: bool) -> PlacedGlobal:
        """Puts a global on an odd multiple of its alignment, so that no more is assured."""
        name = f"@{item.name}"
        if len({copy.is_local for copy in self.namesakes(item)}) > 1 and not hidden:
            raise Unsupported(f"a change to whether {name} is visible")
        if item.linkage == "appending" or item.type is not PTR:
            raise Unsupported(f"the linkage or address space of {name}")
        shapes = {self._shape(copy) for copy in copies}
        if len({size for size, _ in shapes}) > 1:
            raise Unsupported(f"a change to the size of {name}")
        size, alignment = max(shapes)
        if alignment > MAX_ALIGNMENT:
            raise Unsupported(f"the alignment of {name}, which is over {MAX_ALIGNMENT}")
        is_variable = isinstance(item, GlobalVariable)
        is_declared = isinstance(item, GlobalVariable) and item.initializer is None
        if is_declared and item.name not in self.source.module.globals:
            # A pass that adds one counts on what some runtime library keeps there.
            raise Unsupported(f"{name}, which the source does not declare")
        room = _ROOM_TO_GROW if is_declared and not size else size
        address = (self._top // alignment + 1 | 1) * alignment
        self._top = address + room
        self._initialized += size * any(map(has_image, copies))
        if self._initialized > MAX_INITIALIZED_BYTES:
            raise Unsupported(
                f"{name}, with which initializers take over {MAX_INITIALIZED_BYTES} bytes"
            )
        if self._top >= STACK_START or len(self.globals) >= _MOST_GLOBALS:
            raise Unsupported(f"{name}, with which the globals take over {STACK_START} bytes")
        self.is_closed &= hidden and (not is_variable or getattr(item, "is_constant", False))
        traits = HIDDEN * hidden | MERGEABLE * self._is_mergeable(item)
        return PlacedGlobal(item, len(self.globals) + 1, address, size, room, alignment, traits)

    def _shape(self, item: Global) -> tuple[int, int]:
        """Gives a global's size and alignment."""
        if isinstance(item, Function):
            declared = re.search(r"\balign (\d+)", item.suffix)
            assured = re.search(r"\bF[in](\d+)", item.module.datalayout)
            return 1, max(
                4, int(declared[1]) if declared else 1, int(assured[1]) // 8 if assured else 1
            )
        if not isinstance(item, GlobalVariable):
            raise Unsupported(f"the alias @{item.name}")
        if "externally_initialized" in item.keywords:
            raise Unsupported(f"externally_initialized, on @{item.name}")
        type = item.value_type
        if isinstance(type, OpaqueStructType):
            return 0, item.align or 1
        size = size_of(type, self.layout)
        if item.align:
            return size, item.align
        if item.initializer is None:
            return size, self.layout.align_of(type)
        # The code generator gives a large definition 16 bytes, and passes count on it.
        return size, max(self.layout.align_of(type, preferred=True), 16 if size > 16 else 1)


def resolved(item: Global) -> Global:
    """Gives the global that an alias names, unless the linker may change either."""
    while isinstance(item, GlobalAlias) and not item.is_interposable:
        found = _ALIAS.fullmatch(item.text)
        named = item.module.globals.get(found[1]) if found else None
        # The outside can reach a local global through a visible alias.
        if named is None or named.is_interposable or (named.is_local and not item.is_local):
            break
        item = named
    return item


def has_image(item: Global) -> bool:
    """Says whether a global needs its initializer in the image.

    One that the outside may have written starts as zeros on the plainest input anyway.
    """
    if not isinstance(item, GlobalVariable) or item.initializer is None:
        return False
    return has_known_contents(item) or not isinstance(item.initializer, Zero)


def has_known_contents(variable: GlobalVariable) -> bool:
    """Says whether nothing outside the module can have changed it before the call."""
    if variable.initializer is None or variable.is_interposable:
        return False
    return variable.is_constant or variable.is_local


def mentioned_globals(item: Global) -> list[Global]:
    """Lists the globals in a function's body or a variable's initializer."""
    pending: list[Value] = []
    if isinstance(item, Function):
        pending = [o for i in item.instructions() for o in i.operands if isinstance(o, Constant)]
    elif isinstance(item, GlobalVariable) and item.initializer:
        pending = [item.initializer]
    found = []
    while pending:
        match pending.pop():
            case Global() as mentioned:
                found.append(resolved(mentioned))
            case ConstantAggregate(elements=parts) | ConstantExpr(operands=parts):
                pending += parts
    return found


def _startup(module: Module) -> tuple[str, ...]:
    """globalopt may run a constructor ahead of time, and put its work in the initializers."""
    table = module.globals.get("llvm.global_ctors")
    functions = [f for f in mentioned_globals(table) if isinstance(f, Function)] if table else []
    return tuple(function.name for function in functions)
