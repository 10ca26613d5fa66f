"""Places new instructions as LLVM's builder does."""

from miniopt.analysis.folding import fold
from miniopt.ir import Instruction, Type, Value, VectorType

_FLOAT_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_FLOAT_SUFFIXES |= {"x86_fp80": "f80", "fp128": "f128", "ppc_fp128": "ppcf128"}


def emit(instruction: Instruction, before: Instruction) -> Value:
    """Inserts the instruction with that place's source line, or returns the constant it
    folds to.

    It follows `IRBuilder`.
    """
    if constant := fold(instruction):
        instruction.drop_operands()
        return constant
    if "dbg" in before.metadata:
        instruction.metadata = {"dbg": before.metadata["dbg"]}
    return instruction.insert_before(before)


def mangled(type: Type) -> str:
    """Spells a number's type, or that of a vector of numbers, as in the name of an intrinsic."""
    lanes = f"{'nx' * type.scalable}v{type.count}" if isinstance(type, VectorType) else ""
    return lanes + _FLOAT_SUFFIXES.get(str(type.scalar), str(type.scalar))
