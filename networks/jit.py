"""Decorators that compile kernels with numba, and intrinsics for instructions that numba does not expose."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

type Array = NDArray[Any]

# Callers allocate all memory, so kernels need no reference counts (_nrt).
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_INLINE_OPTIONS: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compile_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile an entry point on its first call, with a disk cache if one can be written.

    `options` override the default options of `numba.njit`. A kernel that allocates arrays needs `_nrt=True`.
    """
    try:
        kernel = njit(cache=True, **(_OPTIONS | options))(function)
    except RuntimeError:  # No cache directory is writable.
        return njit(**(_OPTIONS | options))(function)
    if cache := getattr(kernel, "_cache", None):
        # numba only checks that it can create an empty file. A full disk must be a cache miss too.
        cache._guard_against_spurious_io_errors = partial(suppress, OSError)
    return kernel


def compile_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, and inline it into them."""
    return cast(Function, njit(**_OPTIONS, **_INLINE_OPTIONS)(function))


def _define_intrinsic(signature: Any, emit_ir: Callable[..., ir.Value]) -> Any:
    def generate_code(context: object, builder: ir.IRBuilder, _: object, arguments: list[ir.Value]) -> Any:
        return emit_ir(builder, *arguments)

    typers_by_arity = {
        1: lambda context, a: (signature, generate_code),
        2: lambda context, a, b: (signature, generate_code),
    }
    return intrinsic(typers_by_arity[len(signature.args)])


def _emit_multiply_high(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    int128 = ir.IntType(128)
    product = builder.mul(builder.zext(a, int128), builder.zext(b, int128))
    return builder.trunc(builder.lshr(product, int128(64)), a.type)


def _emit_fetch_add(builder: ir.IRBuilder, address: ir.Value, amount: ir.Value) -> ir.Value:
    return builder.atomic_rmw("add", builder.inttoptr(address, amount.type.as_pointer()), amount, "monotonic")


def _emit_load(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
    return builder.load_atomic(builder.inttoptr(address, address.type.as_pointer()), "monotonic", 8)


_i64, _u64 = types.int64, types.uint64
multiply_high = _define_intrinsic(_u64(_u64, _u64), _emit_multiply_high)
atomic_fetch_add = _define_intrinsic(_i64(_u64, _i64), _emit_fetch_add)
atomic_load = _define_intrinsic(_i64(_u64), _emit_load)
float_to_bits = _define_intrinsic(_u64(types.float64), lambda builder, x: builder.bitcast(x, ir.IntType(64)))
popcount = _define_intrinsic(_i64(_u64), lambda builder, x: builder.ctpop(x))
count_trailing_zeros = _define_intrinsic(_i64(_u64), lambda builder, x: builder.cttz(x, ir.IntType(1)(0)))
