"""A user's files become seeds that stand alone, or are refused with a reason."""

import pytest

from miniopt.context import UsageError
from miniopt.ir import load_module
from optdiff.strategies.mutation.seeds import load_seeds, seeds_in


def test_a_folder_gives_its_functions_and_names_what_it_cannot_read(tmp_path):
    (tmp_path / "mine.ll").write_text("define i32 @mine(i32 %x) {\n ret i32 %x\n}")
    (tmp_path / "broken.ll").write_text("define")
    warnings = []
    [seed] = load_seeds([tmp_path], shipped=False, warn=warnings.append).given
    assert seed.function == "mine" and "broken.ll" in warnings[0]


def test_a_seed_takes_its_personality_along():
    text = "declare i32 @unwinder(...)\ndefine void @f() personality ptr @unwinder {\n ret void\n}"
    [seed], unusable = seeds_in(load_module(text), "")
    assert not unusable and load_module(seed.text).function("unwinder")


def test_seeds_that_cannot_be_run_are_refused(tmp_path):
    (tmp_path / "real.ll").write_text(
        "define fp128 @f(fp128 %x) {\n %y = fneg fp128 %x\n ret fp128 %y\n}"
    )
    with pytest.raises(UsageError, match="arithmetic on fp128"):
        load_seeds([tmp_path])
