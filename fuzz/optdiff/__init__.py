"""A differential fuzzer for LLVM's optimizer."""
