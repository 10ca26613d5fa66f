"""The probabilities with which the generator for aggressive-instcombine makes each named choice."""

# An idiom makes the pass simplify the whole function, which hides what narrowing did.
IDIOM = 0.04
# Most near misses are not folded, and so hide nothing.
NEAR_MISS = 0.2
SLIP = 0.25
# Both of these can make LLVM go wrong, so they are rare: a few hits in a thousand cases are enough
# to find the bug within seconds, and more would spend the run on finding it again.
LATE_ASSUMPTION = 0.02
SELF_USE = 0.015

# The truncation as a whole
AVOID_ILLEGAL_RESULT = 0.8
INTERMEDIATE_LEGAL_WIDTH = 0.2
LOOP_CARRIED_GRAPH = 0.3
VECTOR_TRUNC = 0.06

# The expression graph
THROUGH_VECTOR = 0.8
CONSTANT_OPERAND = 0.3
SWAPPED_OPERANDS = 0.3
WEIGHTED_SELECT = 0.1
OVERSIZED_CONSTANT = 0.05
UNMASKED_INNER_VALUE = 0.1
ASSUMED_LEAF = 0.3
CONSTANT_LEAF = 0.9
EXTENDED_CONSTANT = 0.05
SCALED_ASSUMED_VALUE = 0.7
SIGN_EXTENDED_BOUND = 0.1
VARIABLE_SHIFT_AMOUNT = 0.35
CONSTANT_DIVISOR = 0.35
NODE_AS_LANE_INDEX = 0.15
VARIABLE_LANE_INDEX = 0.3
TRUNC_IN_CYCLE = 0.1
USER_OUTSIDE_GRAPH = 0.03

# Values with known bits
VARIABLE_BOUNDING_SHIFT = 0.3
MASKED_BIT_COUNT = 0.4
KNOWN_ONES = 0.4
FROZEN_SELECT_ARM = 0.7
SWAPPED_SELECT_ARMS = 0.1
SWAPPED_EDGES = 0.1
SELECT_RECURRENCE = 0.2
COMMUTED_RECURRENCE = 0.15

# Idioms
MASKED_BIT = 0.15
BYTE_OFFSET = 0.3

# Chains that simplify
REPEATED_OPERAND = 0.6
NEW_OPERAND = 0.3
CHAIN_WITHOUT_COMPARE = 0.4
CHAIN_ENDS_IN_SELECT = 0.3
