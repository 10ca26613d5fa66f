"""Reads the programs to mutate, and cuts each file into one module for each function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path

import llref
from miniopt.context import UsageError
from miniopt.ir import (
    ConstantAggregate,
    ConstantExpr,
    Function,
    Global,
    GlobalAlias,
    GlobalVariable,
    InvalidIR,
    Module,
    Value,
    load_module,
    normalize,
    parse_module,
    print_module,
)
from miniopt.ir.dialect import LATEST, Dialect
from miniopt.ir.files import read_module
from optdiff.model.setup import Setup

MAX_INSTRUCTIONS = 2000
"""This limits a seed with its callees. In a longer one, a few edits would change too little."""
_PLAIN_NAME = re.compile(r"[a-zA-Z_][\w.]*")
_REFERENCE = re.compile(r'!\d+|%(?:[-\w.$]+|"[^"]*")')
_GLOBAL = re.compile(r"@([\w.]+)")
_LINKED = re.compile(r",? (?:comdat(?:\([^)]*\))?|!dbg !\d+)|^comdat(?:\([^)]*\))? ?")
_PREAMBLE = re.compile(r"^(?:;|source_filename|target ).*\n", re.MULTILINE)
_DEBUG_KINDS = ("dbg", "DIAssignID", "heapallocsite", "srcloc")


@dataclass(frozen=True)
class Seed:
    """One function that the oracle can run, with all that it refers to."""

    text: str
    """This is the module as LLVM 22 prints it, without `target` lines."""
    function: str
    topic: str
    """The stem of its file. A twin takes only the shipped seeds that bear its name."""
    datalayout: str = ""
    triple: str = ""
    # Runs record a digest of the fields above, so the others stay out of `repr`.
    setup: Setup | None = field(default=None, repr=False)
    """How to run opt on it, if that is settled already, as by a test's RUN line."""
    target: str = field(default="", repr=False)
    """The name of the one target that it is for, if a RUN line chose one."""
    is_touched: bool = field(default=True, repr=False)
    """It is false for a function that a patch left alone in one of its test files."""
    is_portable: bool = field(default=False, repr=False)
    """Whether it is for no machine, so that mutants may have other layouts and scalable vectors."""

    def open(self) -> Module:
        """Returns a module of its own to edit."""
        module = parse_module(self.text)
        module.datalayout = self.datalayout
        return module

    def edited(self, module: Module) -> Seed | None:
        """Returns the seed that an edited module makes, or None if LLVM rejects it."""
        # LLVM's parser declares each intrinsic that is called, for the types that it has now.
        kept = (item for item in module.globals.items() if not _is_intrinsic(item[1]))
        module.globals = dict(kept)
        try:
            text = normalize(print_module(module))
        except InvalidIR:
            return None
        return replace(self, text=_PREAMBLE.sub("", text).lstrip(), datalayout=module.datalayout)

    def written(self, dialect: Dialect) -> str:
        return self.text if dialect == LATEST else dialect.print(parse_module(self.text))


def _is_intrinsic(item: Global) -> bool:
    return isinstance(item, Function) and item.name.startswith("llvm.")


@dataclass(frozen=True)
class Seeds:
    shipped: tuple[Seed, ...] = ()
    given: tuple[Seed, ...] = ()


def load_seeds(
    paths: Sequence[Path] = (),
    shipped: bool = True,
    corpus: Path | None = None,
    warn: Callable[[str], object] = lambda _: None,
) -> Seeds:
    """Loads the seeds in `paths`, those that come with optdiff, and those of a user's corpus.

    What cannot serve is left out, and `warn` is told. It is an error if a file that is named
    itself cannot be read, or if nothing is left of a path.
    """
    given = [seed for path in paths for seed in _seeds_under(Path(path), warn)]
    standard = _shipped() if shipped else []
    if corpus is not None and _files_in(corpus / "seeds"):
        standard += _seeds_under(corpus / "seeds", warn)
    return Seeds(tuple(dict.fromkeys(standard)), tuple(dict.fromkeys(given)))


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix in (".ll", ".bc"))


def _shipped() -> list[Seed]:
    folder = files("optdiff") / "corpus" / "seeds"
    seeds: list[Seed] = []
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        module = _cleaned(load_module(file.read_text(encoding="utf-8")))
        roots = [function for function in module.definitions if not function.is_local]
        seeds += [_extract(root, file.name.removesuffix(".ll")) for root in roots]
    return seeds


