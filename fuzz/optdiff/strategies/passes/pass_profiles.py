"""Steers the generator toward a pipeline that has no twin, by the names of its passes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from optdiff.strategies.core.emitter import Snippet
from optdiff.strategies.core.features import SCALAR, Feature, Guard
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.families import call_graphs, library_calls, nest_shapes
from optdiff.strategies.families.inductions import related_inductions
from optdiff.strategies.families.lanes import straight_lanes
from optdiff.strategies.families.linear_facts import linear_facts
from optdiff.strategies.families.loop_nests import loop_nest
from optdiff.strategies.families.near_copies import similar_arms
from optdiff.strategies.families.state_machines import state_machine
from optdiff.strategies.statements.branches import unused_code
from optdiff.strategies.statements.floats import whole_numbers

F = Feature
_STORAGE = (F.MEMORY, F.GLOBALS, F.POINTER_ARGUMENTS)
_TYPES = {F.FLOATS: 5, F.VECTORS: 3, F.POINTERS: 2, F.AGGREGATES: 1}
_STRAIGHT = {f: weight for f, weight in SCALAR.items() if f.value < F.ASSUMPTIONS.value}

EVERYTHING = Profile(
    weights={feature: SCALAR.get(feature, 2) for feature in Feature} | _TYPES | {F.HINTS: 1},
    feature_chance=0.4,
    function_attributes=("",) * 6 + ("mustprogress nounwind", "optsize"),
    observers=(None, None, F.GLOBALS, F.DECLARED_CALLS),
)
_PEEPHOLES = replace(
    EVERYTHING,
    weights={**SCALAR, F.IDIOMS: 12, F.EXPRESSIONS: 16, F.ECHOES: 6, F.BRANCHES: 2}
    | {F.VECTORS: 2, F.TABLES: 1},
    always=frozenset({F.IDIOMS, F.EXPRESSIONS}),
    loop_chance=0.2,
    guards=(Guard.FULL, Guard.DIVISORS, Guard.DIVISORS, Guard.DIVISORS),
    flag_chances=(0.0, 0.1, 0.2, 0.4),
    observers=(F.GLOBALS, F.GLOBALS, F.GLOBALS, None),
)
_FLOAT_ALGEBRA = replace(
    _PEEPHOLES,
    weights={F.EXPRESSIONS: 30, F.FLOATS: 6, F.SELECTS: 4, F.ECHOES: 3, F.LOGIC: 2, F.VECTORS: 1}
    | {F.BRANCHES: 3, F.LOOPS: 1, F.FREEZE: 1},
    always=frozenset({F.FLOATS, F.EXPRESSIONS}),
    feature_chance=0.3,
    loop_chance=0.1,
    observers=(F.GLOBALS,),
)
_SHUFFLES = replace(
    _PEEPHOLES,
    weights={**_STRAIGHT, F.EXPRESSIONS: 30, F.VECTORS: 16, F.FLOATS: 2, F.BRANCHES: 1}
    | {F.POINTER_ARGUMENTS: 8, F.GLOBALS: 3},
    always=frozenset({F.VECTORS, F.EXPRESSIONS}),
    feature_chance=0.35,
    widths=(8, 8, 16, 16, 32, 32, 32, 64, 64, 1, 4),
    narrow_chance=0,
    observers=(F.GLOBALS,),
)
_PATHS = replace(
    EVERYTHING,
    weights={**SCALAR, F.BRANCHES: 10, F.SWITCHES: 2, F.SELECTS: 6, F.LOGIC: 5, F.ECHOES: 6}
    | {F.FREEZE: 2, F.MEMORY: 2, F.DECLARED_CALLS: 1, F.FLOATS: 2, F.POINTERS: 2, F.EXPRESSIONS: 2},
    always=frozenset({F.BRANCHES}),
    feature_chance=0.5,
    loop_chance=0.4,
    flag_chances=(0.0, 0.1, 0.2, 0.4),
)
_LOOPS = replace(
    EVERYTHING,
    weights={**SCALAR, F.LOOPS: 4, F.BRANCHES: 6, F.IDIOMS: 1, F.INTRINSICS: 2, F.ECHOES: 6}
    | {F.GLOBALS: 2, F.POINTER_ARGUMENTS: 1, F.BULK_MEMORY: 1, F.FLOATS: 2},
    always=frozenset({F.LOOPS, F.ARITHMETIC}),
    loop_chance=1.0,
)
_MEMORY = replace(
    EVERYTHING,
    weights={**EVERYTHING.weights, **dict.fromkeys(_STORAGE, 12), F.BULK_MEMORY: 6, F.POINTERS: 6},
    always=frozenset({F.MEMORY}),
    loop_chance=0.4,
)
_HINTS = replace(_MEMORY, weights={**_MEMORY.weights, F.HINTS: 12}, always=frozenset({F.HINTS}))
_CALLS = replace(
    EVERYTHING,
    weights={**EVERYTHING.weights, F.HELPERS: 8, F.GLOBALS: 4, F.DECLARED_CALLS: 4},
    always=frozenset({F.HELPERS}),
    annotation_chance=0.5,
    function_attributes=("", "", "norecurse", "mustprogress nounwind", "optsize"),
    loop_chance=0.3,
)


def _around(base: Profile, *required: Snippet, size: int = 12) -> Profile:
    """Returns a profile of a few statements of `base`, among which each snippet runs once."""
    return replace(
        base, required=required, size=(size // 3, size), loop_chance=0, always=frozenset()
    )


_NUMERIC = replace(
    EVERYTHING,
    weights={**_STRAIGHT, F.FLOATS: 4},
    widths=(8, 16, 32, 32, 32, 64, 64),
    floats=("float",) * 5 + ("double",) * 3 + ("half",),
    narrow_chance=0,
    flag_chances=(0.0, 0.0, 0.1, 0.3),
    guards=(Guard.FULL,) * 3 + (Guard.DIVISORS,),
    function_attributes=("",) * 8 + ("mustprogress nounwind", "optsize"),
    observers=(F.GLOBALS,),
)


def _nests(shape: nest_shapes.NestShape) -> Profile:
    return _around(_NUMERIC, partial(loop_nest, shape=shape), size=0)


_ANY_NEST, _VECTORIZABLE = _nests(nest_shapes.ANY), _nests(nest_shapes.VECTORIZABLE)
_PERFECT, _BULK = _nests(nest_shapes.PERFECT), _nests(nest_shapes.BULK)
_SEPARABLE = _nests(nest_shapes.SEPARABLE)
_LANES = _around(_NUMERIC, straight_lanes, size=3)
_SIMILAR_ARMS = _around(_MEMORY, similar_arms, similar_arms)
_UNUSED = _around(EVERYTHING, unused_code, unused_code, size=24)
_WHOLE_NUMBERS = replace(
    _around(_NUMERIC, whole_numbers, whole_numbers), always=frozenset({F.FLOATS})
)
_DIVISIONS = replace(
    _PATHS,
    weights={**_PATHS.weights, F.DIVISION: 20, F.ECHOES: 30, F.VECTORS: 1},
    always=frozenset({F.DIVISION, F.ECHOES}),
)
_COPIES = replace(
    _MEMORY,
    weights={**dict.fromkeys(_STORAGE, 4), F.BULK_MEMORY: 24, F.DECLARED_CALLS: 4, F.BRANCHES: 2}
    | {F.AGGREGATES: 2, F.POINTERS: 2, F.TABLES: 1},
    always=frozenset({F.BULK_MEMORY}),
    size=(12, 30),
    loop_chance=0,
)
_INDUCTIONS = _around(_LOOPS, related_inductions)
_STATES = _around(_PATHS, state_machine)
_FACTS = replace(_around(_PATHS, linear_facts, linear_facts), widths=(4, 8, 8, 16, 32, 32, 64, 64))
_RECURSION = _around(_CALLS, call_graphs.recursion)
_DUPLICATES = _around(_CALLS, call_graphs.near_duplicates)
_INDIRECT = _around(_CALLS, call_graphs.indirect_call)
_BY_REFERENCE = _around(_CALLS, call_graphs.by_reference)
_SPLITTABLE = _around(_CALLS, call_graphs.call_after_join)
_STRINGS = _around(_MEMORY, library_calls.string_call, library_calls.string_call)
_HEAP = _around(_MEMORY, library_calls.heap_block, size=24)
_CALL_GRAPHS = (_CALLS, _CALLS, _CALLS, _RECURSION, _BY_REFERENCE, _INDIRECT, _DUPLICATES)

_PROFILES_BY_PASS: Mapping[str, tuple[Profile, ...]] = {
    r"loop-vectorize": (*(_VECTORIZABLE,) * 12, _nests(nest_shapes.SEARCH), _INDUCTIONS),
    r"slp-|load-store-vec": (_LANES,) * 3,
    r"vector-combine|scalariz": (_SHUFFLES,) * 3,
    r"interchange|and-jam": (_PERFECT,) * 3,
    r"loop-fus": (_nests(nest_shapes.ADJACENT),) * 3,
    r"loop-flatten": (_nests(nest_shapes.FLAT),) * 3,
    r"loop-(?:distribute|load-elim|versioning)": (_SEPARABLE,) * 3,
    r"loop-idiom": (*(_BULK,) * 7, _LOOPS),
    r"dfa-": (_STATES,) * 3,
    r"tailcall": (_RECURSION,) * 3,
    r"mergefunc|merge-func": (_DUPLICATES, _DUPLICATES, _INDIRECT),
    r"argpromotion": (_BY_REFERENCE,) * 3,
    r"called-value|jump-table": (_INDIRECT,),
    r"expect|constant-intrinsics|from-assumptions|assume": (_HINTS,),
    r"inferattrs|libcalls|memcmp|constmerge": (_STRINGS, _STRINGS, _HEAP),
    r"float2int": (_WHOLE_NUMBERS,) * 2,
    r"div-rem": (_DIVISIONS,) * 3,
    r"dce|loop-deletion": (_UNUSED,),
    r"memcpyopt|dse": (_COPIES,) * 4,
    r"mldst|simplifycfg|gvn-|cse": (_SIMILAR_ARMS,) * 3,
    r"callsite": (_SPLITTABLE,) * 5,
    r"constraint|correlated|sccp": (_FACTS, _FACTS),
    r"instcombine|instsimplify": (*(_PEEPHOLES,) * 2, *(_FLOAT_ALGEBRA,) * 3, _SHUFFLES, _STRINGS),
    r"instcombine|instsimplify|reassociate|bdce|div-rem|slsr|codegenprepare|gvn|cse": (_PEEPHOLES,)
    * 2,
    r"reassociate": (_FLOAT_ALGEBRA,),
    r"simplifycfg|(?<!dfa-)jump-thread|correlated|constraint|sccp|gvn|cse|sink|adce|codegenprepare"
    r"|switch\b|specul|cfg|chr": (_PATHS, _PATHS, _PATHS, _STATES),
    r"loop-(?:rot|red|del|simp|inst|bound|pred|sink|term|unroll(?!-and)|unswitch)|indvars|licm"
    r"|irce|lcssa": (_LOOPS, _LOOPS, _INDUCTIONS, _INDUCTIONS, _ANY_NEST),
    r"sroa|mem2reg|memcpy|dse|gvn|licm|gep|infer-align": (_MEMORY, _MEMORY, _MEMORY, _HEAP),
    r"inlin|ipsccp|attr|deadarg|global|callsite|splitting": _CALL_GRAPHS,
}
"""This maps a pattern of pass names to the profiles that suit those passes, by weight."""

_ALL = tuple(dict.fromkeys(profile for row in _PROFILES_BY_PASS.values() for profile in row))
_GENERAL = (EVERYTHING, _PEEPHOLES, _FLOAT_ALGEBRA, _PATHS, _LOOPS, _MEMORY, _CALLS, _LANES)


def profiles_for(pipeline: str) -> tuple[Profile, ...]:
    """Returns mostly the profiles that suit the passes, or all for an unknown or O-level one."""
    suited = [row for names, row in _PROFILES_BY_PASS.items() if re.search(names, pipeline)]
    if not suited or re.search(r"<O[0-3sz]>", pipeline):
        return (*_ALL, *_GENERAL * 2, _VECTORIZABLE)
    return (*[profile for row in suited for profile in row] * 4, EVERYTHING)
