"""What a measurement depends on besides the job: the machine and our own code."""

import functools
import hashlib
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil

from networks.files import MEGABYTE

ROOT = Path(__file__).parents[2]
# Plots, statistics and suite files cannot change a measurement, so editing them costs no rerun.
MEASURED = (
    "networks/**/*", "encoders/**/*", "prover/**/*", "bench/solvers/**/*", "bench/running/*",
    "bench/configuration", "bench/result_file",
)  # fmt: skip
LIBRARIES = ("numpy", "scipy", "highspy", "onnx", "onnxruntime", "scikit-learn")


@functools.cache
def code() -> str:
    """The release, and a digest of the code and the numeric libraries that jobs run."""
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for pattern in MEASURED:
        for path in sorted(ROOT.glob(f"{pattern}.py")):
            digest.update(path.relative_to(ROOT).as_posix().encode() + path.read_bytes())
    return f"{version('relubench')}+{digest.hexdigest()[:10]}"


@functools.cache
def machine() -> str:
    """The hardware, then a digest that tells two such machines apart without naming them."""
    model = re.search(r"^model name\s*: (.+)", _text("/proc/cpuinfo"), re.MULTILINE)
    processor = " ".join(model[1].split()) if model else platform.processor() or "unknown processor"
    memory = round(psutil.virtual_memory().total / 2**30)
    identity = hashlib.sha256((_text("/etc/machine-id") + platform.node()).encode()).hexdigest()
    return (
        f"{processor}, {os.cpu_count()} cores, {memory} GB, "
        f"{platform.system()} {platform.machine()} #{identity[:6]}"
    )


def hardware(machine: str) -> str:
    return machine.rpartition(" #")[0]


def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    from joblib import cpu_count

    return cpu_count()


def default_memory_mb(jobs: int) -> float:
    """An equal share of four fifths of the memory of this machine or container."""
    quota = _text("/sys/fs/cgroup/memory.max").strip()
    total = psutil.virtual_memory().total
    return round(0.8 * min(total, int(quota) if quota.isdigit() else total) / jobs / MEGABYTE)


def load_warnings(jobs: int) -> list[str]:
    """Reasons why times taken now would be too long."""
    available = cores()
    if jobs > available:
        return [f"{jobs} jobs at once on {available} cores: times will be too long"]
    total = os.cpu_count() or available
    busy = psutil.cpu_percent(interval=0.1) / 100 * total
    if busy + jobs > total + 0.5:
        return [f"other programs are using {busy:.1f} of {total} cores: times will be too long"]
    return []


def _text(path: str) -> str:
    return Path(path).read_text() if os.path.exists(path) else ""
