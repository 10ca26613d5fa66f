"""Steers the generator for SelectOptimize: targets and flags by the batch, groups by the case."""

from dataclasses import replace
from functools import partial

from hypothesis.strategies import SearchStrategy

from miniopt.ir.dialect import Dialect
from miniopt.transforms.select_optimize.options import Options
from optdiff.model.setup import Setup
from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.drawing import from_choices
from optdiff.strategies.core.features import SCALAR, Feature, Guard
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.passes.other_types import TYPED_PROGRAMS, with_other_types
from optdiff.strategies.passes.select_optimize import config, placements
from optdiff.strategies.passes.select_optimize.groups import BatchSettings, group
from optdiff.strategies.program import write_program
from optdiff.strategies.statements import debug_info

_LAYOUTS = {
    "x86_64": "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "aarch64": "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
}
# Only on AArch64 can a select-like operation start a group, so it gets three batches in four.
_MACHINES = (
    *(("aarch64", "-mcpu=neoverse-v2"),) * 7,
    ("aarch64", ""),
    ("aarch64", "-mcpu=generic"),
    ("aarch64", "-mcpu=generic"),
    ("aarch64", "-mcpu=neoverse-n1"),
    ("aarch64", "-mattr=+enable-select-opt,+predictable-select-expensive"),
    ("x86_64", ""),
    ("x86_64", "-mcpu=x86-64"),
    ("x86_64", "-mcpu=x86-64"),
    ("x86_64", "-mcpu=skylake"),
)
# The first release with each flag, and values on both sides of its default.
_FLAGS = {
    "disable-loop-level-heuristics": (15, ("true",)),
    "mispredict-default-rate": (15, (0, 0, 10, 33, 50)),
    "cold-operand-threshold": (15, (5, 35, 50, 101)),
    "cold-operand-max-cost-multiplier": (15, (0, 2, 3)),
    "select-opti-loop-cycle-gain-threshold": (15, (0, 1, 2, 8)),
    "select-opti-loop-relative-gain-threshold": (15, (2, 3, 50)),
    "select-opti-loop-gradient-gain-threshold": (15, (0, 10, 50, 75)),
    "predictable-branch-threshold": (19, (0, 50, 80, 100)),
}
_RARE_FLAG = "-enable-aarch64-or-like-select=false"
# The end of the triple, whether modules have debug information, and whether they have a profile.
_ENVIRONMENTS = (
    *(("-unknown-linux-gnu", False, False),) * 6,
    ("-pc-linux-gnu", True, False),
    ("-unknown-freebsd", False, True),
)
_COLD_COUNT, _HOT_COUNT = 10, 300

_ATTRIBUTES = ("",) * 97 + ("optsize", "minsize", "noinline optnone")
_WEIGHTS = {**SCALAR, Feature.MEMORY: 4, Feature.GLOBALS: 1, Feature.DECLARED_CALLS: 1}


def setups(base: Setup, dialect: Dialect) -> SearchStrategy[Setup]:
    return from_choices(partial(_setup, base=base, dialect=dialect))


def _setup(choices: Choices, base: Setup, dialect: Dialect) -> Setup:
    architecture, machine = choices.pick(_MACHINES)
    if dialect.major < 16:
        machine = machine.replace("neoverse-v2", "neoverse-n2")
    system, has_debug_info, profiled = choices.pick(_ENVIRONMENTS)
    triple = architecture + system
    flags = [f"-mtriple={triple}", *filter(None, [machine])]
    if choices.chance(config.THRESHOLD_FLAGS):
        names = [name for name, (first, _) in _FLAGS.items() if dialect.major >= first]
        for name in dict.fromkeys(choices.pick(names) for _ in range(choices.between(1, 4))):
            flags.append(f"-{name}={choices.pick(_FLAGS[name][1])}")
        flags += [_RARE_FLAG] * (dialect.major >= 19 and choices.chance(config.NO_OR_LIKE_SELECTS))
    return replace(
        base.with_flags(*flags),
        triple=triple,
        datalayout=_LAYOUTS[architecture],
        debug_info=has_debug_info,
        profiled=profiled,
    )


