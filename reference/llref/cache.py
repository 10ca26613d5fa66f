"""Where installed releases of LLVM and compiled code are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """$OPTDIFF_CACHE, or the user's cache."""
    cache = os.environ.get("OPTDIFF_CACHE") or platformdirs.user_cache_dir("optdiff")
    return Path(cache).absolute()
