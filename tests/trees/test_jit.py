"""The private parts of Numba that trees/kernels/jit.py overrides. If one is renamed, nothing else fails."""

import importlib
import inspect

import numba
import numpy as np
import pytest
from numba.core.codegen import CPUCodeLibrary, JITCPUCodegen
from numba.core.compiler import Compiler
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from trees.kernels import jit

pytestmark = pytest.mark.skipif(jit.INTERPRETED, reason="needs the compiler")
KERNEL = """
from trees.kernels import jit

@jit.inline
def double(x):
    return 2 * x

@jit.kernel
def total(values):
    found = 0.0
    for value in values:
        found += double(value)
    return found + jit.lowest_bit(8)
"""


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (Lower, "_find_singly_assigned_variable", 1),
        (Lower, "delvar", 2),
        (Compiler, "define_pipelines", 1),
        (Compiler, "compile_extra", 2),
        (CPUCodeLibrary, "_optimize_final_module", 1),
        (CPUCodeLibrary, "_finalize_final_module", 1),
        (JITCPUCodegen, "set_env", 3),
    ],
)
def test_each_overridden_method_is_there(owner, name, parameters):
    assert len(inspect.signature(getattr(owner, name)).parameters) == parameters


def test_the_passes_that_are_dropped_or_replaced_are_there():
    passes = []

    class Noting(Compiler):
        def define_pipelines(self):
            pipelines = super().define_pipelines()
            passes.extend(step for step, _ in pipelines[0].passes)
            return pipelines

    assert numba.njit(pipeline_class=Noting)(lambda: 1)() == 1
    assert {step.name() for step in passes} >= jit._NEEDLESS
    assert NativeLowering in passes and NativeLowering().lowering_class is Lower


def test_a_kernel_is_cached_until_any_kernel_is_edited(tmp_path, monkeypatch):
    (tmp_path / "doubling.py").write_text(KERNEL, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("doubling")
    assert not jit.is_ready(module.total)
    assert module.total(np.ones(2)) == 7
    assert "call void @NRT_" not in module.total.inspect_llvm(module.total.signatures[0])

    cached = importlib.reload(module).total
    assert jit.is_ready(cached) and cached(np.ones(3)) == 9 and cached.stats.cache_hits
    monkeypatch.setattr(jit, "_digest", lambda: "edited")
    assert not jit.is_ready(importlib.reload(module).total)
