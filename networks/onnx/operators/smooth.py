"""Smooth functions, and products, quotients and powers of values that depend on the input."""

from functools import partial, reduce

import numpy as np
from onnx import NodeProto, helper

from networks.arrays import Array
from networks.errors import InputError
from networks.heads import SOFTMAX_ERROR
from networks.onnx.builder import Builder
from networks.onnx.operators.call import Call, Lowering
from networks.onnx.operators.linear import divided, reduction_groups
from networks.onnx.operators.piecewise import absolute, hard_sigmoid
from networks.onnx.values import Linear, Value, as_linear, positions

NEEDING_SIGNS = {"Div", "Log", "Pow", "Reciprocal", "Sqrt"}
POWERS = {0.5: "sqrt", 2: "square", 3: "cube"}
MOST_WHOLE_POWER = 16
SELU = {"alpha": 1.67326319217681884765625, "gamma": 1.05070102214813232421875}


def _applied(function: str, call: Call) -> Linear:
    return call.build.smooth(function, call.data)


def _gelu(call: Call) -> Linear:
    return _applied("gelu_tanh" if call.get("approximate") == "tanh" else "gelu", call)


def _elu(call: Call) -> Linear:
    """x where it is positive, and elsewhere alpha * expm1(x / width); Selu scales both."""
    build, defaults = call.build, SELU if call.operator == "Selu" else {}
    alpha, gamma = (call.get(name, defaults.get(name, 1.0)) for name in ("alpha", "gamma"))
    value = build.settle(call.data)
    below = build.relu(build.scale(value, -1))
    exponent = divided(build, below, -np.float64(alpha if call.operator == "Celu" else 1))
    tail = build.scale(build.smooth("expm1", exponent), alpha)
    return build.scale(build.add(value, below, tail), gamma)


def _gated(call: Call) -> Linear:
    """x times a function of x."""
    build = call.build
    value = build.settle(call.data)
    match call.operator:
        case "HardSwish":
            gate = hard_sigmoid(build, value, np.float32(1 / 6), 0.5)
        case "Mish":
            gate = build.smooth("tanh", build.smooth("softplus", value))
        case "Softsign":
            gate = build.smooth("reciprocal", build.add(absolute(build, value), np.ones(())))
        case _:
            gate = build.smooth("sigmoid", build.scale(value, call.get("alpha", 1.0)))
    return build.multiply(value, gate)


def with_plain_softplus(nodes: list[NodeProto], constants: dict[str, Value]) -> list[NodeProto]:
    """PyTorch writes Where(x > 20, x, Softplus(x)). In float32 that is Softplus, within 2.1e-9."""
    producers = {name: node for node in nodes for name in node.output}

    def is_softplus(node: NodeProto) -> bool:
        parts = (producers.get(name, NodeProto()) for name in node.input[::2])
        match [node.op_type, *((part.op_type, *part.input) for part in parts)]:
            case ["Where", ("Greater", x, limit), ("Softplus", y)] if x == y == node.input[1]:
                value = constants.get(limit)
                return (
                    isinstance(value, np.ndarray)
                    and value.dtype == np.float32
                    and value.size == 1
                    and value.item() >= 20
                )
        return False

    return [
        helper.make_node("Identity", node.input[2:], node.output) if is_softplus(node) else node
        for node in nodes
    ]


def _div(call: Call) -> Linear:
    build, (dividend, divisor) = call.build, call.inputs
    if isinstance(divisor, Linear):
        return build.multiply(dividend, build.smooth("reciprocal", divisor))
    return divided(build, dividend, call.weights(1))


def _pow(call: Call) -> Linear:
    build, (base, exponent) = call.build, call.inputs
    if isinstance(exponent, np.ndarray) and np.ptp(exponent) == 0:
        shape = np.broadcast_shapes(base.shape, exponent.shape)
        return build.broadcast(_power(build, base, float(exponent.flat[0])), shape)
    if isinstance(base, np.ndarray) and not (base > 0).all():
        raise InputError("a constant base must be above zero")
    logarithm = build.smooth("log", base) if isinstance(base, Linear) else np.log(base, dtype=float)
    return build.smooth("exp", build.multiply(logarithm, exponent))


