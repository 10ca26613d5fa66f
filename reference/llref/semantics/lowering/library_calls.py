"""Calls to the C library, which run the models in `library_models.ll`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files

from llref.semantics.lowering import accesses, annotations, library, variadics
from llref.semantics.lowering.context import Context, Lanes
from llref.semantics.lowering.effects import base_of
from llref.semantics.lowering.promises import Promises
from llref.semantics.lowering.variables import is_variable
from llref.semantics.machine import CHOSEN, Control, Status
from llref.semantics.operations import control, pointers, promises, strings
from llref.semantics.operations.promises import Effect
from llref.semantics.program import Register, Unsupported
from miniopt.ir import (
    I64,
    PTR,
    VOID,
    Alloca,
    CallBase,
    Cast,
    ConstantInt,
    ConstantString,
    Function,
    GlobalVariable,
    ICmp,
    Instruction,
    IntType,
    Load,
    Module,
    Phi,
    Return,
    Select,
    Store,
    Type,
    Value,
    load_module,
)

RunModel = Callable[[Function, Sequence[Lanes]], Lanes]
"""Emits a call to a definition, and gives its results."""

_SYNONYMS = {
    **dict.fromkeys(("labs", "llabs"), "abs"),
    **dict.fromkeys(("ffsl", "ffsll"), "ffs"),
    **dict.fromkeys(("flsl", "flsll"), "fls"),
    **dict.fromkeys(("atol", "atoll"), "atoi"),
    **dict.fromkeys(("iprintf", "__small_printf"), "printf"),
    **dict.fromkeys(("fiprintf", "__small_fprintf"), "fprintf"),
    **dict.fromkeys(("siprintf", "__small_sprintf"), "sprintf"),
    "strtoll": "strtol",
    "strtoull": "strtoul",
    "putc": "fputc",
}
_FORTIFIED = re.compile(r"__(mem(?:[cp]?cpy|move|set)|st[rp]ncpy|strlc(?:py|at))_chk")
"""Each of these checks its length against one more argument, and is otherwise the plain one."""
_SIGNS = ("memcmp", "strcmp", "strncmp")
"""C fixes only the sign of these functions' results."""
_TRUTHS = ("bcmp", "isdigit", "isascii")
"""C fixes only whether these functions' results are zero."""
_MOST_LETTERS = 16


@cache
def _models() -> Module:
    return load_module(files(__package__).joinpath("library_models.ll").read_text())


def model_of(cx: Context, call: CallBase, callee: Function) -> Function | None:
    """Gives the definition that stands for a declared function, if there is one."""
    if not library.FOLDED.fullmatch(callee.name) or callee.name in cx.environment.opaque_functions:
        return None
    name = callee.name.removesuffix("_unlocked")
    types = list(callee.function_type.parameters)
    if fortified := _FORTIFIED.fullmatch(name):
        name, types = fortified[1], types[:-1]
    name = _SYNONYMS.get(name, name)
    if name == "abs":
        name = f"abs.{call.type}"
    elif name == "wcslen":
        name = f"wcslen.i{8 * _wchar_bytes(cx.module)}"
    if callee.function_type.variadic:
        types += (PTR, I64)
    model = _models().function(name)
    if model and model.blocks and ("printf" in model.name) == callee.function_type.variadic:
        wanted = map(_kind, (model.return_type, *model.function_type.parameters))
        if list(wanted) == list(map(_kind, (call.type, *types))):
            return model
    return None


def vet_unknown(cx: Context, call: CallBase, callee: Function) -> None:
    """Refuses to let a call that LLVM may change stand as one to an unknown function."""
    is_folded = (
        library.FOLDED.fullmatch(callee.name) and callee.name not in cx.environment.opaque_functions
    )
    # A program may call `operator delete` itself, and also through `delete`.
    is_plain_delete = callee.name.startswith("_Zd") and not library.is_builtin(call, callee)
    if (is_folded and not is_plain_delete) or library.has_lost_capture(call):
        raise Unsupported(f"the library function @{callee.name}")


def _kind(type: Type) -> object:
    return IntType if isinstance(type, IntType) else type


def _wchar_bytes(module: Module) -> int:
    found = (re.search(r'!"wchar_size", i32 (\d+)', text) for text in module.metadata.values())
    return next((int(size[1]) for size in found if size), 4)


def lower(
    cx: Context,
    call: CallBase,
    callee: Function,
    model: Function,
    arguments: Sequence[Lanes],
    avoided_allocas: Register | None,
    run: RunModel,
) -> Lanes:
    """Runs the model, held to the attributes of the call and of the declaration."""
    if cx.is_source:
        # LLVM may add `noundef` to any argument, so the source must not count on passing poison.
        for register in (register for registers in arguments for register in registers):
            cx.emit(control.noundef, 0, register)
    _mention_letters(cx, call)
    made = Promises(cx, call.attributes + callee.attributes, Effect.ALL, avoided_allocas)
    passed = []
    for index, (value, registers) in enumerate(zip(call.arguments, arguments, strict=True)):
        declared = callee.arguments[index].attributes if index < len(callee.arguments) else ()
        attributes = tuple(dict.fromkeys(call.argument_attributes[index] + declared))
        registers = made.argument(value.type, registers, attributes, is_inherited=not cx.is_source)
        if len(registers) != 1 or (value.type is not PTR and cx.widths[registers[0]] > 64):
            raise Unsupported(f"an argument of {value.type} to @{callee.name}")
        passed.append(registers[0])
    if _FORTIFIED.fullmatch(callee.name):
        room = passed.pop()
        _fortify(cx, cx.resize(passed[-1], 64), cx.resize(room, 64))
    first_object = cx.get(Control.OBJECT_COUNT)
    if callee.function_type.variadic:
        fixed = len(callee.arguments)
        array = variadics.spill(cx, call, [(register,) for register in passed])
        passed[fixed:] = array, cx.constant(64, len(passed) - fixed)
    results = run(
        model,
        [
            (cx.resize(register, formal.type.width),)
            if isinstance(formal.type, IntType)
            else (register,)
            for register, formal in zip(passed, model.arguments, strict=True)
        ],
    )
    if callee.function_type.variadic:
        cx.emit(pointers.release_allocas, 0, first_object)
    if isinstance(call.type, IntType):
        results = (_loosen(cx, call, cx.resize(results[0], call.type.width, signed=True)),)
    made.close(call.type, results)
    return () if call.type is VOID else results


