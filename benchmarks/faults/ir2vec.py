"""Faults for the twin of IR2Vec."""

from faults import Fault

TARGET = "ir2vec"
_EMBEDDING = "miniopt.analysis.ir2vec.embedding"
_VOCABULARY = "miniopt.analysis.ir2vec.vocabulary"

FAULTS = [
    Fault(
        "counts unreachable blocks (the seed's change undone)",
        _EMBEDDING,
        "total([sums[block] for block in reachable])",
        "total(list(sums.values()))",
    ),
    Fault(
        "counts pseudo-probes (the seed's change undone)",
        _EMBEDDING,
        'intrinsic_name(instruction) != "pseudoprobe"',
        "True",
    ),
    Fault(
        "counts a debug record as a call",
        _EMBEDDING,
        "        vectors[instruction] = vector\n",
        '        vector += entries["Call"] * len(instruction.debug_records)\n'
        "        vectors[instruction] = vector\n",
    ),
    Fault(
        "walks in reverse postorder, not depth first",
        _EMBEDDING,
        "import preorder",
        "import reverse_postorder as preorder",
    ),
    Fault(
        "embeds blocks in layout order",
        _EMBEDDING,
        "dict.fromkeys([*reachable, *function.blocks])",
        "function.blocks",
    ),
    Fault("leaves out an fcmp's predicate", _EMBEDDING, "ICmp | FCmp", "ICmp"),
    Fault(
        "takes a function for a plain pointer",
        _EMBEDDING,
        '"Function" if isinstance(operand, Function) else "Pointer"',
        '"Pointer"',
    ),
    Fault(
        "takes null and globals for constants",
        _EMBEDDING,
        "if type(operand.type) is PointerType:",
        "if type(operand.type) is PointerType and (\n"
        "        isinstance(operand, Function) or not isinstance(operand, Constant)\n    ):",
    ),
    Fault(
        "counts a switch's case values",
        _EMBEDDING,
        "    return operands\n",
        '    return [*operands, *getattr(instruction, "values", ())]\n',
    ),
    Fault(
        "counts a phi's blocks",
        _EMBEDDING,
        "    return operands\n",
        '    return [*operands, *getattr(instruction, "blocks", ())]\n',
    ),
    Fault(
        "counts a repeated operand once",
        _EMBEDDING,
        "for operand in _operands(instruction)",
        "for operand in dict.fromkeys(_operands(instruction))",
    ),
    Fault(
        "gives a vector the type of its lanes",
        _EMBEDDING,
        "_type_key(instruction.type)",
        "_type_key(instruction.type.scalar)",
    ),
    Fault("takes a token for an unknown type", _EMBEDDING, '    TOKEN: "TokenTy",\n', ""),
    Fault("mistakes cmpxchg for atomicrmw", _EMBEDDING, '"AtomicCmpXchg"', '"AtomicRMW"'),
    Fault(
        "keeps the weights in double precision",
        _VOCABULARY,
        "float(np.float32(weight))",
        "weight",
    ),
    Fault("has the wrong default weight", _VOCABULARY, "float = 0.2", "float = 0.25"),
    Fault(
        "swaps the flags for two weights",
        "miniopt.analysis.ir2vec",
        '"ir2vec-type-weight", "ir2vec-arg-weight"',
        '"ir2vec-arg-weight", "ir2vec-type-weight"',
    ),
]