def _power(build: Builder, base: Linear, exponent: float) -> Linear:
    if exponent in (0, 1):
        return base if exponent else as_linear(np.ones(base.shape))
    if exponent in POWERS:
        return build.smooth(POWERS[exponent], base)
    if exponent < 0:
        return build.smooth("reciprocal", _power(build, base, -exponent))
    if exponent % 1 or exponent > MOST_WHOLE_POWER:
        return build.smooth("exp", build.scale(build.smooth("log", base), exponent))
    base = build.settle(base)
    even = build.smooth("square", _power(build, base, exponent // 2))
    return build.multiply(even, base) if exponent % 2 else even


def _log_sum_exp(build: Builder, value: Linear, groups: Array) -> Linear:
    """Along the last axis of `groups`, in pairs: a + softplus(b - a) cannot overflow."""
    value = build.select(build.settle(value), groups)
    while (count := value.shape[-1]) > 1:
        value = build.settle(value)
        first, second, odd = (
            build.select(value, part)
            for part in np.split(positions(value.shape), [count // 2, count // 2 * 2], axis=-1)
        )
        sums = build.add(first, build.smooth("softplus", build.add(second, build.scale(first, -1))))
        order = np.concatenate([positions(sums.shape), sums.size + positions(odd.shape)], axis=-1)
        value = build.select(build.concatenate([sums, odd]), order)
    return value


def log_softmax(build: Builder, value: Linear, groups: Array) -> Linear:
    """`groups` lists each entry once. A runtime errs as docs/method.md says under "Heads"."""
    value = build.settle(value)
    total = build.settle(_log_sum_exp(build, value, groups))
    owner = np.empty(value.size, int)
    owner[groups] = positions(total.shape)
    result = build.add(value, build.scale(build.select(total, owner.reshape(value.shape)), -1))
    return build.widened(build.rounded(result, 2), 2 * (groups.shape[-1] + SOFTMAX_ERROR))


def _reduce_prod(call: Call) -> Linear:
    value, groups = call.build.share(call.data), reduction_groups(call)
    if groups.shape[-1] > MOST_WHOLE_POWER:
        raise InputError(f"a product may have at most {MOST_WHOLE_POWER} factors")
    factors = (call.build.select(value, indices) for indices in np.moveaxis(groups, -1, 0))
    return reduce(call.build.multiply, factors)


def _sum_of_squares(call: Call) -> Linear:
    return call.build.combine(_applied("square", call), reduction_groups(call), 1.0)


def _normalizer(call: Call) -> Linear:
    build, norm = call.build, call.get("norm", "MAX")
    if norm == "MAX":
        raise InputError("only the norms L1 and L2 are supported")
    value = build.settle(call.data)
    sizes = absolute(build, value) if norm == "L1" else build.smooth("square", value)
    total = build.combine(sizes, positions(value.shape)[..., None, :], 1.0)
    total = total if norm == "L1" else build.smooth("sqrt", total)
    return build.multiply(value, build.smooth("reciprocal", total))


OPERATORS: dict[str, Lowering] = {
    **{
        name: partial(_applied, name.lower())
        for name in ("Erf", "Exp", "Log", "Reciprocal", "Softplus", "Sqrt", "Tanh")
    },
    **dict.fromkeys(("Celu", "Elu", "Selu"), _elu),
    **dict.fromkeys(("HardSwish", "Mish", "Softsign", "Swish"), _gated),
    "Div": _div,
    "Gelu": _gelu,
    "Pow": _pow,
    "ReduceL2": lambda call: call.build.smooth("sqrt", _sum_of_squares(call)),
    "ReduceProd": _reduce_prod,
    "ReduceSumSquare": _sum_of_squares,
    "ai.onnx.ml.Normalizer": _normalizer,
}
