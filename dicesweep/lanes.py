"""Sixteen floats that kernels treat as one number, so that a recurrence runs for 16 α at once.

Lanes support `+ - * /`, `max` and `min`, with each other and with scalars. They are LLVM
vectors: they stay in registers, whatever the processor's width. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from dicesweep.jit import inlined
from dicesweep.observer import Floats

WIDTH = 16
Lanes = Any  # only exists inside kernels
FUSED = ("contract",)  # the one fast-math flag: a * b + c may round once


def padded(values: Floats) -> Floats:
    """`values` as float64, with the last axis filled to a multiple of WIDTH by its last entry."""
    size = values.shape[-1]
    if size % WIDTH:
        values = values[..., np.minimum(np.arange(size + -size % WIDTH), size - 1)]
    return np.ascontiguousarray(values, dtype=np.float64)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _memory(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(LanesType(array_type.dtype))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + WIDTH]` of a C-contiguous array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_memory(context, builder, array, *args), align=4)

    return (LanesType(array.dtype)(array, types.intp), build) if array.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array.flat[start : start + WIDTH] = lanes`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _memory(context, builder, array, *args[:2]), align=4)
        return context.get_dummy_value()

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.none(array, types.intp, lanes), build) if fits else None


def _lanewise(emit: Callable[..., Any]) -> Any:
    """An intrinsic from `emit(builder, *vectors)`. Scalars take the precision of the lanes."""

    @intrinsic  # type: ignore[untyped-decorator]
    def apply(_: Any, operands: Any) -> Any:
        lanes = next(kind for kind in operands if isinstance(kind, LanesType))

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            def widen(value: Any, kind: Any) -> Any:
                if kind == lanes:
                    return value
                scalar, index = context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)
                one = builder.insert_element(context.get_value_type(lanes)(None), scalar, index(0))
                return builder.shuffle_vector(one, one, ir.VectorType(index, WIDTH)(None))

            return emit(builder, *map(widen, cgutils.unpack_tuple(builder, args[0]), operands))

        return lanes(operands), build

    return apply


def _binary(operation: Any, emit: Callable[..., Any]) -> None:
    apply = _lanewise(emit)

    @overload(operation, jit_options={"forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
    def _(a: Any, b: Any) -> Any:
        if isinstance(a, LanesType) or isinstance(b, LanesType):
            return lambda a, b: apply((a, b))
        return None


for _operation in (operator.add, operator.iadd):
    _binary(_operation, lambda code, a, b: code.fadd(a, b, flags=FUSED))
_binary(operator.sub, lambda code, a, b: code.fsub(a, b, flags=FUSED))
_binary(operator.mul, lambda code, a, b: code.fmul(a, b, flags=FUSED))
_binary(operator.truediv, lambda code, a, b: code.fdiv(a, b))
_binary(max, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))
_binary(min, lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))
_select = _lanewise(lambda code, test, a, b: code.select(code.fcmp_ordered(">", test, test.type(None)), a, b))


def _bit_layout(vector: Any) -> tuple[Any, int, int]:
    bits, mantissa, bias = (32, 23, 127) if vector.type.element == ir.FloatType() else (64, 52, 1023)
    return ir.VectorType(ir.IntType(bits), WIDTH), mantissa, bias


def _emit_exponent(code: Any, value: Any) -> Any:
    integers, mantissa, bias = _bit_layout(value)
    biased = code.lshr(code.bitcast(value, integers), integers([mantissa] * WIDTH))
    return code.sitofp(code.sub(biased, integers([bias] * WIDTH)), value.type)


def _emit_power_of_two(code: Any, whole: Any) -> Any:
    integers, mantissa, bias = _bit_layout(whole)
    exponent = code.add(code.fptosi(whole, integers), integers([bias] * WIDTH))
    return code.bitcast(code.shl(exponent, integers([mantissa] * WIDTH)), whole.type)


def _emit_truncate(code: Any, value: Any) -> Any:
    integers = ir.VectorType(ir.IntType(32), WIDTH)
    return code.sitofp(code.fptosi(value, integers), value.type)


_exponent, _power_of_two, _truncate = map(_lanewise, (_emit_exponent, _emit_power_of_two, _emit_truncate))


@inlined
def if_positive(test: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return _select((test, then, otherwise))


@inlined
def _polynomial(z: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    total = z * coefficients[0] + coefficients[1]
    for coefficient in coefficients[2:]:
        total = total * z + coefficient
    return total


def _series(terms: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Taylor coefficients, highest first, of exp(r) and of 2 atanh(s) / s in s²."""
    powers = range(terms - 1, -1, -1)
    return tuple(1 / math.factorial(k) for k in powers), tuple(2 / (2 * k + 1) for k in powers)


SINGLE, DOUBLE = _series(7), _series(14)  # enough terms for float32 and float64


@inlined
def decay(z: Lanes, series: Any) -> Lanes:
    """exp(-|z|), floored at exp(-60) so that no product turns subnormal and slow."""
    z = max(min(z, 0.0 - z), -60.0)
    halvings = _truncate((z * (1 / math.log(2)) - 0.5,))
    return _polynomial(z - halvings * math.log(2), series[0]) * _power_of_two((halvings,))


@inlined
def log(value: Lanes, series: Any) -> Lanes:
    """log(2^k f) = k log 2 + 2 atanh((f - 1) / (f + 1)), with f near 1. For normal, positive values."""
    doublings = _exponent((value * math.sqrt(2),))
    fraction = value * _power_of_two((0.0 - doublings,))
    s = (fraction - 1.0) / (fraction + 1.0)
    return doublings * math.log(2) + s * _polynomial(s * s, series[1])


@inlined
def log_logistic(z: Lanes, series: Any) -> Lanes:
    """log(1 / (1 + exp(-z))) = min(z, 0) - 2 atanh(e / (2 + e)), with e = exp(-|z|)."""
    e = max(decay(z, series), 1e-15)
    s = e / (e + 2.0)
    return min(z, 0.0) - s * _polynomial(s * s, series[1])
