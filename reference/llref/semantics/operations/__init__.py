"""The value, poison and undefined behaviour of each step of the machine."""
