"""The one way that kernels are compiled.

Numba's cache notices edits only to the file that defines a kernel, so a kernel calls only kernels in its own file.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numba
from numba.core.compiler import Compiler

from kinelex._utils.progress import say
from kinelex._utils.startup import prepare_numba

prepare_numba()


class _AnnouncingCompiler(Compiler):  # type: ignore[misc]
    """Numba's own compiler, which it calls only for a kernel that is not in the cache."""

    def define_pipelines(self) -> Any:
        _announce()
        return super().define_pipelines()


@cache
def _announce() -> None:
    say("Compiling kernels for this machine. This takes a few seconds, once.")


_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered and fused, which vectorising needs. Infinities keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    # Each caller gets its own optimised copy of a kernel that it calls, and the copies round differently. Unless they
    # are inlined they share one symbol, so results would depend on which was compiled or loaded first.
    "forceinline": True,
    "pipeline_class": _AnnouncingCompiler,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a serial function on its first call, and keep the machine code for later runs."""
    try:
        return cast(Function, numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install folder nor the user's cache folder can be written
        return cast(Function, numba.njit(**_OPTIONS)(function))


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A step that only kernels call. It is pasted into them, which saves compiling it on its own as well."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
