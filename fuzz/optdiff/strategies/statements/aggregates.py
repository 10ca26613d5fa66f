"""What only structs and arrays can do: their fields are read and replaced, also through memory."""

from optdiff.strategies.core.emitter import Emitter
from optdiff.strategies.core.ir_text import Val
from optdiff.strategies.core.types import I8, I32, aggregate


def statement(e: Emitter) -> None:
    choices = e.choices
    whole = e.such_that(lambda type: type.fields, aggregate((I32, I8)))
    type = whole.type
    index = choices.below(len(type.fields))
    match choices.below(5):
        case 0:
            e.insert(whole, e.operand(type.fields[index]), index)
        case 1:
            _rebuild(e, whole)
        case 2 if all(field.is_plain_data or not field.lanes for field in type.fields):
            pointer = f"%t{e.count}"
            e.prologue.insert(0, f"{pointer} = alloca {type}")
            e.store(whole, pointer)
            cell = e.opaque(f"getelementptr inbounds {type}, ptr {pointer}, i32 0, i32 {index}")
            e.store(e.operand(type.fields[index]), cell)
            e.emit(type, f"load {type}, ptr {pointer}", whole)
        case _:
            e.extract(whole, index)


def _rebuild(e: Emitter, old: Val) -> None:
    """Builds an aggregate field by field, mostly from the fields of `old`."""
    mark, new = len(e.scope), Val.of("poison", old.type)
    for index, type in enumerate(old.type.fields):
        field = e.extract(old, index) if e.choices.chance(0.6) else e.value(type)
        new = e.insert(new, field, index)
    e.scope[mark:] = [v for v in e.scope[mark:] if v is new or v.type is not old.type]