def _mention_letters(cx: Context, call: CallBase) -> None:
    """Makes constants of the characters of constant strings, so that inputs hold them too."""
    for base in map(base_of, call.arguments):
        if isinstance(base, GlobalVariable) and isinstance(base.initializer, ConstantString):
            for letter in list(dict.fromkeys(base.initializer.data))[:_MOST_LETTERS]:
                cx.constant(8, letter)


def _fortify(cx: Context, needed: Register, room: Register) -> None:
    cx.environment.has_events = True
    with cx.unless(cx.test("ule", needed, room)):
        cx.event("an abort, as the buffer is too small")
        cx.halt(Status.RETURNED, "aborts")


def lower_hook(cx: Context, name: str, arguments: Lanes) -> None:
    """Lowers a call that a model makes to `llref.model.NAME`."""
    match name:
        case "suggest":
            cx.emit(strings.suggest, 0, *arguments)
        case "readable":
            accesses.check(cx, arguments[0], arguments[1], writes=False)
        case "aligned":
            is_aligned = annotations.is_aligned(cx, arguments[0], cx.layout.align_of(PTR))
            cx.require(is_aligned, Status.UB, "the access is misaligned")
        case "known" | "decided" if cx.is_source or name == "decided":
            cx.emit(control.avoid_undefined, 0, arguments[0])
        case "exact":
            cx.require(arguments[0], Status.GAVE_UP, "the model only reads whole numbers")
        case "fortify":
            _fortify(cx, *arguments)
        case "output":
            cx.environment.has_events, cx.environment.is_closed = True, False
            reason = "it writes output, against `memory`"
            cx.emit(promises.have_effects(reason), immediate=Effect.WRITES_INACCESSIBLE)
            cx.event("a byte of output")
            cx.observe(cx.compute(pointers.address_of, 64, arguments[0]))
            cx.observe(arguments[1])


def _loosen(cx: Context, call: CallBase, result: Register) -> Register:
    """Makes a choice of a result other than zero, if its users can tell what C leaves open."""
    name = call.callee.name
    if name not in _SIGNS + _TRUTHS or call.function.module is _models():
        return result
    is_returned_loosely = call.function is cx.root and bool(_loose_result(cx))
    if all(
        is_returned_loosely if isinstance(user, Return) else _is_fixed(user, name in _SIGNS)
        for user in _final_users(call)
    ):
        return result
    chosen = cx.binary("or", result, cx.constant(cx.widths[result], 0, CHOSEN))
    return cx.select(cx.test("eq", result, cx.like(result, 0)), result, chosen)


def _final_users(value: Instruction) -> Iterator[Instruction]:
    """Yields the users of a value, looking through those that only pass it on."""
    pending, seen = [value], {value}
    while pending:
        for user in pending.pop().users:
            match user:
                case Phi() | Select() | Cast(opcode="sext"):
                    copies: list[Instruction] = [user]
                case Store(pointer=Alloca() as variable) if is_variable(variable):
                    copies = [item for item in variable.users if isinstance(item, Load)]
                case _:
                    yield user
                    continue
            pending += (copy for copy in copies if copy not in seen)
            seen.update(copies)


def _is_fixed(user: Instruction, has_sign: bool) -> bool:
    """Says whether a user gives the same for all results of one sign, or for all but zero."""
    if not (isinstance(user, ICmp) and isinstance(bound := user.operands[1], ConstantInt)):
        return False
    test = str(user.predicate), bound.signed
    signed = test in (("slt", 1), ("sgt", -1), ("sge", 1), ("sle", -1)) or bound.signed == 0
    return test in (("eq", 0), ("ne", 0)) or (has_sign and signed)


def _loose_result(cx: Context) -> tuple[str, ...]:
    """Gives `_SIGNS` or `_TRUTHS` if the source only ever returns the result of one of those."""
    source = cx.environment.source
    if source.module.globals.keys().isdisjoint(_SIGNS + _TRUTHS):
        return ()
    returned: list[Value] = [
        block.terminator.operands[0]
        for block in source.blocks
        if isinstance(block.terminator, Return) and block.terminator.operands
    ]
    for names in (_SIGNS, _TRUTHS) if returned and not source.users else ():
        if all(
            isinstance(value, CallBase)
            and isinstance(value.callee, Function)
            and value.callee.name in names
            and not value.callee.blocks
            and model_of(cx, value, value.callee)
            for value in returned
        ):
            return names
    return ()


def fixed_part(cx: Context, results: Lanes) -> Lanes:
    """Gives what C fixes of the function's result: all of it, unless it is a comparison's."""
    if not (names := _loose_result(cx)):
        return results
    [result], zero = results, cx.like(results[0], 0)
    if names is _TRUTHS:
        return (cx.resize(cx.test("ne", result, zero), cx.widths[result]),)
    return (cx.binary("smax", cx.binary("smin", result, cx.like(zero, 1)), cx.like(zero, -1)),)
