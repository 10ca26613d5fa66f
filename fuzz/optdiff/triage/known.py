"""Whether a failure is one of the corpus's bugs, for a caller that saves nothing."""

from llref.upstream import Opt
from miniopt.ir import Module, load_module
from optdiff.case import Case
from optdiff.targets.target import Target
from optdiff.triage import pipelines
from optdiff.triage.corpus import Corpus, Entry
from optdiff.triage.focus import has_loop, instructions
from optdiff.triage.hits import Hit, find_causes
from optdiff.triage.identity import diagnose, quick_signature
from optdiff.triage.lab import Lab
from optdiff.triage.lookalikes import LAYERS, Lookalike
from optdiff.triage.reduction.canonical import OPCODE_ORDER
from optdiff.triage.reduction.search import Budget
from optdiff.triage.reduction.stages import DEFAULT_STEPS
from optdiff.triage.shape import operation, operations
from optdiff.triage.signature import Signature
from optdiff.verdict import Failure

# The reducer may bring these in, so a case need not have them to reduce to a known one.
_MADE_UP = (*OPCODE_ORDER, "icmp", "zext", "trunc")


def known_bug(
    target: Target, opt: Opt, corpus: Corpus, case: Case, failure: Failure
) -> Entry | None:
    """The known bug that accounts for a failure, if nothing else is wrong with that function."""
    hit, entry = Hit(case, failure), None
    if not corpus.known_on(opt.major):
        return None
    lab = Lab(target, opt).seeing(hit)
    if target.causes:
        [hit] = find_causes(lab, [(hit, lab.alone(case, [failure]))], failure.function)
    for _ in range(LAYERS):
        if signature := quick_signature(lab, hit):
            return corpus.match(signature, opt.major)
        if not suspects(lab, corpus, hit):
            return None
        diagnosis = diagnose(lab, hit, Budget(DEFAULT_STEPS))
        if (entry := corpus.match(diagnosis.signature, opt.major)) is None:
            return None
        lookalike = Lookalike.of(diagnosis.signature, diagnosis.form)
        [rest] = lookalike.test(lab, [hit], failure.function) if lookalike else [None]
        if rest is None or rest is hit:
            break
        hit = rest
    return entry


def suspects(lab: Lab, corpus: Corpus, hit: Hit) -> list[Signature]:
    """The known forms that a hit could reduce to. Most failures have none, and need no reducing."""
    passes, module = hit.case.setup.passes, load_module(hit.case.source)
    steps = [step.name for step in pipelines.parse(passes) if not step.is_idle]
    is_whole_pipeline = "<O" in passes

    def is_possible(form: Signature) -> bool:
        is_run = is_whole_pipeline or form.guilty in (lab.target.name, *steps)
        if form.cause:  # any pass may rely on a faulty analysis of loops
            return is_run or has_loop(module)
        if form.stack or not is_run:
            return False
        return is_whole_pipeline or len(steps) > 1 or _could_become(module, form)

    forms = (form for entry in corpus.known_on(lab.opt.major) for form in entry.signatures)
    return [form for form in forms if form.verdict is hit.failure.verdict and is_possible(form)]


def _could_become(module: Module, form: Signature) -> bool:
    missing = {*map(operation, operations(form.focus.code))} - {
        *map(operation, instructions(module))
    }
    return all(name.startswith(_MADE_UP) for name in missing)
