"""Picks the variations for one module.

Using few at a time makes them interact, and keeps bugs apart.
"""

from collections.abc import Callable, Mapping, Sequence

from optdiff.strategies.core.choices import Choices
from optdiff.strategies.core.profile import Profile
from optdiff.strategies.passes.iroutliner import config
from optdiff.strategies.passes.iroutliner import variations as vary
from optdiff.strategies.passes.iroutliner.copies import Copy
from optdiff.strategies.passes.iroutliner.template import LOADING, MULTI_EXIT, PLAIN, SCALARS
from optdiff.strategies.passes.other_types import TYPED_PROGRAMS, with_other_types

Variation = Callable[[Copy], None]

LAYOUT_VARIATIONS: tuple[Variation, ...] = (
    *[vary.insert_barrier] * 4,
    vary.move_block,
    vary.move_block,
    vary.cut_edge,
)

_HARMLESS: Mapping[Variation, int] = {
    vary.other_constant: 6,
    vary.other_literal: 3,
    vary.constant_argument: 1,
    vary.other_operand: 1,
    vary.commute: 2,
    vary.other_global: 3,
    vary.other_attributes: 3,
    vary.swap_phi_values: 9,
    vary.swap_phi_blocks: 4,
    vary.reorder_phi: 2,
    vary.other_phi_value: 2,
    vary.bypass_phi: 1,
    vary.live_output: 6,
    vary.dead_output: 3,
    vary.other_opcode: 2,
    vary.other_detail: 5,
    vary.insert_instruction: 2,
    vary.swap_targets: 1,
    vary.insert_barrier: 1,
    vary.move_block: 1,
}
# Each of these leads straight to a known bug, which would mask all else in the module.
_BUG_TRIGGERS: tuple[Variation, ...] = (
    vary.other_flags,
    vary.other_metadata,
    vary.mirror_compare,
    vary.other_special_constant,
    vary.exchange_roles,
)
_BUG_TRIGGER_WEIGHT = 10
# Merging exits is the pass's subtlest part. It needs several exits and these variations.
_EXIT_VARIATIONS: tuple[tuple[Variation, ...], ...] = (
    (vary.swap_phi_values,),
    (vary.swap_phi_values, vary.reorder_phi, vary.other_phi_value, vary.other_constant),
    (vary.live_output, vary.dead_output, vary.bypass_phi),
)


def draw_variations(choices: Choices, composites: bool) -> tuple[Profile, Sequence[Variation]]:
    """Returns the original's profile, and the variations for its copies, repeated by weight."""
    profile, enabled = _draw(choices)
    if choices.chance(TYPED_PROGRAMS):
        return with_other_types(profile) if composites else SCALARS, enabled
    return profile, enabled


def _draw(choices: Choices) -> tuple[Profile, Sequence[Variation]]:
    if choices.chance(config.EXIT_VARIATIONS_ONLY):
        return MULTI_EXIT, choices.pick(_EXIT_VARIATIONS)
    enabled: list[Variation] = [vary.other_constant]
    for variation, weight in _HARMLESS.items():
        if choices.chance(0.5):
            enabled += [variation] * weight
    for variation in _BUG_TRIGGERS:
        if choices.chance(config.BUG_TRIGGER):
            enabled += [variation] * _BUG_TRIGGER_WEIGHT
    if vary.other_metadata in enabled:
        return LOADING, enabled
    return choices.pick((PLAIN, PLAIN, MULTI_EXIT)), enabled
