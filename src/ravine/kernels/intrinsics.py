"""Pointers and CPU vectors as Numba types, and the way to write an operation on them in LLVM."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ravine.kernels.compiler import VECTOR_BYTES, Function

I32, I64 = ir.IntType(32), ir.IntType(64)
FUSE = ("contract",)  # a product and a sum may become one instruction


class Pointer(types.CPointer):  # type: ignore[misc]
    """An address of numbers: `p[i]` is one of them, and `p + i` is another address."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"Pointer({dtype})"


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


def vector_type(dtype: Any) -> Any:
    element = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
    return ir.VectorType(element, VECTOR_BYTES * 8 // dtype.bitwidth)


register_model(Pointer)(models.PointerModel)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, vector_type(kind.dtype))


class Code:
    """Writes the LLVM instructions of one operation, in the precision `dtype`."""

    def __init__(self, context: Any, builder: Any, dtype: Any) -> None:
        self.context, self.ir, self.dtype = context, builder, dtype
        self.vector = vector_type(dtype)
        self.lanes: int = self.vector.count
        self.zero = self.vector(None)

    def load(self, pointer: Any) -> Any:
        return self.ir.load(self.ir.bitcast(pointer, self.vector.as_pointer()), align=4)

    def store(self, pointer: Any, value: Any) -> None:
        self.ir.store(value, self.ir.bitcast(pointer, self.vector.as_pointer()), align=4)

    def at(self, pointer: Any, index: Any, stride: int = 1) -> Any:
        """pointer + index * stride"""
        index = I64(index) if isinstance(index, int) else index
        return self.ir.gep(pointer, [self.ir.mul(index, I64(stride))])

    def shuffle(self, first: Any, second: Any, picks: list[int]) -> Any:
        return self.ir.shuffle_vector(first, second, ir.VectorType(I32, len(picks))(picks))

    def spread(self, value: Any) -> Any:
        """A vector as it is, or a number in every lane."""
        if isinstance(value.type, ir.VectorType):
            return value
        empty = ir.VectorType(value.type, self.lanes)(ir.Undefined)
        return self.shuffle(self.ir.insert_element(empty, value, I32(0)), empty, [0] * self.lanes)

    def fma(self, a: Any, b: Any, c: Any) -> Any:
        return self.ir.fadd(self.ir.fmul(a, b, flags=FUSE), c, flags=FUSE)

    def absolute(self, value: Any) -> Any:
        return self.call(f"llvm.fabs.v{self.lanes}f{self.dtype.bitwidth}", self.vector, value)

    def call(self, name: str, returns: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(returns, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.ir.module, signature, name)
        return self.ir.call(function, arguments)


def operation(returns: Callable[[Any], Any], numbers: bool = False) -> Callable[..., Function]:
    """Make a Numba intrinsic of `emit(code, *values)`.

    The precision is that of the first pointer or vector, and `returns` maps it to the result's
    type. With `numbers`, plain numbers become vectors; otherwise integers become int64.
    """

    def decorate(emit: Function) -> Function:
        def typer(_: Any, *arguments: Any) -> Any:
            dtype = next(each.dtype for each in arguments if hasattr(each, "dtype"))

            def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                code = Code(context, builder, dtype)
                values = zip(cgutils.unpack_tuple(builder, packed[0]), arguments, strict=True)
                result = emit(code, *(_operand(code, *each, numbers) for each in values))
                return context.get_dummy_value() if result is None else result

            return returns(dtype)(types.StarArgTuple.from_types(arguments)), generate

        typer.__name__ = emit.__name__
        made: Function = intrinsic(typer)
        return made

    return decorate


def _operand(code: Code, value: Any, kind: Any, numbers: bool) -> Any:
    if isinstance(kind, types.Array):
        return code.context.make_array(kind)(code.context, code.ir, value).data
    if numbers and isinstance(kind, types.Number):
        return code.spread(code.context.cast(code.ir, value, kind, code.dtype))
    if isinstance(kind, types.Integer):
        return code.context.cast(code.ir, value, kind, types.int64)
    return value


def _define(function: Function, instruction: str) -> None:
    @type_callable(function)  # type: ignore[untyped-decorator]
    def _(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            if function is operator.add and isinstance(a, Pointer):
                return a
            return next((each for each in (a, b) if isinstance(each, Vector)), None)

        return typer

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        code = Code(context, builder, signature.return_type.dtype)
        pairs = zip(values, signature.args, strict=True)
        return getattr(builder, instruction)(*(_operand(code, *p, True) for p in pairs), flags=FUSE)

    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(generate)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@lower_builtin(operator.add, Pointer, types.Integer)  # type: ignore[untyped-decorator]
def _advance(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    offset = context.cast(builder, values[1], signature.args[1], types.int64)
    return builder.gep(values[0], [offset])


def nothing(_: Any) -> Any:
    return types.void
