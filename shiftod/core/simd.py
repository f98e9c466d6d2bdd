"""Fixed-width vectors for kernels, so that inner loops vectorise by construction.

A vector takes Python's arithmetic, bitwise and comparison operators lane by lane, and a scalar
operand stands for itself in every lane. LLVM maps any width onto the registers that the machine
has. Only `multiply_add` may fuse roundings, so all else gives the same bits on every machine.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any  # a vector, in a kernel's annotations

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32

_INT32 = ir.IntType(32)


class Vector(types.Type):
    """Numba's type for `width` lanes of `dtype`."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def _operation(define: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(define)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(list(lanes)))


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """Call one of LLVM's intrinsics. LLVM completes the name from the types."""
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    vector = next(kind for kind in (returns, *signature.args) if isinstance(kind, ir.VectorType))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _coerce(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """Turn a scalar, or a vector of another type, into `target`."""
    vector = context.get_value_type(target)
    if not isinstance(source, Vector):
        lane = context.cast(builder, value, source, target.dtype)
        return _pick(builder, builder.insert_element(vector(None), lane, _INT32(0)), [0] * target.width)
    if value.type == vector:
        return value
    if isinstance(source.dtype, types.Float):
        return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, vector)
    signed = getattr(source.dtype, "signed", False)
    if isinstance(target.dtype, types.Float):
        return (builder.sitofp if signed else builder.uitofp)(value, vector)
    if vector.element.width < value.type.element.width:
        return builder.trunc(value, vector)
    return (builder.sext if signed else builder.zext)(value, vector)


def _define_operator(functions: list[Any], emit: Callable[..., Any], compares: bool = False) -> None:
    def operand_type(left: Any, right: Any) -> Any:
        return left if isinstance(left, Vector) else right

    def typer(left: Any, right: Any) -> Any:
        vector = operand_type(left, right)
        if not isinstance(vector, Vector):
            return None
        return Vector(types.boolean, vector.width) if compares else vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = operand_type(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, vector.dtype, *(_coerce(context, builder, *pair, vector) for pair in pairs))

    for function in functions:
        type_callable(function)(lambda _: typer)
        for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(function, *operands)(lower)


def _instruction(on_integers: str, on_floats: str) -> Callable[..., Any]:
    return lambda builder, dtype, left, right: getattr(
        builder, on_floats if isinstance(dtype, types.Float) else on_integers
    )(left, right)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, left, right)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)

    return emit


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, dtype, left, right: builder.select(
        _comparison(symbol)(builder, dtype, left, right), left, right
    )


def minimum(left: Lanes, right: Lanes) -> Lanes:
    """The smaller of each pair of lanes."""
    raise TypeError("only for kernels")


def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The larger of each pair of lanes."""
    raise TypeError("only for kernels")


for _name, _on_integers, _on_floats in [
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_", ""),
    ("or", "or_", ""),
    ("xor", "xor", ""),
    ("lshift", "shl", ""),
    ("rshift", "lshr", ""),
]:
    _functions = [getattr(operator, f"__{prefix}{_name}__") for prefix in ("", "i")]
    _define_operator(_functions, _instruction(_on_integers, _on_floats))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define_operator([getattr(operator, _name)], _comparison(_symbol), compares=True)
_define_operator([minimum], _choice("<"))
_define_operator([maximum], _choice(">"))


def _address(context: Any, builder: Any, signature: Any, args: Any, extent: Any) -> Any:
    """Point at `array[index]`, the first two arguments, where `extent` items will be touched."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    if hasattr(index_type, "types"):  # a tuple
        parts = list(zip(cgutils.unpack_tuple(builder, args[1]), index_type.types, strict=True))
    else:
        parts = [(args[1], index_type)]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    if context.enable_boundscheck:
        last = builder.add(index[-1], builder.sub(extent, extent.type(1)))
        for corner in index, [*index[:-1], last]:
            cgutils.get_item_pointer(context, builder, array_type, array, corner, boundscheck=True)
    return cgutils.get_item_pointer(context, builder, array_type, array, index)


def _size(value: int) -> Any:
    return cgutils.intp_t(value)


def _first_lanes(context: Any, builder: Any, count: Any, width: int) -> tuple[Any, Any]:
    """A mask of the first `count` lanes, and how many lanes it holds."""
    count = builder.select(builder.icmp_signed("<", count, _size(width)), count, _size(width))
    limit = _coerce(context, builder, count, types.intp, Vector(types.int32, width))
    return builder.icmp_signed("<", limit.type(list(range(width))), limit), count


