"""Allocas that are only loaded and stored whole, which are kept in registers.

Unoptimized code has one for every variable. In a register it runs many times faster than in memory,
and the solver sees through it.
"""

from dataclasses import dataclass

from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.values import lanes
from llref.semantics.machine import Status
from llref.semantics.program import Register
from miniopt.ir import (
    PTR,
    Alloca,
    CallBase,
    ConstantInt,
    FloatType,
    Instruction,
    IntType,
    Load,
    Poison,
    Store,
    Undef,
)


def _is_marker(user: Instruction) -> bool:
    return isinstance(user, CallBase) and user.calls("lifetime.start", "lifetime.end")


def is_variable(alloca: Alloca) -> bool:
    type, count = alloca.allocated, alloca.count

    def is_whole(user: Instruction) -> bool:
        if "invariant.group" in user.metadata:
            return False
        if not isinstance(user, Load | Store) or user.flags or user.align > alloca.align:
            return _is_marker(user)
        return (
            user.type is type
            if isinstance(user, Load)
            else user.value.type is type and user.value is not alloca
        )

    is_scalar = (isinstance(type, IntType | FloatType) or type is PTR) and not alloca.flags
    is_single = isinstance(count, ConstantInt) and count.value == 1
    return is_scalar and is_single and all(map(is_whole, alloca.users))


@dataclass(frozen=True)
class Variable:
    alloca: Alloca
    registers: Lanes
    is_alive: Register | None
    """It is None if the alloca has no lifetime markers."""

    @staticmethod
    def allocate(cx: Context, alloca: Alloca) -> "Variable":
        markers = [user for user in alloca.users if isinstance(user, CallBase)]
        variable = Variable(
            alloca, cx.registers(alloca.allocated), cx.register(1) if markers else None
        )
        variable._set_life(cx, not any(marker.calls("lifetime.start") for marker in markers))
        return variable

    def use(self, cx: Context, user: Instruction) -> Lanes:
        """Lowers a load, a store or a lifetime marker."""
        if isinstance(user, Load):
            loaded = cx.registers(user.type)
            cx.copy(loaded, self.registers)
            return loaded
        if isinstance(user, Store):
            if self.is_alive is not None:
                cx.require(self.is_alive, Status.UB, "the object is not alive")
            cx.copy(self.registers, lanes(cx, user.value))
        elif isinstance(user, CallBase):
            self._set_life(cx, user.calls("lifetime.start"))
        return ()

    def _set_life(self, cx: Context, is_alive: bool) -> None:
        type = self.alloca.allocated
        cx.copy(self.registers, lanes(cx, Undef(type) if is_alive else Poison(type)))
        if self.is_alive is not None:
            cx.copy([self.is_alive], [cx.constant(1, is_alive)])
