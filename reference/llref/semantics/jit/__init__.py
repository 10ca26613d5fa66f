"""Sweeps thousands of inputs through native code that is compiled from the operations."""
