"""Which variations one module uses. Few at a time meet more often, and keep bugs apart."""

from collections.abc import Callable, Mapping, Sequence

from optdiff.strategies.choices import Choices
from optdiff.strategies.near_duplicates import variations as vary
from optdiff.strategies.near_duplicates.copies import Copy
from optdiff.strategies.near_duplicates.template import COMPOSITE, LOADING, PLAIN, TANGLED
from optdiff.strategies.profile import Profile

Variation = Callable[[Copy], None]

OF_LAYOUT: tuple[Variation, ...] = (
    *[vary.fence_off] * 4,
    vary.move_block,
    vary.move_block,
    vary.cut_edge,
)

_HARMLESS: Mapping[Variation, int] = {
    vary.other_constant: 6,
    vary.constant_argument: 1,
    vary.other_operand: 1,
    vary.commute: 2,
    vary.other_global: 3,
    vary.other_attributes: 1,
    vary.swap_phi_values: 9,
    vary.reorder_phi: 2,
    vary.other_phi_value: 2,
    vary.bypass_phi: 1,
    vary.live_output: 6,
    vary.dead_output: 3,
    vary.other_opcode: 2,
    vary.other_detail: 2,
    vary.interrupt: 2,
    vary.swap_targets: 1,
    vary.fence_off: 1,
    vary.move_block: 1,
}
# Each of these leads straight to a known bug, which would mask all else in the module.
_HAZARDS: tuple[Variation, ...] = (
    vary.other_flags,
    vary.other_metadata,
    vary.mirror_compare,
    vary.other_special_constant,
    vary.exchange_roles,
)
_HAZARD_CHANCE = 0.1
_HAZARD_WEIGHT = 10
# Merging exits is where the pass is subtlest, and it takes a tangle and one of few variations.
_THEMES: tuple[tuple[Variation, ...], ...] = (
    (vary.swap_phi_values,),
    (vary.swap_phi_values, vary.reorder_phi, vary.other_phi_value, vary.other_constant),
    (vary.live_output, vary.dead_output, vary.bypass_phi),
)
_THEME_CHANCE = 0.25


def draw_mix(choices: Choices, composites: bool) -> tuple[Profile, Sequence[Variation]]:
    """How to write the function, and the variations for its copies, each repeated by its weight."""
    if choices.chance(_THEME_CHANCE):
        return TANGLED, choices.pick(_THEMES)
    enabled: list[Variation] = [vary.other_constant]
    for variation, weight in _HARMLESS.items():
        if choices.chance(0.5):
            enabled += [variation] * weight
    for variation in _HAZARDS:
        if choices.chance(_HAZARD_CHANCE):
            enabled += [variation] * _HAZARD_WEIGHT
    if vary.other_metadata in enabled:
        return LOADING, enabled
    return choices.pick((PLAIN, COMPOSITE if composites else PLAIN, TANGLED)), enabled
