"""Each case is an expression that runs twice: in a kernel, and in Python with NumPy in the place of `simd`.

All the cases for one type of vector share a kernel, as compiling takes nearly all the time.
"""

import ast
from types import SimpleNamespace

import numpy as np
import pytest
from numba import njit

from shiftod.core import simd

# The widths that kernels use, under AVX2 or AVX-512.
WIDTHS = {
    "float64": [2, 4, 8, 16, 32],
    "float32": [8, 16, 32],
    "int64": [1, 8, 16, 32],
    "int32": [2, 8, 16, 32, 64, 128],
    "uint16": [64, 128],
    "int16": [64, 128],
}
OPERATORS = "Add Sub Mult Div BitAnd BitOr BitXor LShift RShift Lt LtE Eq GtE Gt"
COMPARISONS = ["<", "<=", "==", ">=", ">"]
DRAWS = 60


def cases(dtype, width):
    """The names are those of `draw`, with the vectors loaded. W is the width."""
    yield from ["a + b", "a - b", "a * b", "a + 3", "3 - a", "a * memory[0]"]
    yield from [f"simd.where(a {symbol} b, c, a)" for symbol in COMPARISONS]
    yield from ["simd.where(a < 1, c, 7)", "simd.where((a < b) & (1 < c) | (a == b), c, a)"]
    yield from ["simd.minimum(a, b)", "simd.maximum(a, b)", "simd.minimum(a, 1)", "simd.maximum(a, memory[0])"]
    yield from ["simd.smallest(a)", "simd.largest(a)", "simd.add_up(a)", "simd.reverse(a)"]
    yield "simd.concatenate(a, b)"
    yield from ["simd.full(memory[0], W)", "simd.lane_numbers(W)"]
    yield from ["simd.load(memory, 3, W)", "simd.load(matrix, (1, 3), W)", "simd.load_first(memory, 3, W, count)"]
    yield from ["simd.store(target, 3, a)", "simd.store_first(target, 3, a, count)"]
    if width <= 64:
        yield from ["simd.bits(a < b)", "simd.where(simd.from_bits(count * 0x123456789ABCDE, W), a, c)"]
    if width > 1:
        yield from ["simd.halves(a)[0]", "simd.halves(a)[1]"]
    if width <= 32:
        yield "simd.gather(memory, places)"
    if 8 <= width <= 32:  # the lanes past the count are left undefined, so they are overwritten here
        yield "simd.store(target, 3 + simd.store_where(target, 3, a, a < b), c)"
    if dtype.startswith("float"):
        yield from ["a / c", "1.0 / c", "simd.sqrt(c)", "simd.absolute(a)", "simd.absolute(odd)"]
        yield from ["simd.multiply_add(a, b, c)", "simd.multiply_add(memory[0], b, c)"]
        yield from [f"simd.where(odd {symbol} b, c, a)" for symbol in COMPARISONS]
        yield from ["simd.convert(a / c, np.float32)", "simd.convert(a / c, np.float64)"]
        yield f"simd.reinterpret(a, np.{dtype.replace('float', 'int')})"
    else:
        yield from ["a & b", "a | b", "a ^ b", "a << 1", "a >> 3" if dtype == "uint16" else "c >> 3"]
        yield from ["simd.count_bits(a)", "simd.convert(a, np.int64)", "simd.convert(a, np.int32)"]
        yield "simd.convert(a, np.float64)"
    if (dtype, width) == ("float64", 4):
        yield from [f"simd.transpose(a, b, a + b, a * b)[{column}]" for column in range(width)]
    if dtype == "int64":
        yield from ["simd.lowest_bit(memory[0] | 1 << 62)", "simd.highest_bit(memory[0] | 1)"]
    if dtype == "int32":
        yield from ["simd.sort(a)", "simd.merge(bitonic)", "simd.merge(simd.reverse(bitonic))"]
    if dtype == "int32" and width in (16, 32):  # with seven bits a byte on one side, two products fit an int16
        yield "simd.add_byte_products(count * 0x01020301, a, b)"
    if dtype == "uint16":
        yield "simd.reinterpret(a, np.int16)"


def draw(dtype, width, rng):
    """Floats are eighths, so that no order of adding rounds. Integers fill their range, and so overflow."""

    def values(*shape):
        if dtype.startswith("float"):
            return (rng.integers(-200, 200, shape) / 8).astype(dtype)
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True) >> int(rng.choice([0, 0, 12]))

    a, turn = values(width), rng.integers(width)
    vectors = {
        "a": a,
        "b": np.where(rng.random(width) < 0.2, a, values(width)),
        "c": rng.integers(1, 1000, width).astype(dtype),
        "odd": rng.choice([np.nan, np.inf, -np.inf, -0.0, 1.0], width).astype(dtype if "float" in dtype else float),
        "bitonic": np.concatenate([np.sort(a[:turn]), np.sort(a[turn:])[::-1]]),
        "places": rng.integers(0, 2 * width, width),
    }
    others = {"memory": values(3 * width + 4), "matrix": values(2, width + 3), "count": int(rng.integers(1, width + 3))}
    return vectors, others


def _load(array, index, width, count=None):
    *row, start = np.atleast_1d(index)
    return np.where(np.arange(width) < (count or width), array[*row, start : start + width], 0)


def _store(array, index, vector, count=None):
    array[index : index + len(vector[:count])] = vector[:count]
    return len(vector[:count])


def _add_byte_products(unsigned, signed, sums):
    products = np.array([unsigned], np.int32).view(np.uint8) * signed.view(np.int8).reshape(-1, 4).astype(np.int16)
    return (sums.view(np.int16) + products.reshape(-1, 2).sum(axis=1, dtype=np.int16)).view(np.int32)


