"""Runs the parts of a bundle: in ONNX Runtime on the CPU, in torch on a GPU."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vfdesk.edition import require_full_edition, torch_is_installed
from vfdesk.errors import RefusalError
from vfdesk.log import announce
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.graphs import check_graph

Array = NDArray[np.float32]

EAGER_CPU = "eager"  # a device for benchmarks' baselines: torch on the CPU
ONE_CORE = "one core"  # a device for batches, which give each core a case of its own
ONCE = "once"  # a device for a single estimate, where optimising a graph costs more than it saves


class Backend(Protocol):
    def run(self, part: str, *inputs: Array) -> Array: ...


class OnnxBackend:
    # Keyed by checksum and device, so that bundles with an encoder in common load it once.
    _sessions: dict[tuple[str, str], Any] = {}  # noqa: RUF012
    _loading: dict[tuple[str, str], Lock] = {}  # noqa: RUF012

    def __init__(self, bundle: Bundle, device: str = "cpu") -> None:
        self._bundle, self._device = bundle, device
        self._verified: dict[str, Any] = {}

    def run(self, part: str, *inputs: Array) -> Array:
        session = self._verified.get(part) or self.load(part)
        arrays = [np.ascontiguousarray(values, dtype=np.float32) for values in inputs]
        with self._refusing_faults(part):
            feed = {slot.name: values for slot, values in zip(session.get_inputs(), arrays, strict=True)}
            output = session.run(None, feed)[0]
        if not np.isfinite(output).all() and all(np.isfinite(values).all() for values in arrays):
            raise self._bundle.unusable(f"{part}.safetensors")
        return output

    def load(self, part: str) -> Any:
        """Verifies and loads one part. Different parts can load at once, in threads."""
        key = self._bundle.part_checksum(part), self._device
        with self._loading.setdefault(key, Lock()):
            if part not in self._verified:
                weights = self._bundle.verified(f"{part}.safetensors")
                graph = self._bundle.verified(f"{part}.onnx")
                if key not in self._sessions:
                    with self._refusing_faults(part):
                        if (
                            not self._bundle.is_released
                        ):  # those are part of the program, and a test checks them
                            check_graph(graph, weights)
                        self._sessions[key] = _session(str(graph), self._device)
                self._verified[part] = self._sessions[key]
        return self._verified[part]

    @contextmanager
    def _refusing_faults(self, part: str) -> Iterator[None]:
        try:
            yield
        except (ImportError, MemoryError):
            raise
        except Exception as error:  # ONNX Runtime's errors have no class in common
            if any(words in str(error) for words in ("bad_alloc", "bad allocation", "Failed to allocate")):
                raise MemoryError from error
            raise self._bundle.unusable(f"{part}.onnx") from error


def usable_cores() -> int:
    """Counts the cores that this process may use, up to four, which bounds a batch's memory."""
    return min(4, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def _session(graph: str, device: str) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # faults are raised, and need not be printed too
    options.intra_op_num_threads = 1 if device in (ONE_CORE, ONCE) else usable_cores()
    if device == ONCE:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Spinning threads of one part would starve the next part, and the decoding of the next photograph.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], read_config_from_model=False
    )


@cache
def _cuda_is_usable() -> bool:
    """Asks the driver first, so that a computer without a GPU never pays for importing torch."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if driver.cuInit(0) != 0:
        return False
    from vfdesk.modelling.torch_backend import cuda_obstacle

    if obstacle := cuda_obstacle():
        announce(f"The GPU is not used: {obstacle}.")
    return not obstacle


def resolve_device(device: str) -> str:
    if device in (EAGER_CPU, ONE_CORE, ONCE):
        return device
    if device != "cpu" and torch_is_installed() and _cuda_is_usable():
        return "cuda"
    if device == "cuda":
        require_full_edition("Using a GPU", instead="Use --device cpu")
        raise RefusalError(
            "No CUDA GPU can be used here",
            "Use --device cpu, or check the NVIDIA driver and that this vfdesk was made for CUDA",
        )
    return "cpu"


def command_device(device: str, is_one_case: bool) -> str:
    """On the CPU, a batch gives each case one core, so that cases do not hinder each other."""
    device = resolve_device(device)
    return (ONCE if is_one_case else ONE_CORE) if device == "cpu" else device


def open_backend(bundle: Bundle, device: str) -> Backend:
    if (resolved := resolve_device(device)) in ("cpu", ONE_CORE, ONCE):
        return OnnxBackend(bundle, resolved)
    from vfdesk.modelling.torch_backend import TorchBackend

    return TorchBackend.of(bundle, "cpu" if device == EAGER_CPU else "cuda")