@_operation
def full(_: Any, value: Any, width: Any) -> Any:
    """`value` in each of `width` lanes."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(value), width.literal_value)
    return vector(value, width), lambda context, builder, _, args: _coerce(context, builder, args[0], value, vector)


@_operation
def lane_numbers(_: Any, width: Any) -> Any:
    """0, 1, 2 and so on, as int32."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    count = width.literal_value
    return Vector(types.int32, count)(width), lambda *_: ir.VectorType(_INT32, count)(list(range(count)))


@_operation
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """The lanes as another NumPy type."""
    target = Vector(dtype.instance_type, vector.width)
    return target(vector, dtype), lambda context, builder, _, args: _coerce(context, builder, args[0], vector, target)


@_operation
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The lanes' bits as another NumPy type of the same size."""
    target = Vector(dtype.instance_type, vector.width)
    return target(vector, dtype), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(target)
    )


def _read(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


@_operation
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """`width` items from `array[index]` on, along a contiguous last axis."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, _size(vector.width))
        return _read(builder, address, context.get_value_type(vector))

    return vector(array, index, width), emit


@_operation
def load_first(_: Any, array: Any, index: Any, width: Any, count: Any) -> Any:
    """As `load`, but read at most `count` items, and leave the other lanes 0."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask, extent = _first_lanes(context, builder, args[3], vector.width)
        zeros = context.get_value_type(vector)(None)
        address = _address(context, builder, signature, args, extent)
        lanes = cgutils.alloca_once(builder, zeros.type)
        # A stream of masked loads gets no prefetching, so a long vector that is full has a plain one.
        is_plain = builder.icmp_signed("==", extent, _size(vector.width)) if vector.width > 8 else cgutils.false_bit
        with builder.if_else(is_plain) as (plain, masked):
            with plain:
                builder.store(_read(builder, address, zeros.type), lanes)
            with masked:
                builder.store(_call(builder, "masked.load", zeros.type, address, _INT32(1), mask, zeros), lanes)
        return builder.load(lanes)

    return vector(array, index, width, types.intp), emit


@_operation
def gather(_: Any, array: Any, places: Any) -> Any:
    """`array[place]` for each lane's place in a flat array."""
    vector = Vector(array.dtype, places.width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.get_value_type(vector)(None)
        for lane in map(_INT32, range(vector.width)):
            place = builder.extract_element(args[1], lane)
            address = _address(context, builder, vector(array, places.dtype), [args[0], place], _size(1))
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    return vector(array, places), emit


@_operation
def gather_runs(_: Any, array: Any, places: Any) -> Any:
    """`gather` at `places`, `places + 1` and so on, once for each lane, by whole loads and a transposition."""
    vector, width = Vector(array.dtype, places.width), places.width
    result = types.UniTuple(vector, width)
    woven = [lane // 2 + lane % 2 * width for lane in range(2 * width)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lines = []
        for lane in map(_INT32, range(width)):
            place = builder.extract_element(args[1], lane)
            address = _address(context, builder, vector(array, places.dtype), [args[0], place], _size(width))
            lines.append(_read(builder, address, context.get_value_type(vector)))
        for _ in range(width.bit_length() - 1):  # each round weaves the first half of the lines into the second
            lines = [
                builder.shuffle_vector(*pair, ir.VectorType(_INT32, width)(half))
                for pair in zip(lines[: width // 2], lines[width // 2 :], strict=True)
                for half in (woven[:width], woven[width:])
            ]
        return context.make_tuple(builder, result, lines)

    return result(array, places), emit


def _write(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = _coerce(context, builder, args[2], vector, Vector(array.dtype, vector.width))
        _write(builder, _address(context, builder, signature, args, _size(vector.width)), lanes)

    return types.void(array, index, vector), emit


@_operation
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """As `store`, but write at most `count` lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        mask, extent = _first_lanes(context, builder, args[3], vector.width)
        lanes = _coerce(context, builder, args[2], vector, Vector(array.dtype, vector.width))
        address = _address(context, builder, signature, args, extent)
        _call(builder, "masked.store", ir.VoidType(), lanes, address, _INT32(1), mask)

    return types.void(array, index, vector, types.intp), emit


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


@_operation
def store_where(_: Any, array: Any, index: Any, vector: Any, mask: Any) -> Any:
    """Pack the lanes under `mask` from `array[index]` on, and count them.

    Up to a whole vector's room is overwritten.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, _size(vector.width))
        count, lanes = _size(0), min(vector.width, 8 * REGISTER_BYTES // array.dtype.bitwidth)
        for start in range(0, vector.width, lanes):
            part, chosen = (_pick(builder, arg, range(start, start + lanes)) for arg in args[2:])
            part = _coerce(context, builder, part, vector, Vector(array.dtype, lanes))
            packed = _call(builder, "experimental.vector.compress", part.type, part, chosen, part.type(ir.Undefined))
            _write(builder, builder.gep(address, [count]), packed)
            count = builder.add(count, builder.ctpop(_bits(builder, chosen)))
        return count

    return types.intp(array, index, vector, mask), emit


@_operation
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """The vector `chosen` under the mask, and `other` elsewhere."""
    return chosen(mask, chosen, other), lambda context, builder, _, args: builder.select(
        args[0], args[1], _coerce(context, builder, args[2], other, chosen)
    )


@_operation
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer whose lowest bit is the first lane."""
    return types.int64(mask), lambda context, builder, _, args: _bits(builder, args[0])


@_operation
def lowest_bit(_: Any, value: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


@_operation
def highest_bit(_: Any, value: Any) -> Any:
    """The position of the highest bit that is set."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.sub(
        _size(63), builder.ctlz(args[0], cgutils.true_bit)
    )


@_operation
def multiply_add(_: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total`, with one rounding where the machine can."""
    return total(left, right, total), lambda context, builder, _, args: _call(
        builder, "fmuladd", args[2].type, _coerce(context, builder, args[0], left, total), *args[1:]
    )


@_operation
def reverse(_: Any, vector: Any) -> Any:
    """The lanes, last first."""
    return vector(vector), lambda context, builder, _, args: _pick(builder, args[0], range(vector.width)[::-1])


def _network(partners: Callable[[list[int]], list[int]], any_start: bool) -> Any:
    """A sorting network. In a step, the values on wires i and i ^ partner trade places if they are out of order.

    With `any_start`, wires are dealt out across the registers, as a step between registers needs no shuffle.
    """

    def define(_: Any, vector: Any) -> Any:
        width = vector.width
        per_register = min(width, 8 * REGISTER_BYTES // vector.dtype.bitwidth) if any_start else width
        wires = [lane % per_register * (width // per_register) + lane // per_register for lane in range(width)]

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            lanes = args[0]
            for partner in partners([1 << power for power in range(width.bit_length() - 1)]):
                others = _pick(builder, lanes, [wires.index(wire ^ partner) for wire in wires])
                low, high = (_choice(symbol)(builder, vector.dtype, lanes, others) for symbol in "<>")
                sides = [lane + width * (wire ^ partner < wire) for lane, wire in enumerate(wires)]
                lanes = builder.shuffle_vector(low, high, ir.VectorType(_INT32, width)(sides))
            return _pick(builder, lanes, [wires.index(wire) for wire in range(width)])

        return vector(vector), emit

    return _operation(define)


def _unary(name: str) -> Any:
    def define(_: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, _, args: _call(builder, name, args[0].type, args[0])

    return _operation(define)


def _reduction(combine: Callable[..., Any]) -> Any:
    def define(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            lanes = args[0]
            while half := lanes.type.count // 2:
                halves = _pick(builder, lanes, range(half)), _pick(builder, lanes, range(half, 2 * half))
                lanes = combine(builder, vector.dtype, *halves)
            return builder.extract_element(lanes, _INT32(0))

        return vector.dtype(vector), emit

    return _operation(define)


# Batcher's bitonic sort, and its last stage, which sorts lanes that rise and then fall or the reverse.
sort = _network(lambda bits: [step for at, bit in enumerate(bits) for step in (2 * bit - 1, *bits[:at][::-1])], True)
merge = _network(lambda bits: bits[::-1], False)
sqrt = _unary("sqrt")
absolute = _unary("fabs")
count_bits = _unary("ctpop")
smallest = _reduction(_choice("<"))
largest = _reduction(_choice(">"))
add_up = _reduction(_instruction("add", "fadd"))
