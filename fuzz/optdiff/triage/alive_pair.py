"""Puts a miscompiled function and its output in one module, as `alive-tv` and `refines` read it."""

import llref
from miniopt.ir import InvalidIR, Module, load_module, parse_module, print_module, with_suffix
from miniopt.ir.structure import Matcher
from optdiff.model.case import Case
from optdiff.model.symbols import rename_symbols
from optdiff.model.verdict import Failure, witnesses

_COMMANDS = "; alive-tv src-tgt.ll\n; optdiff refines src-tgt.ll\n"
_CALLEES = "; alive-tv does not look into callees, so it may not see what is wrong here.\n"


def alive_pair(case: Case, output: str, failure: Failure, effort: llref.Effort) -> str:
    """Returns a module with `@src` and `@tgt`, or "" unless the oracle still refutes that pair."""
    try:
        module = load_module(print_module(_merged(case.source, output, failure.function)))
    except InvalidIR:
        return ""
    source, target = module.function("src"), module.function("tgt")
    if not source or not target or not target.blocks:
        return ""
    if source.function_type is not target.function_type:
        return ""
    if not llref.check_refinement(source, target, effort, witnesses([failure])).counterexample:
        return ""
    module.directives = [d for d in module.directives if not d.startswith("source_filename")]
    return _COMMANDS + _CALLEES * (len(module.definitions) > 2) + "\n" + print_module(module)


def _merged(before: str, after: str, function: str) -> Module:
    """Adds the output's globals to the source. A function that the pass changed is there twice."""
    source, result = load_module(before), load_module(after)
    same, nodes = Matcher(source, result).same_named, len(source.metadata)
    changed = (f.name for f in result.definitions if source.function(f.name) and not same(f.name))
    names = {f"@{name}": f"@{with_suffix(name, '.after')}" for name in changed}
    names[f"@{function}"] = "@tgt"

    def in_result(symbol: str) -> str:
        return f"!{int(symbol[1:]) + nodes}" if symbol[0] == "!" else names.get(symbol, symbol)

    def in_source(symbol: str) -> str:
        return "@src" if symbol == f"@{function}" else symbol

    source = parse_module(rename_symbols(print_module(source), in_source))
    result = parse_module(rename_symbols(print_module(result), in_result))
    source.datalayout = result.datalayout
    source.named_types = result.named_types | source.named_types
    source.metadata = result.metadata | source.metadata
    for item in result.globals.values():
        if item.name not in source.globals:
            source.add(item)
    return source
