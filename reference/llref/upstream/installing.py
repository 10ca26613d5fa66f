"""Installs conda-forge's LLVM tools into the user's cache.

A release is unpacked beside its final place and renamed once its `opt` runs, so a folder with
the final name is always whole.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

from llref.cache import cache_folder
from llref.upstream.probing import version_of
from llref.upstream.process import Limits
from miniopt.context import UsageError


def cached_opt(major: int | str) -> Path:
    return cache_folder() / f"llvm-{major}" / "bin" / "opt"


def install(major: int, announce: Callable[[str], object]) -> Path:
    """Gives the release's `opt`. Of several processes, one installs and the others wait."""
    from filelock import FileLock

    opt = cached_opt(major)
    prefix = opt.parent.parent
    partial = prefix.with_name(f".partial-{major}")
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_name(f".lock-{major}")):
            if _runs(opt):
                return opt
            announce(f"Installing LLVM {major} from conda-forge into {prefix}")
            for leftover in (partial, prefix):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                _download(major, partial)
                version_of(partial / "prefix" / "bin" / "opt", Limits())
                (partial / "prefix").rename(prefix)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise UsageError(f"cannot install LLVM {major} into {prefix}: {error.strerror}") from None
    return opt


def _runs(opt: Path) -> bool:
    try:
        version_of(opt, Limits())
    except UsageError:
        return False
    return True


def _download(major: int, folder: Path) -> None:
    """Fills `folder`/prefix. The package cache is in `folder` too, so no broken one is reused."""
    import asyncio

    import rattler

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"llvm-tools {major}.*"],
            gateway=rattler.Gateway(cache_dir=folder / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, folder / "prefix", cache_dir=folder / "packages", show_progress=False
        )

    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors share no base class
        reason = " ".join(str(error).split())[:300]
        raise UsageError(
            f"cannot install LLVM {major} from conda-forge: {reason}\n"
            "Install it another way, and give --opt PATH."
        ) from None
