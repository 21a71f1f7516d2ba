"""How kernels are compiled and cached. This is the only module that uses Numba's insides.

Kernels never allocate: Python hands them every array. That lets them run without Numba's
reference counting (`_nrt=False`), which otherwise costs more than the search of a small node.
With NUMBA_DISABLE_JIT=1 they are plain Python, for debugging.
"""

import copy
import gc
import hashlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir as llvm_ir
from numba.core import cgutils, ir
from numba.core.analysis import must_use_alloca
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
INTERPRETED = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]

# For use in kernels. `signed` also stops Numba from compiling a callee once more for a literal argument.
signed: Any = np.int64
lowest_bit: Any = (lambda x: (int(x) & -int(x)).bit_length() - 1) if INTERPRETED else trailing_zeros


@intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = llvm_ir.FunctionType(llvm_ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, soon, as data

    return numba.void(array, index), generate


# Ask for array[index] to be brought into the cache. It never faults, so the index may be past the end.
prefetch: Any = (lambda array, index: None) if INTERPRETED else _prefetch


class _Lower(Lower):
    """Keep a function's arguments as values. Numba would store each, and load it whole at every use.

    Ours are large tuples of arrays, and LLVM is slow to see through those loads.
    """

    def _find_singly_assigned_variable(self) -> None:
        super()._find_singly_assigned_variable()
        blocks = self.func_ir.blocks
        times = Counter(step.target.name for block in blocks.values() for step in block.find_insts(ir.Assign))
        at_entry = {step.target.name for step in blocks[min(blocks)].find_insts(ir.Assign)}
        constant = {name for name in at_entry if times[name] == 1}
        self._singly_assigned_vars |= constant - must_use_alloca(blocks)

    def delvar(self, name: str) -> None:
        """There are no references to release."""


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "gaintree_lowering"
    lowering_class = _Lower


# Passes for what kernels do not use: closures, `with`, array expressions and inlining in Numba's own IR.
_NEEDLESS = {
    "inline_closure_likes",
    "with_lifting",
    "nopython_rewrites",
    "inline_overloads",
    "inline_inlinables",
}


class _ForKernel(Compiler):
    """Optimise a kernel, with its helpers, once. Numba would also do so for each function, and for
    the references that it counts."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        needed = [(step, about) for step, about in pipeline.passes if step.name() not in _NEEDLESS]
        pipeline.passes = [(_Lowering if step is NativeLowering else step, about) for step, about in needed]
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        library = self.state.library = self._library(function.__name__)
        library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # Numba makes millions of objects, and scanning them is slow
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    def _library(self, name: str) -> Any:
        library = self.state.targetctx.codegen().create_library(name)

        def optimise() -> None:
            options = llvm.create_pipeline_tuning_options(speed_level=2)
            options.loop_interleaving = False  # it multiplies the code of short loops
            builder = llvm.create_pass_builder(library.codegen._tm, options)
            builder.getModulePassManager().run(library._final_module, builder)

        library._optimize_final_module = optimise
        return library


class _ForLinking(_ForKernel):
    """Leave a helper as LLVM code for its kernel to optimise and turn into machine code.

    Numba would do both for the helper alone, and again in each caller up the chain.
    """

    def _library(self, name: str) -> Any:
        codegen = copy.copy(self.state.targetctx.codegen())
        codegen.set_env = lambda name, environment: None  # there is no machine code to attach it to
        library = codegen.create_library(name)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        return library


_njit: Any = partial(numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)
_helper: Any = partial(_njit, no_cpython_wrapper=True, pipeline_class=_ForLinking)


@cache
def _digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It is cached on disk if there is a folder to write to."""
    if INTERPRETED:
        return cast(Function, np.errstate(all="ignore")(function))
    compiled = _njit(pipeline_class=_ForKernel)(function)
    with suppress(RuntimeError):  # no such folder, as in many serving containers
        compiled.enable_caching()
        # Numba stamps its cache with the kernel's own file and so misses an edit to a callee elsewhere.
        compiled._cache._cache_file._source_stamp = _digest()
        # Loading would first set up all that Numba can compile, which imports SciPy for a tenth of a second.
        compiled._cache.load_overload = compiled._cache._load_overload
    return cast(Function, compiled)


def is_ready(compiled: Any) -> bool:
    """Whether a kernel can run without being compiled first."""
    if INTERPRETED or compiled.signatures:
        return True
    return hasattr(compiled._cache, "_cache_file") and bool(compiled._cache._cache_file._load_index())


def step(function: Function) -> Function:
    """A compiled function that only other compiled functions may call."""
    return cast(Function, _helper()(function))


def inline(function: Function) -> Function:
    """A `step` that is copied into its callers, for use inside hot loops."""
    return cast(Function, _helper(forceinline=True)(function))