def seeds_in(module: Module, topic: str) -> tuple[list[Seed], dict[str, str]]:
    """Takes a module apart. Returns its seeds, and why each other function cannot be one."""
    seeds, unusable = [], {}
    for function in _cleaned(module).definitions:
        if reason := _why_unusable(function):
            unusable[function.name] = reason
        elif (seed := _extract(function, topic)).edited(seed.open()):
            seeds.append(seed)
        else:
            unusable[function.name] = "not being valid apart from the rest of its file"
    return seeds, unusable


def _seeds_under(path: Path, warn: Callable[[str], object]) -> list[Seed]:
    seeds: list[Seed] = []
    reasons: Counter[str] = Counter()
    for file, module in _modules_under(path, warn):
        usable, unusable = seeds_in(module, file.stem)
        seeds += usable
        reasons.update(unusable.values())
    why = "; ".join(f"{count} for {reason}" for reason, count in reasons.most_common(3))
    if not seeds:
        raise UsageError(f"{path}: has no function to use as a seed{why and f' (left out: {why})'}")
    if reasons:
        warn(f"{path}: using {len(seeds)} seeds and leaving out {reasons.total()} ({why})")
    return seeds


def _modules_under(path: Path, warn: Callable[[str], object]) -> Iterator[tuple[Path, Module]]:
    if not path.is_dir():
        yield path, read_module(path)
        return
    for file in _files_in(path):
        try:
            yield file, read_module(file)
        except UsageError as error:  # some lit tests are invalid on purpose
            warn(f"leaving out {str(error).splitlines()[0]}")


def _why_unusable(function: Function) -> str:
    reached = [item for item in _reached(function) if isinstance(item, Function)]
    if sum(len(block.instructions) for f in reached for block in f.blocks) > MAX_INSTRUCTIONS:
        return f"having over {MAX_INSTRUCTIONS} instructions"
    try:
        llref.Executable(function)
    except llref.Unsupported as error:
        return str(error)
    return ""


def _cleaned(module: Module) -> Module:
    """Strips debug information and comdats, and renames the globals whose names need quotes."""
    items = list(module.globals.values())
    module.globals = {item.name: item for item in items if _PLAIN_NAME.fullmatch(item.name)}
    for item in items:
        if item.name not in module.globals:
            item.name = "unnamed"
            module.add(item)
        if isinstance(item, Function | GlobalVariable):
            item.suffix = _LINKED.sub("", item.suffix)
    for function in module.functions:
        function.metadata = [pair for pair in function.metadata if pair[0] not in _DEBUG_KINDS]
        for instruction in function.instructions():
            instruction.debug_records = ()
            instruction.metadata = {
                kind: node
                for kind, node in instruction.metadata.items()
                if kind not in _DEBUG_KINDS and "!DI" not in _with_members(module, node)
            }
    return module


def _with_members(module: Module, node: str) -> str:
    """Returns the text of a node and its members, since a loop's node lists debug locations."""
    text = module.node(node)
    return text + "".join(module.node(member) for member in _REFERENCE.findall(text))


def _reached(function: Function) -> list[Global]:
    found: dict[Global, None] = {}
    pending: list[Value] = [function]
    while pending:
        match value := pending.pop():
            case ConstantAggregate(elements=parts) | ConstantExpr(operands=parts):
                pending += parts
            case Global() if value not in found:
                found[value] = None
                pending += _mentioned(value)
    return list(found)


def _mentioned(item: Global) -> Iterable[Value]:
    match item:
        case Function():
            operands = (operand for one in item.instructions() for operand in one.operands)
            return [*operands, *_named_in(item.suffix, item.module)]  # such as a personality
        case GlobalAlias():
            return _named_in(item.text, item.module)
        case GlobalVariable(initializer=initializer) if initializer is not None:
            return [initializer]
    return ()


def _named_in(text: str, module: Module) -> list[Global]:
    return [module.globals[name] for name in _GLOBAL.findall(text) if name in module.globals]


def _extract(function: Function, topic: str) -> Seed:
    whole, part = function.module, Module()
    part.globals = {item.name: item for item in _reached(function)}
    keywords, function.keywords = function.keywords, ()
    pending = _REFERENCE.findall(print_module(part))
    while pending:
        name = pending.pop()
        if name in whole.metadata and name not in part.metadata:
            part.metadata[name] = whole.metadata[name]
            pending += _REFERENCE.findall(part.metadata[name])
        elif name[0] == "%" and name[1:] in whole.named_types and name[1:] not in part.named_types:
            type = part.named_types[name[1:]] = whole.named_types[name[1:]]
            pending += _REFERENCE.findall(getattr(type, "body", ""))
    text = print_module(part)
    function.keywords = keywords
    return Seed(text, function.name, topic, whole.datalayout, whole.triple)
