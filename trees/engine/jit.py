"""How kernels are compiled and cached.

Kernels never allocate: Python hands them every array. That lets them run without Numba's
reference counting (`_nrt=False`), which otherwise costs more than the search of a small node.
"""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

Function = TypeVar("Function", bound=Callable[..., Any])

# For use in kernels. `signed` also stops Numba from compiling a callee once more for a literal argument.
signed: Any = np.int64
lowest_bit: Any = trailing_zeros

_njit: Any = partial(numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
_ENGINE = Path(__file__).parent
_SOURCES = [*sorted(_ENGINE.glob("*.py")), _ENGINE.parent / "records.py"]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


def kernel(function: Function) -> Function:
    """A compiled function that Python calls, cached on disk."""
    compiled = _njit(cache=True)(function)
    # Numba stamps its cache with the kernel's own file and so misses an edit to a callee elsewhere.
    index = compiled._cache._cache_file
    index._source_stamp = (index._source_stamp, _DIGEST)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A compiled function that only other compiled functions may call."""
    return cast(Function, _njit(no_cpython_wrapper=True)(function))


def inline(function: Function) -> Function:
    """A `step` that is copied into its callers, for use inside hot loops."""
    return cast(Function, _njit(no_cpython_wrapper=True, forceinline=True)(function))
