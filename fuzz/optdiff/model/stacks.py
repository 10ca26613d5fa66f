"""Names the place of a crash, in words that are the same for every hit of one bug."""

import re
from collections.abc import Iterator

from optdiff.model.verdict import Failure, Kind

_ASSERTION = re.compile(
    r"Assertion [`'](.*)' failed"  # glibc
    r"|Assertion failed: \((.*)\), (?:function .*, )?file .*, line \d+"  # macOS and the BSDs
    r"|Assertion failed: (.*) \(\S+: .*: \d+\)"  # musl
)
_UNREACHABLE = re.compile(r"UNREACHABLE executed at \S*?([^/\s]+):\d+")
_FATAL_ERROR = re.compile(r"LLVM ERROR: (.*)")
# A helper raises these errors for any caller that misuses it, so they name no place by themselves.
_FROM_ANY_CALLER = re.compile("convert a scalable size|size request on a scalable")
_RUNNING = re.compile(r'Running pass "([-\w]+)')
_NATIVE_FRAMES = (
    # `#5 0xADDRESS name(...) place` with a symbolizer, `5 library 0xADDRESS name(...) + 9` without
    re.compile(r"^ *#?\d+ +(?:\S+ +)?0x(?P<address>[0-9a-f]{8,}) ?(?P<name>.*)$", re.MULTILINE),
    # glibc's, which older releases print: `library(mangled+0x9)[0xADDRESS]`
    re.compile(r"^\S+\((?P<name>[^+)]*)\+0x\w+\) ?\[0x(?P<address>\w+)\]$", re.MULTILINE),
)
_PYTHON_FRAME = re.compile(r'File "(?:[^"]*/)?([^"/]*)", line \d+,? in (\S+)')
_EXCEPTION = re.compile(r"^([A-Za-z_.]+(?:Error|Exception|Iteration))\b", re.MULTILINE)
_HANDLER = re.compile(
    r"llvm::sys::|4llvm3sys|SignalHandler|libc\.so|libpthread|libsystem|sysdeps| \./\w+/"
)
_PASS_MANAGER = re.compile(r"PassManager|PassAdaptor|PassModel|runPassPipeline")
# Enough to tell two callers of one helper apart, and too few to reach what the case decides.
_FRAMES = 2


def stack_of(failure: Failure) -> str:
    """Names the place of a crash, without line numbers or the case's own names.

    It gives "" if the failure is no crash, or if the log does not say where it happened.
    """
    if failure.kind is not Kind.CRASH:
        return ""
    log = failure.detail
    if frames := _PYTHON_FRAME.findall(log):
        file, function = frames[0 if "most recent call first" in log else -1]
        return " ".join([*_EXCEPTION.findall(log)[-1:], f"in {function} ({file})"])
    if assertion := _ASSERTION.search(log):
        return "".join(assertion.groups(""))
    if unreachable := _UNREACHABLE.search(log):
        return f"unreachable in {unreachable[1]}"
    if error := _FATAL_ERROR.search(log):
        message = re.sub(r"[%@][\w.]+|'[^']*'|0x[0-9a-f]+|\d+", "_", error[1])
        passes = _RUNNING.findall(log)[-1:] if _FROM_ANY_CALLER.search(message) else []
        return " in ".join([message, *passes])
    names = list(_native_frames(log))
    if names and names[0].startswith("0x") and "PrintStackTrace" in log:
        del names[0]  # the signal handler
    return " < ".join(names[:_FRAMES])


def _native_frames(log: str) -> Iterator[str]:
    """Yields the name of each frame.

    A release build names only exported functions, so the others go by the low bits of their
    address, which do not change between runs.
    """
    for frame in (frame for form in _NATIVE_FRAMES for frame in form.finditer(log)):
        if _PASS_MANAGER.search(frame["name"]):
            return
        if not _HANDLER.search(frame[0]):
            name = re.split(r"\(|(?:^| )[+/]", frame["name"].replace("(anonymous namespace)::", ""))
            yield _demangled(name[0].strip()) or f"0x{frame['address'][-3:]}"


def _demangled(name: str) -> str:
    """Returns the qualified name of a mangled function, up to any template arguments."""
    if (prefix := re.match(r"_ZN?[KL]?", name)) is None:
        return name
    parts, rest = [], name[prefix.end() :]
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if "N" in prefix[0] else ""
    return "::".join(parts) or name
