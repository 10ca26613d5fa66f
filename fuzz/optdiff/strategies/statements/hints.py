"""Hints to the optimizer, which change no value: expectations, and facts about memory."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.types import I1
from optdiff.strategies.statements import memory


def statement(e: Emitter) -> None:
    choices, value = e.choices, e.value()
    match choices.below(4):
        case 0:
            e.call(f"llvm.expect.{value.type}", value.type, value, e.constant(value.type))
        case 1:  # both arms are equal, as the answer is the optimizer's to choose
            is_constant = e.call(f"llvm.is.constant.{value.type}", I1, value)
            e.select(is_constant, value, e.binary("or", value, e.constant(value.type, 0)))
        case _:
            region = memory.any_region(e)
            kind, amount = choices.pick(
                (("align", region.width // 8), ("dereferenceable", region.size))
            )
            bundle = f'"{kind}"(ptr {region.pointer}, i64 {amount})'
            e.effect(f"call {e.declare('llvm.assume', 'void', 'i1')}(i1 true) [ {bundle} ]")
            e.load(region.element, region.pointer, align=1)
