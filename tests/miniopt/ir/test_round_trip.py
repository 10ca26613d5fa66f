"""What is read and printed again is, to LLVM, the module that it was."""

import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings

from miniopt.ir import load_module, normalize, print_module
from optdiff.strategies import programs
from optdiff.strategies.passes.pass_profiles import EVERYTHING

SOURCE = """
template <class T> struct Box { T held; virtual T get() const { return held; } };
struct Guard { ~Guard(); };
int outside(int, ...);
static thread_local double scale = 1.5;
int work(int *a, int n, unsigned __int128 wide) {
  Guard guard;
  Box<float> box;
  box.held = n * scale;
  int total = __atomic_fetch_add(a, 1, __ATOMIC_ACQ_REL);
  for (int i = 0; i < n; i++) total += a[i] * (i & 3);
  try { total += outside(total, "text"); } catch (int code) { return code; }
  switch (n) { case 1: return 4; case 2: return 9; case 3: return 1; }
  return total + box.get() + wide / 7;
}
"""


def canonical(text):
    """Without LLVM's comments, which list predecessors in the order of their uses."""
    return re.sub(r"(?m) +; preds = .*$", "", normalize(text))


def assert_survives(text):
    module = load_module(text)
    assert canonical(print_module(module)) == canonical(normalize(text))
    for function in module.definitions:
        for value in (*function.arguments, *function.blocks, *function.instructions()):
            uses = [i for i in function.instructions() for o in i.operands if o is value]
            assert sorted(map(id, value.users)) == sorted(map(id, uses))


def test_every_kind_of_thing():
    assert_survives(Path(__file__).with_name("everything.ll").read_text())


@pytest.mark.parametrize("flags", [["-O0"], ["-O0", "-g"], ["-O2", "-g"]])
def test_output_of_clang(flags):
    command = ["clang-22", "-xc++", "-S", "-emit-llvm", *flags, "-o", "-", "-"]
    done = subprocess.run(command, input=SOURCE, capture_output=True, text=True, check=True)
    assert_survives(done.stdout)


@settings(max_examples=30)
@given(programs(EVERYTHING))
def test_generated_programs(text):
    assert_survives(text)