def programs(setup: Setup, dialect: Dialect) -> SearchStrategy[str]:
    batch = BatchSettings(
        Options.read(setup.options),
        operations=0.55 if setup.triple.startswith("aarch64") else 0.2,
        records=setup.debug_info,
    )
    shapes = (
        *(placements.chain_through_loop,) * 5,
        *(group,) * 3,
        placements.outer_latch,
        placements.across_blocks,
    )
    profile = Profile(
        weights=_WEIGHTS,
        snippets=((partial(group, batch=batch), 3),),
        required=(lambda e: e.choices.pick(shapes)(e, batch),),
        size=(16, 36),
        loop_chance=0.15,
        guards=(Guard.FULL,) * 4 + (Guard.DIVISORS,) * 4 + (Guard.NONE,),
        function_attributes=_ATTRIBUTES + _other_processors(setup.triple),
    )
    if batch.records:
        attributes = tuple(f"{a} {debug_info.SUBPROGRAM}" for a in profile.function_attributes)
        profile = replace(profile, function_attributes=attributes)
    if setup.profiled:
        counts = (
            *(1000,) * 6,
            0,
            1,
            _COLD_COUNT,
            _COLD_COUNT + 1,
            15,
            21,
            30,
            _HOT_COUNT - 1,
            _HOT_COUNT,
        )
        attributes = tuple(f'!prof !{{!"function_entry_count", i64 {n}}}' for n in counts)
        profile = replace(profile, function_attributes=(*attributes, ""))

    typed = with_other_types(profile)
    handling = replace(
        profile,
        required=(partial(placements.in_handler, batch=batch),),
        function_attributes=tuple(map(_with_personality, profile.function_attributes)),
    )

    def write(choices: Choices) -> str:
        chosen = typed if choices.chance(TYPED_PROGRAMS) else profile
        chosen = handling if choices.chance(config.INVALID_OUTPUT) else chosen
        text = write_program(choices, chosen, dialect)
        if setup.profiled:
            return text + _summary(choices)
        return text + debug_info.NODES if batch.records else text

    return from_choices(write)


def _with_personality(attributes: str) -> str:
    """Puts the personality in its place, between the attributes and the metadata."""
    plain, mark, metadata = attributes.partition("!")
    return f"{plain} personality ptr null {mark}{metadata}"


def _other_processors(triple: str) -> tuple[str, ...]:
    """Returns function attributes that name another processor, and so override the flags."""
    if triple.startswith("aarch64"):
        return '"target-cpu"="cortex-a53"', '"target-cpu"="generic" "tune-cpu"="neoverse-n1"'
    return '"target-cpu"="x86-64" "tune-cpu"="generic"', '"target-cpu"="haswell"'


def _summary(choices: Choices) -> str:
    """Draws a profile summary.

    With a large working set, LLVM optimizes all but hot code for size.
    """
    kind, blocks = choices.pick(
        (("InstrProf", 9),) * 2 + (("InstrProf", 12_501), ("SampleProfile", 12_501))
    )
    totals = ("TotalCount", "MaxCount", "MaxInternalCount", "MaxFunctionCount", "NumCounts")
    fields = "".join(f'!{{!"{key}", i64 100000}}, ' for key in (*totals, "NumFunctions"))
    rows = ((950_000, _HOT_COUNT), (990_000, 3 * _COLD_COUNT), (999_999, _COLD_COUNT))
    table = ", ".join(f"!{{i32 {cutoff}, i64 {count}, i32 {blocks}}}" for cutoff, count in rows)
    return (
        "!llvm.module.flags = !{!0}\n"
        f'!0 = !{{i32 1, !"ProfileSummary", !{{!{{!"ProfileFormat", !"{kind}"}}, {fields}'
        f'!{{!"DetailedSummary", !{{{table}}}}}}}}}\n'
    )
