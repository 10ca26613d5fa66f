"""A small opt in Python: the twins of five LLVM passes."""
