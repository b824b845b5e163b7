"""Each deformation written again from its definition, and a small network to try them on."""

from itertools import combinations, product

import numpy as np
import onnx
from onnx import numpy_helper
from scipy import ndimage
from scipy.optimize import nnls

SHAPE = (3, 4, 4)
RADII = {
    "linf": (0.005, 0.5),
    "l1": (0.05, 4.0),
    "brightness": (0.01, 1.0),
    "contrast": (0.02, 1.0),
    "brightness-contrast": (0.01, 1.0),
    "blur": (0.02, 1.0),
    "saturation": (0.02, 1.0),
    "patch": (1, 3),
    "pixels": (1, 14),
}


def write_conv_network(path, seed=0):
    model = onnx.parser.parse_model(
        """<ir_version: 7, opset_import: ["": 13]> g (float[1,3,4,4] x) => (float[1,3] y) {
        c = Conv(x, K, B) r = Relu(c) p = MaxPool<kernel_shape=[2,2]>(r)
        f = Flatten(p) y = Gemm(f, W) }"""
    )
    rng = np.random.default_rng(seed)
    kernels = rng.normal(size=(2, 3, 2, 2))
    weights = rng.normal(size=(8, 3))
    values = {"K": kernels, "B": -0.5 * kernels.sum(axis=(1, 2, 3)), "W": weights - weights.mean(0)}
    for name, value in values.items():
        model.graph.initializer.append(numpy_helper.from_array(value.astype(np.float32), name))
    onnx.save(model, path)
    return path


def blurred(image, masses):
    a, b, c, d = np.asarray(masses) / 2
    kernel = np.array([[a, b, c], [d, 1 - sum(masses), d], [c, b, a]])
    return ndimage.convolve(image, kernel[None], mode="nearest")


def recoloured(kind, image, first, second=0.0):
    grey = 0.299 * image[0] + 0.587 * image[1] + 0.114 * image[2]
    result = {
        "brightness": image + first,
        "contrast": image.mean() + (1 + first) * (image - image.mean()),
        "brightness-contrast": image.mean() + (1 + second) * (image - image.mean()) + first,
        "saturation": grey + (1 + first) * (image - grey),
    }
    return result[kind].clip(0, 1)


def masks(kind, radius):
    if kind == "pixels":
        for chosen in combinations(range(16), radius):
            yield np.isin(np.arange(16), chosen).reshape(4, 4)
    else:
        for row, column in product(range(5 - radius), repeat=2):
            mask = np.zeros((4, 4), bool)
            mask[row : row + radius, column : column + radius] = True
            yield mask


def members(kind, image, radius, rng, count=1000):
    """Images of the set, many of them on its boundary."""
    if kind in ("patch", "pixels"):
        places = list(masks(kind, radius))
        for mask in places * -(-count // len(places)):
            yield np.where(mask, rng.uniform(-1, 2, SHAPE).clip(0, 1), image)
        return
    for _ in range(count):
        steps = rng.uniform(-2 * radius, 2 * radius, SHAPE).clip(-radius, radius)
        if kind == "linf":
            yield (image + steps).clip(0, 1)
        elif kind == "l1":
            shares = rng.dirichlet(np.full(48, 0.05)).reshape(SHAPE)
            yield (image + steps * shares).clip(0, 1)
        elif kind == "blur":
            yield blurred(image, radius * rng.dirichlet(np.full(5, 0.3))[:4])
        else:
            yield recoloured(kind, image, *steps.flat[:2])


def contains(kind, image, radius, result, parameters):
    """Whether the result is in the set, up to its rounding to single precision."""
    change = np.abs(result - image)
    changed = (change > 1e-6).any(axis=0)
    if not 0 <= result.min() <= result.max() <= 1:
        return False
    if kind in ("linf", "l1"):
        return (change.max() if kind == "linf" else change.sum()) <= radius + 1e-5
    if kind in ("patch", "pixels"):
        return any(not changed[~mask].any() for mask in masks(kind, radius))
    if kind == "blur":
        basis = np.column_stack([(blurred(image, unit) - image).ravel() for unit in np.eye(4)])
        masses, residual = nnls(basis, (result - image).ravel())
        return residual < 1e-5 and masses.sum() <= radius + 1e-5
    same = np.allclose(result, recoloured(kind, image, *parameters), atol=1e-6)
    return same and np.abs(parameters).max() <= radius
