"""Activations of hidden units: vector approximations in float32, the C library in float64."""

import math

from ravine.codes import LOGISTIC, RELU, TANH
from ravine.kernels import vectors
from ravine.kernels.compiler import inlined
from ravine.kernels.vectors import Ptr, Vec, is_single, lanes, load, splat, store, where_less


@inlined
def tanh(x: Vec) -> Vec:
    """A minimax rational function on [-9, 9], with relative error 2.2e-8 before rounding."""
    x = where_less(9.0, x, 9.0, x)
    x = where_less(x, -9.0, -9.0, x)
    s = x * x
    p = (((1.34198242e-08 * s + 2.0661264e-05) * s + 0.00349899615) * s + 0.133839803) * s + 1.0
    q = (((7.80473025e-07 * s + 0.00032910385) * s + 0.0258902067) * s + 0.467173018) * s + 1.0
    return x * p / q


@inlined
def exp(x: Vec) -> Vec:
    """2^n exp(r), where x = n ln 2 + r. Clamped well inside float32, whose denormals are slow."""
    x = where_less(50.0, x, 50.0, x)
    x = where_less(x, -50.0, -50.0, x)
    shifter = 1.5 * 2.0**23 + 127  # adding it rounds to a whole number, and biases the exponent
    shifted = x * 1.4426950408889634 + shifter
    n = shifted - shifter
    r = x - n * 0.693359375 + n * 2.1219444005469057e-4  # ln 2 in two parts, the first exact
    series = ((0.00829031453 * r + 0.0418979294) * r + 0.166676362) * r + 0.499991496  # minimax
    return ((series * r + 0.999999708) * r + 1.0) * vectors.as_exponent(shifted)


@inlined
def activate(activation: int, values: Ptr, count: int) -> None:
    """Apply an activation in place to `count` numbers, a whole number of vectors."""
    if activation == RELU:
        for i in range(0, count, lanes(values)):
            x = load(values + i)  # LLVM would make a choice into a masked store, which is slow
            store(values + i, (x + vectors.absolute(x)) * 0.5)
    elif activation == TANH and is_single(values):
        for i in range(0, count, lanes(values)):
            store(values + i, tanh(load(values + i)))
    elif activation == LOGISTIC and is_single(values):
        for i in range(0, count, lanes(values)):
            store(values + i, 1.0 / (1.0 + exp(0.0 - load(values + i))))
    elif activation == TANH:
        for i in range(count):
            values[i] = math.tanh(values[i])
    elif activation == LOGISTIC:
        for i in range(count):
            values[i] = 1.0 / (1.0 + math.exp(-values[i]))


@inlined
def slope(activation: int, value: Vec) -> Vec:
    """An activation's derivative, from its value."""
    if activation == TANH:
        return 1.0 - value * value
    if activation == RELU:
        return where_less(0.0, value, 1.0, 0.0)
    if activation == LOGISTIC:
        return value * (1.0 - value)
    return splat(value, 1.0)
