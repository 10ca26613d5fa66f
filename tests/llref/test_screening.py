"""A check that only screens its inputs with the JIT."""

from dataclasses import replace

import llref
import pair_checks


def test_an_effort_that_does_not_confirm_names_a_suspect_and_no_counterexample():
    source, wrong = (
        f"void @f(ptr %p, i8 %x) {{ %y = add i8 %x, {n}; store i8 %y, ptr %p; ret void }}"
        for n in (1, 2)
    )
    screening = replace(llref.FUZZ, confirms=False)
    suspect = pair_checks.check(source, wrong, screening)
    assert (suspect.is_suspect, suspect.counterexample, suspect.has_passed) == (True, None, False)
    assert pair_checks.check(source, source, screening).has_passed
