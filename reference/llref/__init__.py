"""What is right: the real opt, and the meaning of a program."""