NUMPY = SimpleNamespace(
    absolute=np.abs,
    add_byte_products=_add_byte_products,
    add_up=lambda vector: vector.sum(dtype=vector.dtype),
    bits=lambda mask: np.packbits(np.pad(mask, (0, 64 - len(mask))), bitorder="little").view("<i8")[0],
    concatenate=lambda first, second: np.concatenate((first, second)),
    convert=lambda vector, dtype: vector.astype(dtype),
    count_bits=lambda vector: np.unpackbits(vector[:, None].view(np.uint8), axis=1).sum(axis=1).astype(vector.dtype),
    from_bits=lambda value, width: value >> np.arange(width) & 1 == 1,
    full=lambda value, width: np.full(width, value),
    gather=np.take,
    halves=lambda vector: np.split(vector, 2),
    highest_bit=lambda value: np.int64(63 - np.binary_repr(value, 64).index("1")),
    lane_numbers=lambda width: np.arange(width, dtype=np.int32),
    largest=np.max,
    load=_load,
    load_first=_load,
    lowest_bit=lambda value: np.int64(63 - np.binary_repr(value, 64).rindex("1")),
    maximum=np.maximum,
    merge=np.sort,
    transpose=lambda *rows: np.transpose(rows),
    minimum=np.minimum,
    multiply_add=lambda left, right, addend: left * right + addend,
    reinterpret=lambda vector, dtype: vector.view(dtype),
    reverse=np.flip,
    smallest=np.min,
    sort=np.sort,
    sqrt=np.sqrt,
    store=_store,
    store_first=_store,
    store_where=lambda array, index, vector, mask: _store(array, index, vector[mask]),
    where=np.where,
)


def in_numpy(case, width, names):
    """The value of a case or, if it stores, the array that it wrote to."""
    target = names["memory"].copy()
    value = eval(case, {"simd": NUMPY, "np": np, "W": width, "target": target} | names)
    return target if "target" in case else value


def compile_cases(expected, width, vectors, others):
    """A kernel that takes an array for each case's result, and then the values of `draw`."""
    results = [f"result{number}" for number in range(len(expected))]
    lines = [f"{name} = simd.load({name}_array, 0, W)" for name in vectors]
    for result, (case, value) in zip(results, expected.items(), strict=True):
        if "target" in case:
            lines.append(case.replace("target", result))
        else:
            lines.append(f"{result}_value = {case}")
            lines.append(f"simd.store({result}, 0, {result}_value)" if value.ndim else f"{result}[0] = {result}_value")
    parameters = [*results, *(f"{name}_array" for name in vectors), *others]
    scope = {"simd": simd, "np": np, "W": width}
    exec(f"def run({', '.join(parameters)}): {'; '.join(lines)}", scope)
    return njit(scope["run"], _nrt=False)


@pytest.mark.parametrize(("dtype", "width"), [(dtype, width) for dtype in WIDTHS for width in WIDTHS[dtype]])
def test_each_operation_equals_numpys(dtype, width):
    rng, run = np.random.default_rng(0), None
    for _ in range(DRAWS):
        vectors, others = draw(dtype, width, rng)
        expected = {case: in_numpy(case, width, vectors | others) for case in cases(dtype, width)}
        run = run or compile_cases(expected, width, vectors, others)
        results = [
            others["memory"].copy() if "target" in case else np.ones_like(value, shape=value.size)
            for case, value in expected.items()
        ]
        run(*results, *vectors.values(), *others.values())
        for (case, value), result in zip(expected.items(), results, strict=True):
            assert result.tobytes() == value.tobytes(), f"{case} gave {result}, not {value}"
    # A store converts, and so would hide a result of the wrong type.
    types = run.overloads[run.signatures[0]].type_annotation.typemap
    for number, (case, value) in enumerate(expected.items()):
        if "target" not in case:
            wanted = f"Vector({value.dtype}, {len(value)})" if value.ndim else str(value.dtype)
            assert str(types[f"result{number}_value"]) == wanted, case


def test_every_exported_operation_and_every_operator_has_a_case():
    every_case = {case for dtype in WIDTHS for width in WIDTHS[dtype] for case in cases(dtype, width)}
    nodes = [node for case in every_case for node in ast.walk(ast.parse(case))]
    exported = {name for name, value in vars(simd).items() if callable(value)} - {"Lanes"}
    assert exported == {node.attr for node in nodes if isinstance(node, ast.Attribute) and node.value.id == "simd"}
    assert set(OPERATORS.split()) <= {type(node).__name__ for node in nodes}


@njit
def update_in_place(values):
    a, b = simd.load(values, 0, 8), simd.load(values, 8, 8)
    a += b
    a *= b
    a -= 1
    a |= 5
    a &= b
    simd.store(values, 0, a >> 2)


def test_operators_work_in_place_and_shift_in_zeros():
    values = np.random.default_rng(0).integers(-(2**31), 2**31, 16, np.int32)
    a, b = values.reshape(2, 8).copy()
    update_in_place(values)
    np.testing.assert_array_equal(values[:8], (((a + b) * b - 1 | 5) & b).view(np.uint32) >> 2)


@njit(boundscheck=True)
def copy_checked(source, target, count):
    simd.store(target, 0, simd.load_first(source, 0, 8, count))


def test_bounds_checks_cover_the_last_lane_that_is_used():
    copy_checked(np.ones(3), target := np.ones(8), 3)
    assert target.tolist() == [1, 1, 1, 0, 0, 0, 0, 0]
    for source, target in [(np.ones(2), np.ones(8)), (np.ones(3), np.ones(7))]:
        with pytest.raises(IndexError):
            copy_checked(source, target, 3)
