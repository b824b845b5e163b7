"""Verify a public ResNet-18 on a photograph, against all 999 rival classes.

    pip install huggingface_hub safetensors pillow scikit-learn
    python -m benchmarks.resnet18 FOLDER [QUESTION ...] [--arithmetic real]

The weights are timm/resnet18.a1_in1k (Wightman et al. 2021; Apache 2.0), and the photograph is one
of scikit-learn's samples. Each question runs in a process of its own, through the command line.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from networks.onnx import Runtime, read_onnx

SIDE = 224
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
# The side of the central square that is free, its radius in 255ths, and the time limit.
QUESTIONS = {
    "image-2": (SIDE, 2, 30),
    "pixel-1": (1, 1, 15),
    "pixel-8": (1, 8, 60),
    "patch-1": (3, 1, 60),
}


def resnet18(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []

    def emit(operator: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def normalised(source: str, convolution: str, norm: str, stride: int = 1) -> str:
        kernel = f"{convolution}.weight"
        pads = [weights[kernel].shape[-1] // 2] * 4
        parts = (f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var"))
        result = emit("Conv", source, kernel, strides=[stride] * 2, pads=pads)
        return emit("BatchNormalization", result, *parts)

    x = emit("Relu", normalised("X", "conv1", "bn1", 2))
    x = emit("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{layer}.{index}." for layer in (1, 2, 3, 4) for index in (0, 1)):
        shrinks = f"{block}downsample.0.weight" in weights
        y = emit("Relu", normalised(x, f"{block}conv1", f"{block}bn1", 1 + shrinks))
        y = normalised(y, f"{block}conv2", f"{block}bn2")
        if shrinks:
            x = normalised(x, f"{block}downsample.0", f"{block}downsample.1", 2)
        x = emit("Relu", emit("Add", y, x))
    x = emit("Flatten", emit("GlobalAveragePool", x))
    x = emit("Gemm", x, "fc.weight", "fc.bias", transB=1)
    used = sorted({name for node in nodes for name in node.input} & weights.keys())
    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("X", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, 1000])],
        [numpy_helper.from_array(weights[name], name) for name in used],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def photograph() -> np.ndarray:
    """The central square, channels first, in [0, 1]."""
    from PIL import Image, ImageOps
    from sklearn.datasets import load_sample_image

    image = ImageOps.fit(Image.fromarray(load_sample_image("china.jpg")), (SIDE, SIDE))
    return np.asarray(image).transpose(2, 0, 1) / 255


def model_inputs(image: np.ndarray) -> np.ndarray:
    return ((image.clip(0, 1) - MEAN) / DEVIATION).astype(np.float32).ravel()


def robustness(image: np.ndarray, label: int, side: int, radius: int) -> str:
    reach, square = np.zeros_like(image), slice((SIDE - side) // 2, (SIDE + side) // 2)
    reach[:, square, square] = radius / 255
    lower, upper = (model_inputs(image + sign * reach).tolist() for sign in (-1, 1))
    lines = [f"(declare-const X_{index} Real)" for index in range(image.size)]
    lines += [f"(declare-const Y_{index} Real)" for index in range(1000)]
    for index, (low, high) in enumerate(zip(lower, upper, strict=True)):
        lines += f"(assert (>= X_{index} {low!r}))", f"(assert (<= X_{index} {high!r}))"
    rivals = " ".join(f"(>= Y_{rival} Y_{label})" for rival in range(1000) if rival != label)
    return "\n".join([*lines, f"(assert (or {rivals}))\n"])


def prepare(folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    folder.mkdir(parents=True, exist_ok=True)
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    onnx.save(resnet18(weights), folder / "resnet18.onnx")
    image, start = photograph(), time.perf_counter()
    network = read_onnx(folder / "resnet18.onnx")
    print(f"loaded in {time.perf_counter() - start:.1f} s")
    label = int(Runtime(network)(model_inputs(image)).argmax())
    for name, (side, radius, _) in QUESTIONS.items():
        (folder / f"{name}.vnnlib").write_text(robustness(image, label, side, radius))


def ask(folder: Path, name: str, arithmetic: str) -> None:
    files = folder / "resnet18.onnx", folder / f"{name}.vnnlib"
    options = "--json", f"--timeout={QUESTIONS[name][2]}", f"--arithmetic={arithmetic}"
    start = time.perf_counter()
    command = [sys.executable, "-m", "bench", "verify", *map(str, files), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        outcome = json.load(process.stdout)
        *_, usage = os.wait4(process.pid, 0)
    seconds, gigabytes = time.perf_counter() - start, usage.ru_maxrss / 1e6
    print(f"{name}: {outcome['verdict']}, {seconds:.1f} s, {gigabytes:.1f} GB. {outcome['reason']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", nargs="*", help=f"of {', '.join(QUESTIONS)}; all by default")
    parser.add_argument("--arithmetic", default="model")
    arguments = parser.parse_args()
    prepare(arguments.folder)
    for question in arguments.questions or QUESTIONS:
        ask(arguments.folder, question, arguments.arithmetic)
