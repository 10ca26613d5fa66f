"""What each instruction means, and the three engines that run it.

`lowering` turns IR into the steps of a small machine. `operations` defines each step once, against
`words.Word` and `machine.Machine`, which the interpreter, the JIT and the solver each implement.
"""
