"""Finds runs of instructions that do the same thing to different values.

LLVM's counterpart is IRSimilarityIdentifier. The module becomes a string (`sequence`), the string
gives repeats (`repeats`), and each repeat is divided by how values flow through it (`structure`).
"""

from miniopt.analysis.similarity.sequence import InstructionSequence, Matching
from miniopt.analysis.similarity.structure import Candidate, Group, similar_groups

__all__ = ["Candidate", "Group", "InstructionSequence", "Matching", "similar_groups"]
