"""What the compared programs share: the parameters of an input, and where objects lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from llref.semantics.lowering.shapes import size_of
from llref.semantics.operations.pointers import (
    CONSTANT,
    HIDDEN,
    MAX_ALIGNMENT,
    MEMORY_SIZE,
    MERGEABLE,
    pointer_to,
)
from llref.semantics.program import Parameter, Unsupported
from miniopt.analysis.cfg import depth_first
from miniopt.ir import (
    PTR,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    Function,
    Global,
    GlobalVariable,
    Module,
    OpaqueStructType,
    Value,
)


@dataclass(frozen=True)
class Object:
    """A global, or a buffer that is passed by pointer."""

    name: str
    start: int
    size: int
    alignment: int
    traits: int = 0
    owner: Global | None = None

    @property
    def is_visible(self) -> bool:
        return not self.traits & HIDDEN

    def pointer(self, offset: int = 0, traits: int = 0) -> int:
        return pointer_to(self.start, self.size, self.alignment, self.traits | traits) + offset


class Environment:
    """A visible global has the same address in every program. The first function is the source."""

    def __init__(self, functions: Sequence[Function]) -> None:
        self.source = functions[0]
        self.modules = list(dict.fromkeys(function.module for function in functions))
        self.layout = self.source.module.layout
        self.parameters: dict[str, Parameter] = {}
        self.objects: dict[Global | str, Object] = {}
        self.markers: dict[str, int] = {}
        self.top = 1
        self.is_closed = True
        if len({_startup(module) for module in self.modules}) > 1:
            raise Unsupported("a change to what runs at start-up (llvm.global_ctors)")
        if any(module.layout.big_endian != self.layout.big_endian for module in self.modules):
            raise Unsupported("a change of the datalayout")

    @cached_property
    def source_functions(self) -> list[Function]:
        """The definitions that the source can come to run."""
        root: Global = self.source
        found = depth_first(root, mentioned_globals)[0]
        return [item for item in found if isinstance(item, Function) and item.blocks]

    def marker(self, event: str) -> int:
        """A number for a kind of event. Zero is the return."""
        return self.markers.setdefault(event, len(self.markers) + 1)

    def reserve(
        self, name: str, size: int, alignment: int, traits: int = 0, owner: Global | None = None
    ) -> Object:
        """Places an object on an odd multiple of its alignment, so that no more is assured."""
        if alignment > MAX_ALIGNMENT:
            raise Unsupported(f"the alignment of {name}, which is over {MAX_ALIGNMENT}")
        start = (self.top // alignment + 1 | 1) * alignment
        self.top = start + size
        if self.top >= MEMORY_SIZE:
            raise Unsupported(f"{name}, with which the globals take over {MEMORY_SIZE} bytes")
        return Object(name, start, size, alignment, traits, owner)

    def pointer(self, item: Global) -> int:
        if self._key(item) not in self.objects:
            self._place_with_contents(item)
        is_constant = not isinstance(item, GlobalVariable) or item.is_constant
        return self.objects[self._key(item)].pointer(traits=CONSTANT * is_constant)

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
        pending = [first]
        while pending:
            item = pending.pop()
            key = self._key(item)
            if key not in self.objects:
                copies = [item] if key is item else self.namesakes(item)
                self.objects[key] = self._place(item, copies, hidden=key is item)
                for copy in copies:
                    if isinstance(copy, GlobalVariable):
                        pending += mentioned_globals(copy)

    def _place(self, item: Global, copies: list[Global], hidden: bool) -> Object:
        name = f"@{item.name}"
        if len({copy.is_local for copy in self.namesakes(item)}) > 1 and not hidden:
            raise Unsupported(f"a change to whether {name} is visible")
        if item.linkage in ("extern_weak", "appending") or item.type is not PTR:
            raise Unsupported(f"the linkage or address space of {name}")
        is_fixed = isinstance(item, Function) or getattr(item, "is_constant", False)
        self.is_closed &= hidden and is_fixed
        traits = HIDDEN * hidden | MERGEABLE * self._is_mergeable(item)
        if isinstance(item, Function):
            return self.reserve(name, 1, 4, traits, item)
        variables = [copy for copy in copies if isinstance(copy, GlobalVariable)]
        if len(variables) < len(copies):
            raise Unsupported(f"the alias {name}")
        if any("externally_initialized" in variable.keywords for variable in variables):
            raise Unsupported(f"externally_initialized, on {name}")
        shapes = {self._shape(variable) for variable in variables}
        if len({size for size, _ in shapes}) > 1:
            raise Unsupported(f"a change to the size of {name}")
        return self.reserve(name, *max(shapes), traits, item)

    def _shape(self, variable: GlobalVariable) -> tuple[int, int]:
        type = variable.value_type
        if isinstance(type, OpaqueStructType):
            return 0, variable.align or 1
        size = size_of(type, self.layout)
        if variable.align:
            return size, variable.align
        if variable.initializer is None:
            return size, self.layout.align_of(type)
        # The code generator gives a large definition 16 bytes, and passes count on it.
        return size, max(self.layout.align_of(type, preferred=True), 16 if size > 16 else 1)


def has_known_contents(variable: GlobalVariable) -> bool:
    """Whether nothing outside the module can have changed it before the call."""
    if variable.initializer is None or variable.is_interposable:
        return False
    return variable.is_constant or variable.is_local


def mentioned_globals(item: Global) -> list[Global]:
    """Those in a function's body or a variable's initializer."""
    pending: list[Value] = []
    if isinstance(item, Function):
        pending = [o for i in item.instructions() for o in i.operands if isinstance(o, Constant)]
    elif isinstance(item, GlobalVariable) and item.initializer:
        pending = [item.initializer]
    found = []
    while pending:
        match pending.pop():
            case Global() as mentioned:
                found.append(mentioned)
            case ConstantAggregate(elements=parts) | ConstantExpr(operands=parts):
                pending += parts
    return found


def _startup(module: Module) -> tuple[str, ...]:
    """globalopt may run a constructor ahead of time, and put its work in the initializers."""
    table = module.globals.get("llvm.global_ctors")
    functions = [f for f in mentioned_globals(table) if isinstance(f, Function)] if table else []
    return tuple(function.name for function in functions)
