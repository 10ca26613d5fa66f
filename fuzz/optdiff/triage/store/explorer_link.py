"""Makes a link that opens a case in Compiler Explorer. It holds the case, so nothing is sent."""

import base64
import json
import shlex
import zlib

from optdiff.model.case import Case
from optdiff.model.setup import PLUGIN_FLAGS

_ADDRESS = "https://godbolt.org/clientstate/"
_COMPILER = "opt-assertions-trunk"  # a maintainer first asks whether the bug is still there
_LONGEST = 8000  # many servers refuse a longer address


def explorer_link(case: Case) -> str:
    """Returns the link, or "" if the case is too long or needs files that the site lacks."""
    setup = case.setup
    if setup.files or not setup.options.keys().isdisjoint(PLUGIN_FLAGS):
        return ""
    compiler = {"id": _COMPILER, "options": shlex.join(setup.without("opaque-pointers").arguments)}
    session = {"id": 1, "language": "llvm", "source": case.source, "compilers": [compiler]}
    state = zlib.compress(json.dumps({"sessions": [session]}).encode("ascii"), 9)
    link = _ADDRESS + base64.urlsafe_b64encode(state).decode("ascii")
    return link if len(link) <= _LONGEST else ""
