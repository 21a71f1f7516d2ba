"""How kernels are compiled and cached.

Kernels never allocate: Python hands them every array. That lets them run without Numba's
reference counting (`_nrt=False`), which otherwise costs more than the search of a small node.
"""

import copy
import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.cpython.unsafe.numbers import trailing_zeros

Function = TypeVar("Function", bound=Callable[..., Any])

# For use in kernels. `signed` also stops Numba from compiling a callee once more for a literal argument.
signed: Any = np.int64
lowest_bit: Any = trailing_zeros

_njit: Any = partial(numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
_ENGINE = Path(__file__).parent
_SOURCES = sorted(_ENGINE.glob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


class _ForLinking(Compiler):
    """Leave a helper as LLVM code for its kernel to optimise and turn into machine code.

    Numba would do both for the helper alone, and again in each caller up the chain, which makes the
    first run half as long again.
    """

    def compile_extra(self, function: Any) -> Any:
        codegen = copy.copy(self.state.targetctx.codegen())
        codegen.set_env = lambda name, environment: None  # there is no machine code to attach it to
        library = self.state.library = codegen.create_library(function.__name__)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        return super().compile_extra(function)


_helper: Any = partial(_njit, no_cpython_wrapper=True, pipeline_class=_ForLinking)


def kernel(function: Function) -> Function:
    """A compiled function that Python calls, cached on disk."""
    compiled = _njit(cache=True)(function)
    # Numba stamps its cache with the kernel's own file and so misses an edit to a callee elsewhere.
    index = compiled._cache._cache_file
    index._source_stamp = (index._source_stamp, _DIGEST)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A compiled function that only other compiled functions may call."""
    return cast(Function, _helper()(function))


def inline(function: Function) -> Function:
    """A `step` that is copied into its callers, for use inside hot loops."""
    return cast(Function, _helper(forceinline=True)(function))
