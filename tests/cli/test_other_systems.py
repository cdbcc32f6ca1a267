import subprocess
import sys

import pytest

from vfdesk.__main__ import with_patterns_expanded
from vfdesk.errors import explained
from vfdesk.modelling.backend import OnnxBackend
from vfdesk.modelling.bundle import find_bundle


def test_patterns_are_expanded_as_a_unix_shell_would(tmp_path):
    (folder := tmp_path / "day [1]").mkdir()
    for name in ("b.jpg", "a.jpg", "c.png"):
        (folder / name).touch()
    given = ["import", f"{folder}/*.jpg", "*.none", "--comment=why?"]
    assert with_patterns_expanded(given) == ["import", f"{folder}/a.jpg", f"{folder}/b.jpg", *given[2:]]


def test_low_memory_is_not_blamed_on_the_model(monkeypatch):
    def starve(*_):
        raise RuntimeError("Exception during initialization: std::bad_alloc")

    monkeypatch.setattr("vfdesk.modelling.backend._session", starve)
    with pytest.raises(MemoryError) as raised:
        OnnxBackend(find_bundle("rnfl"), "not yet loaded").load("rnfl")
    assert "ran out of memory" in explained(raised.value)


def test_a_gpu_that_is_full_is_passed_over(monkeypatch):
    torch = pytest.importorskip("torch")
    from vfdesk.modelling.torch_backend import cuda_obstacle

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (10**8, 10**10))
    assert cuda_obstacle() == "its memory is full"


_WINDOW_WITH_AN_OLD_GPU = """
import os, types, torch
from vfdesk.modelling import backend
from vfdesk.ui.application import run_window

def no_kernel(*_, **__):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

def opened(desktop):
    backend.ctypes = types.SimpleNamespace(CDLL=lambda _: types.SimpleNamespace(cuInit=lambda _: 0))
    torch.cuda.is_available, torch.cuda.mem_get_info = lambda: True, lambda: (10**10, 10**10)
    torch.ones = no_kernel

    def done(device):
        print(device, desktop.window.notices.notice.text, flush=True)
        os._exit(0)

    desktop.window.session.tasks.run(lambda: backend.resolve_device("auto"), done)

run_window(None, opened)
"""


def test_the_window_says_that_an_old_gpu_is_passed_over(library):
    pytest.importorskip("torch")
    command = [sys.executable, "-c", _WINDOW_WITH_AN_OLD_GPU]
    said = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    assert said == "cpu The GPU is not used: it is too old for this torch.\n"
