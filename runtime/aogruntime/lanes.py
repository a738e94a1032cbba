"""A few registers' worth of float32 as one value in a kernel.

LLVM vectorises a plain loop, but does not keep a block of sums in registers across it, as a matrix product needs.
Lanes never mix, so their number changes no result. Indices are unchecked, and count from the start of a flat array.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

MOST_LANES = 32
_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = MOST_LANES if "+avx512f" in _FEATURES else MOST_LANES // 2  # Two registers.
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

_Lanes = type("Lanes", (types.Type,), {"__module__": __name__})
Lanes = _Lanes  # numba's cache finds the type by this name.
_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, array: Any, *indices: Any) -> Any:
    address = context.make_array(kind)(context, builder, array).data
    for index in indices:
        address = builder.gep(address, [index])
    return address


def _load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, array, *given), _VECTOR.as_pointer()), align=4)

    return _LANES(array, types.intp), emit


def _store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *given[:2]), _VECTOR.as_pointer())
        builder.store(given[2], address, align=4)

    return types.void(array, types.intp, _LANES), emit


def _add_scaled(_: Any, total: Any, values: Any, array: Any, start: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        factor = builder.load(_address(context, builder, array, *given[2:]))
        first = builder.insert_element(_VECTOR(None), factor, ir.IntType(32)(0))
        every = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        )
        return builder.call(fused, [every, given[1], given[0]])

    return _LANES(_LANES, _LANES, array, types.intp, types.intp), emit


load: Callable[..., Any] = intrinsic(_load)
"""load(array, index)"""
store: Callable[..., None] = intrinsic(_store)
"""store(array, index, lanes)"""
add_scaled: Callable[..., Any] = intrinsic(_add_scaled)
"""add_scaled(total, lanes, array, start, offset) is total + lanes * array[start + offset]."""
